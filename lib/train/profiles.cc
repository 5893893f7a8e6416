#include "train/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/sort.h"

namespace segue {
namespace {

constexpr auto kProfiled =
    std::to_array<Measure>({kRecencyDays, kVisits, kFrequency, kMonetary, kAvgSpending, kTenureDays, kAvgGapDays,
                            kRefundRate, kNumAppointments, kCancelRate, kNoShowRate, kAvgLeadDays});
// Quartiles are of a group's first customers, who are a fair sample of it; means are of all.
constexpr size_t kQuartileSample = 400;

struct Column {
  double sum = 0;
  double count = 0;
  std::vector<float> sample;
};

struct Group {
  void AddCustomer(const Measures& measures) {
    ++customers;
    purchases += measures[kPurchases];
    for (size_t i = 0; i < kProfiled.size(); ++i) {
      const double value = measures[kProfiled[i]];
      if (kProfiled[i] == kAvgGapDays && value == 0) continue;  // no second visit yet
      Column& column = columns[i];
      column.sum += value;
      if (++column.count <= kQuartileSample) column.sample.push_back(static_cast<float>(value));
    }
  }

  void AddOutcome(const BasicActivity<float>& window) {
    ++followed;
    returned += window.visits > 0;
    spend += window.spend;
    appointments += window.appointments;
    no_shows += window.no_shows;
  }

  std::array<Column, kProfiled.size()> columns;
  double customers = 0, purchases = 0;
  double followed = 0, returned = 0, spend = 0, appointments = 0, no_shows = 0;
};

void Summarise(Column& column, v1::FeatureSummary& summary) {
  std::vector<float>& values = column.sample;
  SortNumbers(values);
  const auto at = [&](double share) { return values[static_cast<size_t>(share * static_cast<double>(values.size()))]; };
  summary.set_mean(column.sum / column.count);
  summary.set_lower_decile(at(0.1));
  summary.set_lower_quartile(at(0.25));
  summary.set_median(at(0.5));
  summary.set_upper_quartile(at(0.75));
  summary.set_upper_decile(at(0.9));
}

std::string Count(double number, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", number, noun, std::lrint(number) == 1 ? "" : "s");
}

std::string Sentence(const v1::Profile& profile) {
  if (profile.customers() == 0) return "Nobody is in this segment at present.";
  const auto typical = [&](Measure measure) { return SummaryOf(profile, measure).median(); };
  const bool books = typical(kNumAppointments) > typical(kFrequency);
  std::string text = fmt::format("Typically last seen {} ago, with {}", Count(typical(kRecencyDays), "day"),
                                 Count(typical(kVisits), books ? "appointment" : "order"));
  if (typical(kAvgSpending) > 0) {
    text += fmt::format(" and {:.{}f} spent", typical(kMonetary), std::abs(typical(kMonetary)) < 10 ? 2 : 0);
  }
  text += fmt::format(" in {} as a customer.", Count(typical(kTenureDays), "day"));
  if (const double missed = SummaryOf(profile, kNoShowRate).mean(); missed >= 0.005) {
    text += fmt::format(" They missed {:.0f}% of their appointments.", 100 * missed);
  }
  if (profile.has_return_rate()) {
    text += fmt::format(" {:.0f}% of such customers came back in the last window.", 100 * profile.return_rate());
  }
  return text;
}

v1::Profile ProfileOf(Group& group, const Group& everyone, int64_t population) {
  v1::Profile profile;
  profile.set_customers(std::llround(static_cast<double>(population) * group.customers / everyone.customers));
  for (size_t i = 0; i < kProfiled.size(); ++i) {
    if (everyone.columns[i].sum == 0 || group.columns[i].count == 0) continue;
    v1::FeatureSummary& summary = *profile.add_features();
    summary.set_feature(std::string(MeasureName(kProfiled[i])));
    Summarise(group.columns[i], summary);
  }
  if (everyone.purchases > 0) profile.set_spend_share(group.purchases / everyone.purchases);
  if (group.followed > 0) profile.set_return_rate(group.returned / group.followed);
  if (group.followed > 0 && everyone.purchases > 0) profile.set_spend_per_customer(group.spend / group.followed);
  if (group.appointments > 0) profile.set_no_show_rate(group.no_shows / group.appointments);
  profile.set_sentence(Sentence(profile));
  return profile;
}

}  // namespace

void ProfileSegments(const Snapshot& snapshot, const Labels& now, const Labels& before, v1::Model& model) {
  std::vector<Group> groups(model.segments_size());
  Group everyone;
  for (size_t row = 0; row < now.size(); ++row) {
    const Measures measures = MeasuresOf(snapshot.rows[row].now);
    groups[now[row]].AddCustomer(measures);
    everyone.AddCustomer(measures);
  }
  for (size_t row = 0; row < before.size(); ++row) {
    if (!snapshot.rows[row].returning) continue;
    groups[before[row]].AddOutcome(snapshot.rows[row].window);
    everyone.AddOutcome(snapshot.rows[row].window);
  }
  const int64_t population = std::max<int64_t>(snapshot.customers, std::ssize(snapshot.rows));
  for (int cluster = 0; cluster < model.segments_size(); ++cluster) {
    v1::Segment& segment = *model.mutable_segments(cluster);
    segment.set_share(groups[cluster].customers / everyone.customers);
    *segment.mutable_profile() = ProfileOf(groups[cluster], everyone, population);
  }
  *model.mutable_population() = ProfileOf(everyone, everyone, population);
}

const v1::FeatureSummary& SummaryOf(const v1::Profile& profile, Measure measure) {
  const auto found = std::ranges::find(profile.features(), MeasureName(measure), &v1::FeatureSummary::feature);
  return found == profile.features().end() ? v1::FeatureSummary::default_instance() : *found;
}

}  // namespace segue
