// SPDX-License-Identifier: GPL-2.0-only
#include "workloads/bottlenecks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <vector>

#include "guest/support/perf_event.h"
#include "workloads/memory.h"

// Additions to six registers, and no-ops for the slots that a core has beyond its adders.
#ifdef __x86_64__
#define ADDITIONS ".irp reg, %0, %1, %2, %3, %4, %5; add $0x12345, \\reg; .endr; nop; nop;"
#else
#define ADDITIONS \
  ".irp reg, %0, %1, %2, %3, %4, %5; add \\reg, \\reg, 1; .endr; nop; nop; nop; nop;"
#endif

namespace softpmu::testing {
namespace {

constexpr size_t kLine = 64;

perf_event_attr in_user_mode(uint64_t event) {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, event, 0, 0);
  attr.exclude_kernel = 1;
  return attr;
}

/// Visits each of a power of two once, in an order that no prefetcher knows.
size_t next_line(size_t line, size_t lines) { return (line * 1'664'525 + 1'013'904'223) % lines; }

template <int kRepeats>
void repeat_additions(uint64_t turns) {
  std::array<uint64_t, 6> sums{};
  for (; turns > 0; --turns) {
    asm volatile(".rept %c6;" ADDITIONS ".endr"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]), "+r"(sums[4]),
                   "+r"(sums[5])
                 : "i"(kRepeats));
  }
}

}  // namespace

void time_chases(uint64_t steps, size_t bytes, std::span<const uint64_t> numbers) {
  const size_t lines = std::bit_floor(bytes / kLine);
  const Mapping mapping(bytes, k2M);
  const auto link_at = [&mapping](size_t line) {
    return reinterpret_cast<void**>(mapping.data() + line * kLine);
  };
  const PerfEvent cycles(in_user_mode(PERF_COUNT_HW_CPU_CYCLES), {}, {.pages = 1});

  // All are linked before the counter starts, since until then no cache sees anything.
  size_t line = 0;
  std::vector<std::vector<void**>> groups;
  for (const uint64_t number : numbers) {
    for (void**& start : groups.emplace_back(number)) {
      start = link_at(line);
      for (uint64_t step = 0; step < steps / number; ++step) {
        void** link = link_at(line);
        line = next_line(line, lines);
        *link = static_cast<void*>(link_at(line));
      }
    }
  }
  cycles.enable();
  for (std::vector<void**>& places : groups) {
    const uint64_t turns = steps / places.size();
    const uint64_t before = cycles.count();
    for (uint64_t turn = 0; turn < turns; ++turn) {
      for (void**& place : places) {
        place = static_cast<void**>(*static_cast<void* volatile*>(place));
      }
    }
    std::printf("%.1f\n", static_cast<double>(cycles.count() - before) /
                              static_cast<double>(turns * places.size()));
  }
}

void count_misses_with_prefetch(uint64_t lines) {
  const size_t all_lines = std::bit_ceil(2 * lines);
  const Mapping mapping(all_lines * kLine, k2M);
  std::fill_n(mapping.data(), all_lines * kLine, 1);
  const PerfEvent misses(in_user_mode(PERF_COUNT_HW_CACHE_MISSES), {}, {.pages = 1});
  misses.enable();
  size_t line = 0;
  for (const bool prefetches : {false, true}) {
    const uint64_t before = misses.count();
    for (uint64_t turn = 0; turn < lines; ++turn) {
      const size_t next = next_line(line, all_lines);
      if (prefetches) {
        __builtin_prefetch(&mapping.data()[next * kLine]);
      }
      asm volatile("" : : "r"(mapping.data()[line * kLine]) : "memory");
      line = next;
    }
    std::printf("%lu\n", misses.count() - before);
  }
}

void add_independently(uint64_t turns) { repeat_additions<8>(turns); }

void run_straight_on(uint64_t turns) { repeat_additions<5000>(turns); }

void toss_coins(uint64_t turns) {
  for (uint64_t state = 1; turns > 0; --turns) {
    state = state * 6'364'136'223'846'793'005 + 1'442'695'040'888'963'407;
    if (static_cast<int64_t>(state) < 0) {
      asm volatile("nop");
    }
  }
}

}  // namespace softpmu::testing
