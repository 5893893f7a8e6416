#include "base/time.h"

#include <gtest/gtest.h>

#include "base/calendar.h"
#include "base/random.h"

namespace segue {
namespace {

TEST(Duration, ReadsAndPrintsUnits) {
  EXPECT_EQ(*ParseDuration("30d"), 30 * kDay);
  EXPECT_EQ(*ParseDuration("1.5h"), 90 * kMinute);
  EXPECT_EQ(FormatDuration(*ParseDuration("2w")), "14d");
  EXPECT_EQ(FormatDuration(1500), "1500ms");
  for (const char* bad : {"30", "", "-1d", "d", "1 month", "nand", "1e30d"})
    EXPECT_FALSE(ParseDuration(bad).ok()) << bad;
}

TEST(Calendar, WindowsAlignToTheEpochOnBothSidesOfIt) {
  const Calendar calendar(30 * kDay);
  EXPECT_EQ(calendar.WindowOf(0), 0);
  EXPECT_EQ(calendar.WindowOf(-1), -1);
  EXPECT_EQ(FormatTime(calendar.WindowEnd(1)), "1970-03-02T00:00:00Z");
}

TEST(Calendar, EveryInstantLiesInItsWindowAcrossClockChanges) {
  constexpr Timestamp kStartOf2021 = 1609459200000;
  for (const Duration window : {30 * kMinute, kDay, 7 * kDay}) {
    const Calendar calendar = *Calendar::InZone(window, "America/New_York");
    for (Timestamp time = kStartOf2021; time < kStartOf2021 + 365 * kDay; time += 17 * kMinute) {
      ASSERT_LE(calendar.WindowStart(calendar.WindowOf(time)), time);
      ASSERT_LT(time, calendar.WindowEnd(calendar.WindowOf(time)));
    }
  }
  const Calendar daily = *Calendar::InZone(kDay, "America/New_York");
  EXPECT_EQ(FormatTime(daily.WindowStart(daily.WindowOf(kStartOf2021))), "2020-12-31T05:00:00Z");
  EXPECT_FALSE(Calendar::InZone(kDay, "Mars/Olympus").ok());
}

TEST(Random, DrawsAreEvenlySpread) {
  Random random(7);
  std::array<int, 10> counts{};
  double squares = 0;
  for (int i = 0; i < 100'000; ++i) {
    ++counts[random.Below(10)];
    squares += std::pow(random.Normal(), 2);
  }
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
  EXPECT_NEAR(squares / 100'000, 1, 0.02);
}

}  // namespace
}  // namespace segue
