#include "train/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <span>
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
  const auto within = [&](double value, double above, double up_to) {
    return value > above / slack && value <= up_to * slack;
  };
  const auto claim = [&](const char* trait, bool holds) {
    if (holds) traits.insert(trait);
  };
  // The median is in the band, and nine in ten are in it or in the band next to it.
  const auto band = [&](const v1::FeatureSummary& values, double above, double up_to) {
    return within(values.median(), above, up_to) && within(values.lower_decile(), above / 2, kOpen) &&
           within(values.upper_decile(), -kOpen, 2 * up_to);
  };
  const auto own = [&](Measure measure) -> auto& { return SummaryOf(segment, measure); };
  const auto all = [&](Measure measure) -> auto& { return SummaryOf(population, measure); };

  // Silence is judged by the business's own rhythm, which is months for furniture and days for groceries.
  const double rhythm = std::max({14.0, all(kAvgGapDays).median(), all(kRecencyDays).lower_quartile()});
  const v1::FeatureSummary& silence = own(kRecencyDays);
  claim("new", band(own(kTenureDays), -kOpen, std::min(rhythm, all(kTenureDays).median() / 2)));
  claim("active", band(silence, -kOpen, rhythm));
  claim("quiet", band(silence, rhythm, 2 * rhythm));
  claim("lapsing", band(silence, 2 * rhythm, 4 * rhythm));
  claim("dormant", band(silence, 4 * rhythm, kOpen));
  claim("inactive", band(silence, 1.5 * rhythm, kOpen));

  const v1::FeatureSummary& visits = own(kVisits);
  const double regular = std::max(2.9, 0.75 * all(kVisits).median());
  const double frequent = std::max({5.9, 1.5 * all(kVisits).median(), 1.25 * all(kVisits).upper_quartile()});
  claim("one-time", within(visits.mean() - 1, -kOpen, 0.12 * slack));
  claim("frequent", band(visits, frequent, kOpen));
  claim("regular", band(visits, regular, kOpen));
  claim("repeat", within(visits.lower_decile(), 1.5, kOpen));
  claim("occasional", band(visits, -kOpen, regular));

  if (const v1::FeatureSummary& money = all(kMonetary); money.upper_quartile() > 0) {
    const double big = std::max(money.upper_quartile(), 1.5 * money.median());
    claim("top", band(own(kMonetary), 2.5 * big, kOpen));
    claim("big", band(own(kMonetary), big, kOpen));
    claim("low", band(own(kMonetary), -kOpen, std::min(money.lower_quartile(), money.median() / 1.5)));
  }
  for (const auto& [trait, rate] :
       {std::pair("no-shows", kNoShowRate), {"cancellers", kCancelRate}, {"returners", kRefundRate}}) {
    claim(trait, within(own(rate).lower_quartile(), std::max(0.2, all(rate).mean()), kOpen));
  }
  return traits;
}

struct Name {
  std::string text;
  std::vector<std::string> traits;
};

// Each of `claims` is a trait, or empty.
Name Compose(std::initializer_list<std::string> claims, const std::string& noun) {
  Name name{.traits = {"occupied"}};
  std::ranges::copy_if(claims, std::back_inserter(name.traits),
                       [](const std::string& trait) { return !trait.empty(); });
  for (const std::string& trait : std::span(name.traits).subspan(1)) name.text += trait + " ";
  // The first pair keeps the second from matching within that word.
  name.text = absl::StrReplaceAll(name.text + noun, {{"inactive", "inactive"},
                                                     {"active one-time", "recent one-time"},
                                                     {"new one-time", "new"},
                                                     {"new occasional", "new"},
                                                     {"regular buyers", "regulars"},
                                                     {"regular visitors", "regulars"}});
  absl::StripTrailingAsciiWhitespace(&name.text);
  name.text[0] = absl::ascii_toupper(name.text[0]);
  return name;
}

// A short name, then perhaps a fuller one for when the short one is taken. A word is left out if it would be false of
// many in the segment.
std::vector<Name> PlainNames(const Traits& traits, bool buys) {
  if (traits.contains("vacant")) return {{"Vacant", {"vacant"}}};
  const auto first_of = [&](std::initializer_list<const char*> choices) -> std::string {
    const auto* found = std::ranges::find_if(choices, [&](const char* trait) { return traits.contains(trait); });
    return found == choices.end() ? "" : *found;
  };
  const std::string timing = first_of({"new", "active", "quiet", "lapsing", "dormant", "inactive"});
  const std::string habit = first_of({"one-time", "frequent", "regular", "repeat", "occasional"});
  const std::string value = first_of({"top", "big", "low"});
  const std::string trouble = first_of({"no-shows", "cancellers", "returners"});
  if (!trouble.empty()) return {Compose({timing, trouble}, ""), Compose({timing, habit, trouble}, "")};

  const char* people = timing.empty() ? "mixed customers" : "customers";
  const Name by_habit = Compose({timing, habit}, habit.empty() ? people : buys ? "buyers" : "visitors");
  if (value.empty()) return {by_habit};
  const Name full = Compose({timing, habit, value}, "spenders");
  if (habit == "one-time") return {full};
  return {value == "low" && !habit.empty() ? by_habit : Compose({timing, value}, "spenders"), full};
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
