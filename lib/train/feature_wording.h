#pragma once

#include <optional>
#include <string>

#include "features/features.h"

// Features' values in plain words.
namespace segue {

// Such as "2 to 5 orders" or "last seen over 90 days ago". At least one bound is given.
std::string DescribeRange(Feature feature, std::optional<double> over, std::optional<double> at_most);

// Such as "12 orders, not 3".
std::string Contrast(Feature feature, double value, double other);

}  // namespace segue
