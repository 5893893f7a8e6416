#include "train/names.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "train/profiles.h"

namespace segue {
namespace {

constexpr double kOpen = std::numeric_limits<double>::infinity();
// How far a figure may stray beyond a trait's bounds before the name is no longer true.
constexpr double kTolerance = 1.25;

using Traits = std::set<std::string>;

// Every trait that is true of a segment, with each bound widened by the factor `slack`.
Traits TraitsOf(const v1::Profile& segment, const v1::Profile& population, double slack) {
  if (segment.customers() == 0) return {"vacant"};
  Traits traits = {"occupied"};
  const auto claim = [&](const char* trait, double value, double above, double up_to) {
    if (value > above / slack && value <= up_to * slack) traits.insert(trait);
  };
  const auto own = [&](Measure measure) -> auto& { return SummaryOf(segment, measure); };
  const auto all = [&](Measure measure) -> auto& { return SummaryOf(population, measure); };

  // Silence is judged by the business's own rhythm, which is months for furniture and days for groceries.
  const double rhythm = std::max({14.0, all(kAvgGapDays).median(), all(kRecencyDays).lower_quartile()});
  const double silence = own(kRecencyDays).median() / rhythm;
  claim("new", own(kTenureDays).median(), -kOpen, std::min(rhythm, all(kTenureDays).median() / 2));
  claim("active", silence, -kOpen, 1);
  claim("quiet", silence, 1, 2);
  claim("lapsing", silence, 2, 4);
  claim("dormant", silence, 4, kOpen);

  const double visits = own(kVisits).mean();
  const double regular = std::max(3.0, 0.75 * all(kVisits).median());
  claim("one-time", visits, -kOpen, 1.25);
  claim("occasional", visits, 1.25, regular);
  claim("regular", visits, regular, kOpen);
  claim("frequent", visits, std::max({6.0, 1.5 * all(kVisits).median(), 1.25 * all(kVisits).upper_quartile()}), kOpen);

  if (const v1::FeatureSummary& money = all(kMonetary); money.upper_quartile() > 0) {
    const double spent = own(kMonetary).median();
    const double big = std::max(money.upper_quartile(), 1.5 * money.median());
    claim("top", spent, 2.5 * big, kOpen);
    claim("big", spent, big, kOpen);
    claim("low", spent, -kOpen, std::min(money.lower_quartile(), money.median() / 1.5));
  }
  for (const auto& [trait, rate] :
       {std::pair("no-shows", kNoShowRate), {"cancellers", kCancelRate}, {"returners", kRefundRate}}) {
    claim(trait, own(rate).mean(), std::max(0.35, 1.5 * all(rate).mean()), kOpen);
  }
  return traits;
}

struct Name {
  std::string text;
  std::vector<std::string> traits;
};

// A short name, then a fuller one for when the short one is taken.
std::vector<Name> PlainNames(const Traits& traits, bool buys) {
  if (traits.contains("vacant")) return {{"Vacant", {"vacant"}}};
  const auto first_of = [&](std::initializer_list<const char*> choices) -> std::string {
    const auto* found = std::ranges::find_if(choices, [&](const char* trait) { return traits.contains(trait); });
    return found == choices.end() ? "" : *found;
  };
  const std::string timing = first_of({"new", "active", "quiet", "lapsing", "dormant"});
  const std::string habit = first_of({"one-time", "frequent", "regular", "occasional"});
  const std::string value = first_of({"top", "big", "low"});
  const std::string trouble = first_of({"no-shows", "cancellers", "returners"});

  std::string opening = timing == "active" && habit == "one-time" ? "recent" : timing;
  opening[0] = absl::ascii_toupper(opening[0]);
  const auto name = [&](const std::string& rest, std::vector<std::string> claims) {
    claims.push_back(timing);
    if (opening == "Recent" && std::ranges::count(claims, habit) == 0) claims.push_back(habit);
    return Name{opening + " " + rest, std::move(claims)};
  };
  const std::string people = buys ? "buyers" : "visitors";
  const Name by_habit = name(habit == "regular" ? "regulars" : habit + " " + people, {habit});
  if (!trouble.empty()) return {name(trouble, {trouble}), name(habit + " " + trouble, {habit, trouble})};
  const Name newcomers = name("customers", {});
  if (value.empty())
    return timing == "new" && habit == "one-time" ? std::vector{newcomers, by_habit} : std::vector{by_habit};
  const Name full = name(habit + " " + value + " spenders", {habit, value});
  if (timing == "new") return {name(value + " spenders", {value}), full};
  if (habit == "one-time") return {full};
  return {value == "low" ? by_habit : name(value + " spenders", {value}), full};
}

// How a segment differs from the one that already has its plain name.
struct Contrast {
  Measure measure;
  const char* more;
  const char* less;
};
constexpr auto kContrasts = std::to_array<Contrast>({{kMonetary, "higher spend", "lower spend"},
                                                     {kVisits, "more visits", "fewer visits"},
                                                     {kRecencyDays, "less recent", "more recent"},
                                                     {kAvgSpending, "larger orders", "smaller orders"},
                                                     {kTenureDays, "longer-standing", "newer"},
                                                     {kAvgLeadDays, "booking earlier", "booking later"}});

// Those that are true, the starkest first.
std::vector<std::string> Contrasts(const v1::Profile& segment, const v1::Profile& other) {
  std::multimap<double, std::string, std::greater<>> by_size;
  for (const Contrast& contrast : kContrasts) {
    const auto level = [&](const v1::Profile& profile) {
      return std::log1p(std::max(0.0, SummaryOf(profile, contrast.measure).median()));
    };
    const double difference = level(segment) - level(other);
    if (difference != 0) by_size.emplace(std::abs(difference), difference > 0 ? contrast.more : contrast.less);
  }
  std::vector<std::string> phrases;
  for (const auto& entry : by_size) phrases.push_back(entry.second);
  return phrases;
}

class Namer {
 public:
  explicit Namer(const v1::Profile& population) : population_(population) {}

