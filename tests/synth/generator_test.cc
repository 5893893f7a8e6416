#include "synth/generator.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "features/compute.h"
#include "learn/blobs.h"
#include "learn/kmeans.h"

namespace segue {
namespace {

using enum SynthOptions::Business;
using enum SynthOptions::Scenario;
using enum EventKind;
using testing::AllOf;
using testing::Gt;
using testing::Lt;

std::vector<SynthEvent> History(const SynthOptions& options) {
  std::vector<SynthEvent> events;
  for (Generator generator(options); !generator.done();) {
    std::ranges::copy(generator.NextDay(), std::back_inserter(events));
  }
  return events;
}

std::vector<int> VisitCounts(const SynthOptions& options) {
  std::vector<int> counts(options.customers);
  for (const SynthEvent& event : History(options)) counts[event.customer] += event.step == 0;
  return counts;
}

double SpendBetween(const SynthOptions& options, int from_day, int to_day, int group = -1) {
  const Generator generator(options);
  double spend = 0;
  for (const SynthEvent& event : History(options)) {
    const double day = Days(event.time - options.start);
    if (event.kind != kPurchase || day < from_day || day >= to_day) continue;
    if (group < 0 || generator.GroupOf(event.customer, event.time) == group) spend += ToUnits(event.amount);
  }
  return spend;
}

TEST(Generator, AnyOptionsGiveARepeatableOrderedHistoryOfEveryCustomer) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    SynthOptions options{.business = seed % 2 ? kShop : kSalon,
                         .customers = 1 + static_cast<int>(random.Below(100)),
                         .start = seed % 7 ? 1'700'000'123'456 : -1'000'000'000'000,
                         .days = 1 + static_cast<int>(random.Below(seed % 3 ? 300 : 3)),
                         .seed = seed,
                         .scenario = static_cast<SynthOptions::Scenario>(seed % 5),
                         .change_day = static_cast<int>(random.Below(3) * 100),
                         .visits = random.Below(4) * random.Uniform() * 10,
                         .skewed = seed % 4 == 0,
                         .arrivals = random.Below(3) * 0.5,
                         .churn = random.Below(3) * 5.0};
    const std::vector<SynthEvent> events = History(options);
    EXPECT_TRUE(std::ranges::is_sorted(events, {}, &SynthEvent::time));
    EXPECT_GE(events.front().time, options.first_day());
    EXPECT_LT(events.back().time, options.first_day() + options.days * kDay);
    std::set<std::string> ids;
    for (const SynthEvent& event : events) ids.emplace(SynthIds(event).event_id());
    EXPECT_EQ(ids.size(), events.size());
    EXPECT_THAT(VisitCounts(options), testing::Each(Gt(0)));
    EXPECT_EQ(events, History(options));
    ++options.seed;
    EXPECT_NE(events, History(options));
  }
}

TEST(Generator, ARefundReturnsAnEarlierLineOfItsOrder) {
  std::set<std::tuple<uint32_t, uint32_t, Money>> lines;
  int refunds = 0;
  for (const SynthEvent& event : History({.customers = 300})) {
    const bool first = lines.emplace(event.customer, event.visit, event.amount).second;
    if (event.kind != kRefund) continue;
    EXPECT_FALSE(first);
    ++refunds;
  }
  EXPECT_GT(refunds, 100);
}

TEST(Generator, AppointmentsTakeEveryProperCourseAndNoOther) {
  const SynthOptions options{.business = kSalon, .customers = 500};
  std::map<std::string, std::string> courses;
  for (const SynthEvent& event : History(options)) {
    const std::string id(SynthIds(event).order_id());
    if (event.kind == kBooking && event.time > options.start + 400 * kDay) continue;
    if (event.kind != kBooking && !courses.contains(id)) continue;
    courses[id] += std::string(SynthKindName(event)) + " ";
    if (event.kind != kPurchase) {
      EXPECT_EQ(event.time > event.scheduled_at, event.kind == kCompleted || event.kind == kNoShow);
    }
  }
  std::set<std::string> seen;
  for (const auto& [id, course] : courses) seen.insert(course);
  EXPECT_THAT(seen, testing::ElementsAre("booking cancellation ", "booking completed purchase ", "booking no_show ",
                                         "booking reschedule cancellation ", "booking reschedule completed purchase ",
                                         "booking reschedule no_show "));
}

