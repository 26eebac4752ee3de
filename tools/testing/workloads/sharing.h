// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>

namespace softpmu::testing {

/// Two threads, on CPUs 0 and 1, each add to a counter of their own. The counters are `distance`
/// bytes apart, from the start of a line whose address is printed. It goes on until the threads
/// have really run together for so many rounds, which a busy host may delay.
void count_side_by_side(size_t distance, uint64_t rounds);

/// Starts and joins four idle threads in each round, which keeps the kernel's locks busy.
void start_threads(uint64_t rounds);

}  // namespace softpmu::testing
