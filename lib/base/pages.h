#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

namespace segue {

// Asks for a large vector's capacity to be supplied in huge pages, which saves most of the cost of first touching it.
// It is only a hint.
template <typename T>
void PreferHugePages(std::vector<T>& items) {
  const size_t offset = reinterpret_cast<uintptr_t>(items.data()) % getpagesize();
  const size_t bytes = items.capacity() * sizeof(T);
  if (bytes >= size_t{8} << 20) madvise(reinterpret_cast<char*>(items.data()) - offset, bytes, MADV_HUGEPAGE);
}

}  // namespace segue
