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

// Has the pages of some memory supplied now. It is only a hint, and harmless even if the memory has been freed since.
inline void Prefault(const void* start, size_t bytes) {
  const size_t offset = reinterpret_cast<uintptr_t>(start) % getpagesize();
  madvise(const_cast<char*>(static_cast<const char*>(start)) - offset, bytes, MADV_POPULATE_WRITE);
}

}  // namespace segue
