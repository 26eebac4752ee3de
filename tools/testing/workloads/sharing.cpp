// SPDX-License-Identifier: GPL-2.0-only
#include "workloads/sharing.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <thread>

#include "support/process.h"

namespace {

constexpr int kAddsInARound = 4096;

/// A load and then a store, since a locked add would hide the load from `perf c2c`.
[[gnu::always_inline]] inline void add_for_a_round(volatile uint64_t& counter, uint64_t step) {
  for (int add = 0; add < kAddsInARound; ++add) {
    counter = counter + step;
  }
}

}  // namespace

// C names, which a test can look for. Their steps differ, or the compiler would make them one.
extern "C" [[gnu::noinline]] void first_writer(volatile uint64_t& counter) {
  add_for_a_round(counter, 1);
}
extern "C" [[gnu::noinline]] void second_writer(volatile uint64_t& counter) {
  add_for_a_round(counter, 2);
}

namespace softpmu::testing {

void count_side_by_side(size_t distance, uint64_t rounds) {
  alignas(4096) static std::array<uint64_t, 512> counters;
  alignas(4096) static std::atomic<uint64_t> second_rounds;
  alignas(4096) static std::atomic<bool> done;
  uint64_t& second_counter = counters.at(distance / sizeof(uint64_t));
  std::printf("%p\n", static_cast<void*>(counters.data()));

  const std::jthread second([&second_counter] {
    run_on_cpu(1);
    for (; !done; ++second_rounds) {
      second_writer(second_counter);
    }
  });

  run_on_cpu(0);
  // One round that spans the other's progress may be just a change of turn on one host CPU.
  for (uint64_t seen = 0, streak = 0; rounds > 0; rounds -= streak > 2 ? 1 : 0) {
    first_writer(counters[0]);
    const uint64_t now = second_rounds;
    streak = now != seen ? streak + 1 : 0;
    seen = now;
  }
  done = true;
}

void start_threads(uint64_t rounds) {
  for (; rounds > 0; --rounds) {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {});
    }
  }
}

}  // namespace softpmu::testing