TEST(Generator, VisitsCanBeSetAndSkewed) {
  for (const bool skewed : {false, true}) {
    std::vector<int> counts = VisitCounts({.customers = 5000, .visits = 10, .max_lines = 1, .skewed = skewed});
    std::ranges::sort(counts, std::greater());
    const double total = std::reduce(counts.begin(), counts.end());
    EXPECT_NEAR(total / counts.size(), 10, 0.5);
    EXPECT_EQ(std::reduce(counts.begin(), counts.begin() + 50) / total > 0.15, skewed);
  }
}

TEST(Generator, SeasonsAndDriftMoveSpend) {
  SynthOptions options{.customers = 600, .days = 720, .seasonality = 0, .arrivals = 0, .churn = 0};
  const auto late_over_early = [&] { return SpendBetween(options, 660, 720) / SpendBetween(options, 130, 190); };
  EXPECT_NEAR(late_over_early(), 1, 0.1);
  options.seasonality = 0.5;
  EXPECT_THAT(late_over_early(), AllOf(Gt(2.2), Lt(3.5)));
  options.seasonality = 0;
  options.scenario = kDrift;
  EXPECT_NEAR(late_over_early(), 0.4, 0.05);
}

TEST(Generator, GroupsAppearAndVanishOnTheDayOfTheChange) {
  for (const auto& [scenario, group] :
       {std::pair(kNewGroup, kArrivingGroup), {kSplit, kSplittingGroup}, {kMerge, kMergingGroup}}) {
    const SynthOptions options{.customers = 200, .days = 200, .scenario = scenario, .change_day = 120};
    EXPECT_EQ(SpendBetween(options, 0, 120, group) > 0, scenario == kMerge);
    EXPECT_EQ(SpendBetween(options, 120, 130, group) > 0, scenario != kMerge);
  }
}

TEST(Generator, ThePlantedGroupsShowInTheFeatures) {
  for (const auto business : {kShop, kSalon}) {
    const SynthOptions options{.business = business, .customers = 800, .arrivals = 0, .churn = 0};
    const Calendar calendar;
    std::vector<Ledger> ledgers(options.customers);
    for (const SynthEvent& event : History(options)) {
      for (const Fact& fact : FactsOf(ToEvent(event, SynthIds(event)), calendar)) ledgers[event.customer].Add(fact);
    }
    const Generator generator(options);
    const Timestamp end = options.start + options.days * kDay;
    Matrix points;
    Labels truth;
    for (int customer = 0; customer < options.customers; ++customer) {
      const Features features = FeaturesOf(ledgers[customer], AsOf::Before(end), calendar);
      points.AppendRow(std::vector{std::log1pf(features[kFrequency]), std::log1pf(features[kAvgSpending])});
      truth.push_back(generator.GroupOf(customer, end));
    }
    EXPECT_GT(Agreement(FitKMeans(points, {.k = 5}).labels, truth), 0.65);
  }
}

TEST(SynthEvent, IsWrittenAsCsvAndJson) {
  const SynthEvent booking{.time = -kSecond,
                           .scheduled_at = 1'709'197'200'000,
                           .category = &kSalonCategories[0],
                           .customer = 17,
                           .visit = 2,
                           .duration_minutes = 45,
                           .kind = kBooking};
  const SynthEvent refund{
      .amount = 12'050'000, .category = &kShopCategories[4], .visit = 1, .step = 3, .kind = kRefund};
  const auto text = [](const SynthEvent& event, auto append) {
    std::string out;
    append(event, out);
    return out;
  };
  EXPECT_EQ(text(booking, AppendCsv), "c17,1969-12-31T23:59:59Z,booking,o17-2,e17-2-0,,cut,2024-02-29T09:00:00Z,45");
  EXPECT_EQ(text(refund, AppendCsv), "c0,1970-01-01T00:00:00Z,refund,o0-1,e0-1-3,12.05,toys,,");
  EXPECT_EQ(text(booking, AppendJson),
            R"({"customer_id":"c17","time":"1969-12-31T23:59:59Z","kind":"booking","order_id":"o17-2",)"
            R"("event_id":"e17-2-0","category":"cut","scheduled_at":"2024-02-29T09:00:00Z","duration_minutes":45})");
  EXPECT_THAT(text(refund, AppendJson), testing::EndsWith(R"("category":"toys","amount":12.05})"));
}

TEST(SynthOptions, TheStartIsADate) {
  SettingsTable table;
  SynthOptions options;
  Declare(table, options);
  ASSERT_TRUE(table.Set("start=1970-01-03").ok());
  EXPECT_EQ(options.start, 2 * kDay);
  for (const char* bad : {"start=soon", "start=2024-02-30", "start=2150-01-01", "start=infinite-past"}) {
    EXPECT_FALSE(table.Set(bad).ok()) << bad;
  }
}

}  // namespace
}  // namespace segue
