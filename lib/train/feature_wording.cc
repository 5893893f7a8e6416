#include "train/feature_wording.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "explain/bins.h"

namespace segue {
namespace {

enum Unit { kAmount, kCount, kShare };

// In `text`, # stands for the quantity, and (s) for a plural ending.
struct Wording {
  Unit unit;
  const char* text;
  const char* none = nullptr;  // for at most zero
  const char* some = nullptr;  // for over zero
};

constexpr std::array<Wording, kFeatureCount> kWordings = {{
    {kAmount, "last seen # day(s) ago"},
    {kCount, "# order(s)", "no orders", "has ordered"},
    {kAmount, "spent # in all", "no net spending", "has spent something"},
    {kAmount, "a customer for # day(s)"},
    {kAmount, "spends # an order", "no spending", "has spent something"},
    {kCount, "# visit(s) in the last 30 days", "no visit in the last 30 days", "visited in the last 30 days"},
    {kCount, "# visit(s) in the last 90 days", "no visit in the last 90 days", "visited in the last 90 days"},
    {kAmount, "spent # in the last 30 days", "spent nothing in the last 30 days", "bought in the last 30 days"},
    {kAmount, "spent # in the last 90 days", "spent nothing in the last 90 days", "bought in the last 90 days"},
    {kAmount, "# day(s) between visits", "no repeat visit", "has come back"},
    {kShare, "# of spending refunded", "no refunds", "has had a refund"},
    {kCount, "# kind(s) of product or service"},
    {kCount, "# appointment(s)", "no appointments", "has booked"},
    {kShare, "cancels # of appointments", "never cancelled", "has cancelled"},
    {kShare, "misses # of appointments", "never missed an appointment", "has missed an appointment"},
    {kAmount, "appointments last # minute(s)"},
    {kAmount, "books # day(s) ahead", "books on the day", "books ahead"},
}};

// Whole from ten up, and otherwise to two digits.
std::string Number(Unit unit, double value) {
  if (unit == kShare) value *= 100;
  return fmt::format("{:.15g}{}", std::abs(value) < 10 ? RoundNumber(value) : std::round(value),
                     unit == kShare ? "%" : "");
}

std::string Range(Unit unit, std::optional<double> over, std::optional<double> at_most) {
  if (!over) return "at most " + Number(unit, *at_most);
  if (unit != kCount) return "over " + Number(unit, *over) + (at_most ? " but at most " + Number(unit, *at_most) : "");
  const std::string least = Number(unit, *over + 1);
  if (!at_most) return least + " or more";
  return *over + 1 == *at_most ? least : least + " to " + Number(unit, *at_most);
}

std::string Fill(const Wording& wording, const std::string& quantity) {
  const bool singular = quantity == "1" || quantity.ends_with(" 1");
  return absl::StrReplaceAll(wording.text, {{"#", quantity}, {"(s)", singular ? "" : "s"}});
}

}  // namespace

std::string DescribeRange(Feature feature, std::optional<double> over, std::optional<double> at_most) {
  const Wording& wording = kWordings[feature];
  if (wording.none != nullptr && !over && at_most == 0) return wording.none;
  if (wording.some != nullptr && !at_most && over == 0) return wording.some;
  return Fill(wording, Range(wording.unit, over, at_most));
}

std::string Contrast(Feature feature, double value, double other) {
  const Wording& wording = kWordings[feature];
  return Fill(wording, Number(wording.unit, value)) + ", not " + Number(wording.unit, other);
}

}  // namespace segue