  // Claims the name that the segment has, if it is still true and free.
  bool Keep(const v1::Segment& segment) {
    if (segment.named_by_operator()) return Claim(segment.name(), segment);
    if (segment.traits().empty()) return false;
    Traits truths = TraitsOf(segment.profile(), population_, kTolerance);
    if (const v1::Segment* other = Holder(segment.name().substr(0, segment.name().find(" (")))) {
      for (std::string& contrast : Contrasts(segment.profile(), other->profile())) truths.insert(std::move(contrast));
    }
    return std::ranges::all_of(segment.traits(), [&](const std::string& trait) { return truths.contains(trait); }) &&
           Claim(segment.name(), segment);
  }

  void Rename(v1::Segment& segment) {
    const bool buys = SummaryOf(population_, kFrequency).mean() > SummaryOf(population_, kNumAppointments).mean();
    std::vector<Name> names = PlainNames(TraitsOf(segment.profile(), population_, 1), buys);
    const Name plain = names.front();
    if (const v1::Segment* other = Holder(plain.text)) {
      for (const std::string& contrast : Contrasts(segment.profile(), other->profile())) {
        names.push_back({fmt::format("{} ({})", plain.text, contrast), plain.traits});
        names.back().traits.push_back(contrast);
      }
    }
    auto name = std::ranges::find_if(names, [&](const Name& one) { return Holder(one.text) == nullptr; });
    Name chosen = name == names.end() ? plain : *name;
    for (int number = 2; !Claim(chosen.text, segment); ++number) chosen.text = fmt::format("{} {}", plain.text, number);
    segment.set_name(chosen.text);
    segment.set_named_by_operator(false);
    segment.mutable_traits()->Assign(chosen.traits.begin(), chosen.traits.end());
  }

 private:
  bool Claim(const std::string& name, const v1::Segment& segment) {
    return holders_.emplace(absl::AsciiStrToLower(name), &segment).second;
  }
  const v1::Segment* Holder(const std::string& name) const {
    const auto found = holders_.find(absl::AsciiStrToLower(name));
    return found == holders_.end() ? nullptr : found->second;
  }

  const v1::Profile& population_;
  std::map<std::string, const v1::Segment*> holders_;
};

}  // namespace

bool NameSegments(v1::Model& model) {
  if (!model.has_population()) {
    for (v1::Segment& segment : *model.mutable_segments()) {
      if (!segment.named_by_operator()) segment.set_name(fmt::format("Segment {}", segment.id()));
    }
    return false;
  }
  std::vector<v1::Segment*> segments;
  for (v1::Segment& segment : *model.mutable_segments()) segments.push_back(&segment);
  // Operators' names come first, and a contrast after the plain name that it refers to.
  std::ranges::stable_sort(segments, {}, [](const v1::Segment* segment) {
    return std::tuple(!segment->named_by_operator(), segment->name().ends_with(')'), -segment->share());
  });
  Namer namer(model.population());
  std::erase_if(segments, [&](const v1::Segment* segment) { return namer.Keep(*segment); });
  bool changed = false;
  for (v1::Segment* segment : segments) {
    const std::string old_name = segment->name();
    namer.Rename(*segment);
    changed = changed || segment->name() != old_name;
  }
  return changed;
}

}  // namespace segue
