#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <vector>

namespace segue {

// Sorts finite numbers in vector code, in less time than std::nth_element takes to find one of them.
template <typename Number>
void SortNumbers(std::vector<Number>& numbers) {
  thread_local const hwy::Sorter sorter;
  sorter(numbers.data(), numbers.size(), hwy::SortAscending());
}

}  // namespace segue
