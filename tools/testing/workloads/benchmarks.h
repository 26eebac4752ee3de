// SPDX-License-Identifier: GPL-2.0-only
// Two of the benchmark's programs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace softpmu::testing {

/// Bound by memory: counts random keys in a hash table of this size.
void count_keys(size_t bytes, uint64_t keys);
/// Bound by branches: each thread sorts its own random numbers, few enough to stay in the L1D.
void sort_numbers(uint64_t rounds, uint64_t threads);

}  // namespace softpmu::testing
