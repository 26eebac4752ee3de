// SPDX-License-Identifier: GPL-2.0-only
// Two threads, each with its own counter. Only with -DMENDED does each have its own cache line.
#include <sched.h>

#include <array>
#include <atomic>
#include <thread>

struct Counter {
#ifdef MENDED
  alignas(64)
#endif
      volatile long value = 0;
};

extern "C" [[gnu::noinline]] void count(Counter& counter) {
  for (int turn = 0; turn < 10'000'000; ++turn) {
    counter.value = counter.value + 1;
  }
}

/// The threads start together, each on a CPU of its own.
void run(int cpu, Counter& counter) {
  cpu_set_t cpus{};
  CPU_SET(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
  static std::atomic<int> ready;
  for (++ready; ready < 2;) {
  }
  count(counter);
}

int main() {
  alignas(64) static std::array<Counter, 2> counters;
  const std::jthread other([] { run(1, counters[1]); });
  run(0, counters[0]);
}
