// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace softpmu::testing {

/// Calls `work` with each number below `count`, on this many threads, and rethrows what it throws.
inline void in_parallel(size_t count, unsigned threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> taken = 0;
  const auto take_turns = [&] {
    for (size_t index = 0; (index = taken++) < count;) {
      work(index);
    }
  };
  std::vector<std::future<void>> workers(threads);
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, take_turns); });
  std::ranges::for_each(workers, &std::future<void>::get);
}

}  // namespace softpmu::testing
