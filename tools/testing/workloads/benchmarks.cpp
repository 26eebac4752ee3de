// SPDX-License-Identifier: GPL-2.0-only
#include "workloads/benchmarks.h"

#include <algorithm>
#include <array>
#include <random>
#include <thread>
#include <vector>

namespace softpmu::testing {

void count_keys(size_t bytes, uint64_t keys) {
  std::vector<uint64_t> table(std::max<size_t>(bytes / sizeof(uint64_t), 1));
  volatile uint64_t* counts = table.data();
  std::mt19937 random(1);
  for (uint64_t key = 0; key < keys; ++key) {
    const size_t bucket = random() * table.size() >> 32;
    counts[bucket] = counts[bucket] + 1;
  }
}

void sort_numbers(uint64_t rounds, uint64_t threads) {
  const auto sort = [rounds] {
    std::mt19937 random(1);
    std::array<uint32_t, 4096> numbers{};
    for (uint64_t round = 0; round < rounds; ++round) {
      std::ranges::generate(numbers, std::ref(random));
      std::ranges::sort(numbers);
      asm volatile("" : : "r"(numbers.data()) : "memory");
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) {
    others.emplace_back(sort);
  }
  sort();
}

}  // namespace softpmu::testing
