#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <vector>

namespace segue {

// Sorts finite numbers in vector code.
template <typename Number>
void SortNumbers(std::vector<Number>& numbers) {
  thread_local const hwy::Sorter sorter;
  sorter(numbers.data(), numbers.size(), hwy::SortAscending());
}

}  // namespace segue
