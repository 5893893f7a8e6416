#include "faults/simulation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <iostream>

namespace segue {
namespace {

int FromEnvironment(const char* name, int otherwise) {
  return std::getenv(name) != nullptr ? std::stoi(std::getenv(name)) : otherwise;
}

class Faults : public testing::Test {
 protected:
  Faults() {
    spdlog::set_level(spdlog::level::off);
    Tell(0);
  }

  void Tell(uint64_t seed) {
    story = Story(seed);
    fault_free = Simulate(story, {});
  }

  std::string Try(const Plan& plan) {
    last = Simulate(story, plan);
    return Differences(last, story, fault_free);
  }

  Story story{0};
  Result fault_free;
  Result last;
};

TEST_F(Faults, TheFaultFreeRunIsRightAndCoversEveryStage) {
  EXPECT_EQ(Differences(fault_free, story, fault_free), "");
  EXPECT_EQ(fault_free.last_error, "");
  EXPECT_GE(fault_free.models.size(), 2);
  EXPECT_GE(fault_free.verdicts.size(), 4);
  EXPECT_GT(fault_free.changes, 0);
  EXPECT_TRUE(fault_free.trimmed_ledgers);
}

TEST_F(Faults, ASeedRepeatsExactly) {
  EXPECT_EQ(Simulate(story, {.chaos = 1}).calls, Simulate(story, {.chaos = 1}).calls);
}

TEST_F(Faults, AScorerThatSleepsThroughACheckpointAndATrimMissesNothing) {
  for (int round = 1; round < 50; ++round) ASSERT_EQ(Try({.scorer_wakes = round}), "") << "round " << round;
}

// The three failures that have no effect take turns here, unless SEGUE_FAULT_EVERY_KIND is 1.
TEST_F(Faults, FailingAnyOneCallChangesNothing) {
  const bool every_kind = FromEnvironment("SEGUE_FAULT_EVERY_KIND", 0) != 0;
  int runs = 0;
  for (int64_t call = 0; call < fault_free.calls; ++call) {
    for (const Fault fault : {Fault::kRetriable, Fault::kAbortable, Fault::kFatal, Fault::kUnknownOutcome}) {
      if (!every_kind && fault != Fault::kUnknownOutcome && static_cast<int>(fault) != 1 + call % 3) continue;
      ASSERT_EQ(Try({.failing_call = call, .fault = fault}), "")
          << "call " << call << ", fault " << static_cast<int>(fault);
      ASSERT_EQ(last.failures, 1);
      ++runs;
    }
  }
  std::cout << fault_free.calls << " calls failed in turn, in " << runs << " runs\n";
}

TEST_F(Faults, CrashesStallsAndRebalancesChangeNothing) {
  constexpr int kSeedsPerStory = 50;
  const int first = FromEnvironment("SEGUE_FAULT_FIRST_SEED", 1);
  const int seeds = FromEnvironment("SEGUE_FAULT_SEEDS", 300);
  Result total;
  for (int seed = first; seed < first + seeds; ++seed) {
    if (seed == first || seed % kSeedsPerStory == 0) Tell(seed / kSeedsPerStory);
    EXPECT_EQ(Try({.shards = 1 + seed % 4, .chaos = static_cast<uint64_t>(seed)}), "") << "seed " << seed;
    total.failures += last.failures;
    total.crashes += last.crashes;
    total.stalls += last.stalls;
    total.fenced_commits += last.fenced_commits;
  }
  std::cout << seeds << " seeds: " << total.failures << " failed calls, " << total.crashes << " crashes, "
            << total.stalls << " stalls, " << total.fenced_commits << " fenced commits\n";
  EXPECT_GE(std::min({total.failures, total.crashes, total.stalls, total.fenced_commits}), seeds / 20);
}

// A run that merely never finishes does not count as having caught the bug.
TEST_F(Faults, PlantedBugsAreCaught) {
  for (const Bug bug : {Bug::kNoRewind, Bug::kNoRollback, Bug::kOffsetBehind, Bug::kOffsetAhead, Bug::kNoFencing}) {
    uint64_t seed = 1;
    while (seed <= 100 && (Try({.chaos = seed, .bug = bug}).empty() || !last.settled)) ++seed;
    EXPECT_LE(seed, 100) << "bug " << static_cast<int>(bug);
  }
}

}  // namespace
}  // namespace segue
