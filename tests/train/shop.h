#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "base/random.h"
#include "features/compute.h"
#include "model/model.h"
#include "train/trainer.h"

namespace segue {

// Customers who order at random, with their own rates and baskets, seen through the real ledgers and features.
class Shop {
 public:
  static constexpr Duration kWindow = 30 * kDay;

  struct Habit {
    double orders_per_window;
    double basket;
  };

  explicit Shop(uint64_t seed = 1) : random_(seed) {}

  // They make their first purchase in the next window. Returns the first one's number.
  size_t Add(size_t count, Habit habit) {
    for (size_t i = 0; i < count; ++i) customers_.push_back({habit});
    return customers_.size() - count;
  }
  void Change(size_t first, size_t count, Habit habit) {
    for (size_t i = first; i < first + count; ++i) customers_[i].habit = habit;
  }

  // Runs one more window. A row's `customer` is Hash(number).
  History Next() {
    auto snapshot = std::make_shared<Snapshot>(Snapshot{now_, now_ + kWindow, std::ssize(customers_)});
    for (size_t number = 0; number < customers_.size(); ++number) {
      const Habit habit = customers_[number].habit;
      Ledger& ledger = customers_[number].ledger;
      const auto wait = [&] { return -std::log(1 - random_.Uniform()) / habit.orders_per_window; };
      double at = ledger.empty() ? random_.Uniform() : wait();
      while (at < 1) {
        const double amount = habit.basket * std::exp(0.2 * random_.Normal()) * kMoneyUnit;
        ledger.Add(Fact(now_ + static_cast<Duration>(at * kWindow), EventKind::kPurchase, ++orders_, 0,
                        static_cast<Money>(amount)));
        at += wait();
      }
      snapshot->rows.push_back(SnapshotRowOf(Hash(number), ledger, now_, AsOf::Before(now_ + kWindow), Calendar()));
    }
    std::ranges::sort(snapshot->rows, {}, &SnapshotRow::customer);
    now_ += kWindow;
    snapshots_.push_back(std::move(snapshot));
    return history();
  }

  History history() const { return History(snapshots_).last(std::min<size_t>(snapshots_.size(), 12)); }
  const Snapshot& latest() const { return *snapshots_.back(); }
  Timestamp now() const { return now_; }
  static uint64_t Hash(size_t number) { return MixHash(7, number); }

 private:
  struct Customer {
    Habit habit;
    Ledger ledger;
  };

  Random random_;
  std::vector<Customer> customers_;
  std::vector<std::shared_ptr<const Snapshot>> snapshots_;
  Timestamp now_ = 600 * kWindow;
  uint64_t orders_ = 0;
};

inline Shop ThreeGroups(size_t each = 200, uint64_t seed = 1) {
  Shop shop(seed);
  shop.Add(each, {6, 200});
  shop.Add(each, {2, 15});
  shop.Add(each, {0.2, 40});
  return shop;
}

inline TrainOptions With(const std::vector<std::string>& assignments) {
  TrainOptions options;
  SettingsTable table;
  Declare(table, options);
  for (const std::string& assignment : assignments) EXPECT_EQ(table.Set(assignment), absl::OkStatus());
  return options;
}

inline std::vector<SegmentId> SegmentsOf(const v1::Model& proto, const Snapshot& snapshot) {
  const std::shared_ptr<const Model> model = Model::FromProto(proto).value();
  std::vector<SegmentId> segments;
  segments.reserve(snapshot.rows.size());
  for (const SnapshotRow& row : snapshot.rows) segments.push_back(model->Assign(row.now).segment);
  return segments;
}

// A trainer with everything that it has put out.
struct Manager {
  explicit Manager(const std::vector<std::string>& assignments = {}) : trainer(With(assignments)) {}

  Trainer::Step Record(Trainer::Step step) {
    models.insert(models.end(), step.deployed.begin(), step.deployed.end());
    verdicts.insert(verdicts.end(), step.verdicts.begin(), step.verdicts.end());
    return step;
  }
  v1::Verdict Close(History history) { return Record(trainer.CloseWindow(history)).verdicts.at(0); }
  // Returns how many of the windows saw a new segmenter.
  int Run(Shop& shop, int windows) {
    int accepted = 0;
    for (int window = 0; window < windows; ++window) accepted += Close(shop.Next()).accepted();
    return accepted;
  }

  Trainer trainer;
  std::vector<v1::Model> models;
  std::vector<v1::Verdict> verdicts;
};

}  // namespace segue
