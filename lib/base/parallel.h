#pragma once

#include <algorithm>
#include <thread>
#include <vector>

namespace segue {

inline size_t ThreadCount() {
  static const size_t count = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, 8);
  return count;
}

// Calls work(0) to work(count - 1), each on a thread of its own, and waits for them.
template <typename Work>
void InParallel(size_t count, const Work& work) {
  std::vector<std::jthread> threads;
  for (size_t index = 1; index < count; ++index) threads.emplace_back([&work, index] { work(index); });
  if (count > 0) work(0);
}

}  // namespace segue
