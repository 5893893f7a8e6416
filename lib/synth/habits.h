#pragma once

#include <array>
#include <string_view>

// The planted groups. The figures are invented, to look like a small shop and a hair salon.
namespace segue {

struct Habits {
  std::string_view name;
  double share;         // of the customers, before any change
  double gap_days;      // mean time between visits
  double spend;         // typical, for a visit
  double yearly_churn;  // rate of leaving for good
  int category;         // the favourite; most other lines are in the next few
  // A shop's.
  double lines = 1;
  double refunds = 0;  // chance that an order has a line sent back
  // A salon's.
  int minutes = 0;
  double lead_days = 0;
  double cancellations = 0;
  double no_shows = 0;
};

// Groups are numbered by their place in a table, and the scenarios give these places a role.
inline constexpr int kLargestGroup = 0;
inline constexpr int kMergingGroup = 1;
inline constexpr int kArrivingGroup = 5;
inline constexpr int kSplittingGroup = 6;
using HabitsTable = std::array<Habits, 7>;

// clang-format off
inline constexpr HabitsTable kShopHabits = {{
    // name            share  gap  spend churn category lines refunds
    {"regular",         0.34,  24,   45, 0.08,  0,       2.5,  0.04},
    {"bargain hunter",  0.22,  12,    9, 0.10,  3,       1.4,  0.15},
    {"loyal",           0.12,   7,  110, 0.03,  1,       4.0,  0.03},
    {"occasional",      0.22, 120,   25, 0.30,  5,       1.5,  0.04},
    {"big ticket",      0.10,  70,  420, 0.12,  7,       1.2,  0.08},
    {"wholesale",       0,      3,  700, 0.03,  0,       6.0,  0.01},
    {"upgraded",        0,     11,  380, 0.04,  6,       3.0,  0.04},
}};
inline constexpr HabitsTable kSalonHabits = {{
    // name            share  gap  spend churn category  -  -  minutes lead cancel no-show
    {"trim",            0.36,  42,   30, 0.10,  0,       1, 0,  30,     4,  0.06,  0.02},
    {"unreliable",      0.15,  35,   55, 0.25,  1,       1, 0,  45,    10,  0.30,  0.22},
    {"colour",          0.20,  38,  140, 0.05,  3,       1, 0, 120,    21,  0.05,  0.01},
    {"weekly blow-dry", 0.09,   8,   38, 0.05,  2,       1, 0,  45,     5,  0.04,  0.01},
    {"occasion",        0.20, 170,   90, 0.30,  6,       1, 0,  75,    30,  0.10,  0.03},
    {"treatment",       0,      7,  240, 0.03,  5,       1, 0, 150,     6,  0.02,  0.01},
    {"grooming",        0,     12,   95, 0.04,  8,       1, 0,  60,     2,  0.03,  0.01},
}};
// clang-format on

inline constexpr int kCategoryCount = 10;
using CategoryNames = std::array<std::string_view, kCategoryCount>;
inline constexpr CategoryNames kShopCategories = {"groceries", "household", "beauty",      "clearance", "toys",
                                                  "gifts",     "clothing",  "electronics", "furniture", "garden"};
inline constexpr CategoryNames kSalonCategories = {"cut",       "restyle", "blow-dry", "colour", "highlights",
                                                   "treatment", "updo",    "make-up",  "shave",  "manicure"};

}  // namespace segue
