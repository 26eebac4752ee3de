// SPDX-License-Identifier: GPL-2.0-only
// Loops that each press on one part of a pipeline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace softpmu::testing {

/// For each number of chases, follows that many at once, and prints the cycles for one link.
void time_chases(uint64_t steps, size_t bytes, std::span<const uint64_t> numbers);

/// Prints the cache misses in reading new lines: first plainly, and then each after a prefetch.
void count_misses_with_prefetch(uint64_t lines);

void add_independently(uint64_t turns);
/// Each turn runs far more code than an L1 holds.
void run_straight_on(uint64_t turns);
/// Each turn has a branch that goes at random.
void toss_coins(uint64_t turns);

}  // namespace softpmu::testing
