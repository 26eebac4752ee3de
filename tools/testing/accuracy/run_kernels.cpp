// SPDX-License-Identifier: GPL-2.0-only
// Prints each optimisation's name and half, and its cycles before and after.
#include <cstdio>
#include <string_view>

#include "accuracy/host_clock.h"
#include "accuracy/kernels.h"
#include "guest/support/perf_event.h"

namespace softpmu::testing {
namespace {

double by_the_clock(const Kernel& kernel) {
  std::vector<double> tries(41);
  std::ranges::generate(tries, [&kernel] { return cycles_in_a_second() * seconds_for(kernel); });
  return undisturbed(tries);
}

double by_the_counter(const Kernel& kernel) {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, 0);
  attr.exclude_kernel = 1;
  const PerfEvent cycles(attr, {}, {.pages = 1});
  cycles.enable();
  kernel();  // warms the caches and the predictor
  const uint64_t before = cycles.count();
  kernel();
  return static_cast<double>(cycles.count() - before);
}

void measure_all(std::string_view meter, std::string_view choice) {
  const auto measure = meter == "counter" ? by_the_counter : by_the_clock;
  for (const auto& group :
       {core_optimisations(), algorithm_optimisations(), memory_optimisations()}) {
    for (const auto& [name, held_out, prepare] : group) {
      if (const char* its_half = held_out ? "held-out" : "tuning";
          choice == its_half || choice == "both" || choice == name) {
        const Pair pair = prepare();
        const double before = measure(pair.before);
        std::printf("%s %s %.0f %.0f\n", name.c_str(), its_half, before, measure(pair.after));
      }
    }
  }
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    if (argc == 3) {
      softpmu::testing::measure_all(argv[1], argv[2]);
      return 0;
    }
    std::fputs("usage: kernels clock|counter tuning|held-out|both|NAME\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernels: %s\n", error.what());
  }
  return 1;
}
