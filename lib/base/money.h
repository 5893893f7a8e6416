#pragma once

#include <cstdint>

namespace segue {

// Millionths of a currency unit. Integers add up the same in any order.
using Money = int64_t;

inline constexpr Money kMoneyUnit = 1'000'000;
// The largest amount of one event: a million million units.
inline constexpr Money kMaxMoney = kMoneyUnit * 1'000'000'000'000;

constexpr double ToUnits(Money money) { return static_cast<double>(money) / kMoneyUnit; }

}  // namespace segue
