#pragma once

#include <absl/functional/function_ref.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bandit/options.h"
#include "model/model.h"

namespace segue::bandit {

// Bit i stands for a campaign's action i.
using ActionSet = uint32_t;

constexpr ActionSet Only(size_t action) { return ActionSet{1} << action; }
constexpr ActionSet AllOf(size_t actions) { return static_cast<ActionSet>((uint64_t{1} << actions) - 1); }

// The unit of learning. Customers who could get different actions are kept apart: otherwise a voucher reserved for
// large baskets would take the credit for their size.
struct Cell {
  SegmentId segment = kNoSegment;
  uint32_t range = 0;  // of the campaign's split, from 1; zero without a value
  ActionSet barred = 0;

  bool Allows(size_t action) const { return (barred & Only(action)) == 0; }
  auto operator<=>(const Cell&) const = default;
};

// What is known of a customer when a decision is asked for. A first-time buyer has no segment and zero features.
struct Profile {
  SegmentId segment = kNoSegment;
  std::string segment_name;
  uint64_t model_version = 0;
  Features features{};
};

// Looks up a value passed by the caller. A condition on a missing value does not hold.
using Context = absl::FunctionRef<std::optional<double>(const std::string&)>;

bool NeedsFeatures(const Campaign& campaign);

// None when nothing but the do-nothing action is open to the customer.
std::optional<Cell> CellOf(const Campaign& campaign, const Profile& profile, Context context, ActionSet excluded);

// Such as "1 <= lead_days < 7"; empty for range zero.
std::string RangeName(const Campaign& campaign, uint32_t range);

// Stable, and independent between campaigns and salts. A larger share keeps those held out by a smaller one.
bool IsHeldOut(const Campaign& campaign, std::string_view customer);

}  // namespace segue::bandit
