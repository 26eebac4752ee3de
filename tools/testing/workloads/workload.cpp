// SPDX-License-Identifier: GPL-2.0-only
// Programs with known answers, for perf to profile.
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "common/posix.h"
#include "workloads/benchmarks.h"
#include "workloads/bottlenecks.h"
#include "workloads/memory.h"
#include "workloads/sharing.h"

namespace softpmu::testing {
namespace {

constexpr const char* kUsage = R"(usage: workload chase PAGE_KIB STEPS KIB...
       workload count TURNS
       workload transpose SIDE ROUNDS
       workload walk TURNS
       workload descend TURNS ROUNDS (x86-64 only)
       workload avx512 (x86-64 only)
       workload share DISTANCE ROUNDS
       workload threads ROUNDS
       workload chase-on-node NODE STEPS KIB
       workload chases STEPS KIB WAYS...
       workload prefetch LINES
       workload add TURNS
       workload straight-line TURNS
       workload toss TURNS
       workload hash KIB KEYS
       workload sort ROUNDS THREADS
)";

void chase_through(size_t page_size, uint64_t steps, size_t bytes) {
  Mapping mapping(bytes, page_size);
  void* link = mapping.link_lines(bytes);
  // One lap outside chase(), so that the caches are in their steady state when it starts.
  for (size_t line = 0; line < bytes / 64; ++line) {
    link = *static_cast<void* volatile*>(link);
  }
  chase(link, steps);
}

void transpose(size_t side, size_t rounds) {
  std::vector<double> matrix(side * side);
  volatile double* cells = matrix.data();
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t row = 0; row < side; ++row) {
      for (size_t column = 0; column < row; ++column) {
        const double below = cells[row * side + column];
        cells[row * side + column] = cells[column * side + row];
        cells[column * side + row] = below;
      }
    }
  }
}

bool run(const std::string& name, const std::vector<uint64_t>& numbers) {
  if (name == "chase" && numbers.size() >= 3) {
    for (size_t index = 2; index < numbers.size(); ++index) {
      chase_through(numbers[0] * 1024, numbers[1], numbers[index] * 1024);
    }
  } else if (name == "count" && numbers.size() == 1) {
    count_down(numbers[0]);
  } else if (name == "transpose" && numbers.size() == 2) {
    transpose(numbers[0], numbers[1]);
  } else if (name == "walk" && numbers.size() == 1) {
    branch_walk(numbers[0]);
#ifdef __x86_64__
  } else if (name == "descend" && numbers.size() == 2) {
    for (uint64_t round = 0; round < numbers[1]; ++round) {
      descend_1(numbers[0]);
    }
  } else if (name == "avx512" && numbers.empty()) {
    asm volatile("vpxord %%zmm0, %%zmm0, %%zmm0" : : : "xmm0");
#endif
  } else if (name == "share" && numbers.size() == 2) {
    count_side_by_side(numbers[0], numbers[1]);
  } else if (name == "threads" && numbers.size() == 1) {
    start_threads(numbers[0]);
  } else if (name == "chase-on-node" && numbers.size() == 3) {
    const unsigned long nodes = 1UL << numbers[0];
    check(syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, 8 * sizeof nodes), "set_mempolicy");
    chase_through(k2M, numbers[1], numbers[2] * 1024);
  } else if (name == "chases" && numbers.size() >= 3) {
    time_chases(numbers[0], numbers[1] * 1024, std::span(numbers).subspan(2));
  } else if (name == "prefetch" && numbers.size() == 1) {
    count_misses_with_prefetch(numbers[0]);
  } else if (name == "add" && numbers.size() == 1) {
    add_independently(numbers[0]);
  } else if (name == "straight-line" && numbers.size() == 1) {
    run_straight_on(numbers[0]);
  } else if (name == "toss" && numbers.size() == 1) {
    toss_coins(numbers[0]);
  } else if (name == "hash" && numbers.size() == 2) {
    count_keys(numbers[0] * 1024, numbers[1]);
  } else if (name == "sort" && numbers.size() == 2) {
    sort_numbers(numbers[0], numbers[1]);
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    std::vector<uint64_t> numbers;
    for (int index = 2; index < argc; ++index) {
      numbers.push_back(std::stoull(argv[index]));
    }
    if (argc > 1 && softpmu::testing::run(argv[1], numbers)) {
      return 0;
    }
    std::fputs(softpmu::testing::kUsage, stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "workload: %s\n", error.what());
  }
  return 1;
}
