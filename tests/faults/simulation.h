#pragma once

#include <map>
#include <string>
#include <vector>

#include "faults/faulty_log.h"
#include "faults/story.h"

// Runs the production stages and a scorer's view on one thread, under a simulated clock, while things go wrong.
namespace segue {

struct Plan {
  int shards = 2;
  // The one call to fail, counting from zero.
  int64_t failing_call = -1;
  Fault fault = Fault::kNone;
  // Above zero: seeds random failures, crashes, stalls and changes in the number of workers.
  uint64_t chaos = 0;
  Bug bug = Bug::kNone;
  // The scorer starts on the empty log, and then sleeps until this round.
  int scorer_wakes = 0;
};

struct Result {
  bool settled = false;
  std::map<std::string, Story::Totals> customers;
  std::map<std::string, uint32_t> segments;
  std::multiset<std::pair<int, int64_t>> rejects;
  int64_t applied = 0;
  int64_t duplicates = 0;
  std::vector<std::string> models;
  std::vector<std::string> verdicts;
  int changes = 0;
  int broken_changes = 0;  // that do not start where the customer's last one ended
  std::string last_error;  // other than injected ones

  // What the run went through.
  int64_t calls = 0;
  int failures = 0;
  int crashes = 0;
  int stalls = 0;
  int fenced_commits = 0;
  bool trimmed_ledgers = false;
};

Result Simulate(const Story& story, const Plan& plan);

// How `result` departs from the story's own count or from the fault-free run. Empty when it does not.
std::string Differences(const Result& result, const Story& story, const Result& fault_free);

}  // namespace segue
