// SPDX-License-Identifier: GPL-2.0-only
// Cycles on a machine that has no counter for them.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <vector>

namespace softpmu::testing {

inline double seconds_for(const std::invocable auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The present frequency, from a chain of multiplications: each takes three cycles on every Intel
/// core and every Zen. An interruption only slows a try, so the quickest is the true one.
inline double cycles_in_a_second() {
  constexpr int kTurns = 2000;
  constexpr double kCycles = 3.0 * 32 * kTurns;
  double least = 1;
  for (int attempt = 0; attempt < 5; ++attempt) {
    least = std::min(least, seconds_for([] {
                       long value = 1;
                       for (int turn = 0; turn < kTurns; ++turn) {
                         asm volatile(".rept 32; imul %0, %0; .endr" : "+r"(value));
                       }
                     }));
  }
  return kCycles / least;
}

/// Neighbours on a shared host only add time, but the very least may be a fluke of the clock.
inline double undisturbed(std::vector<double> tries) {
  std::ranges::sort(tries);
  return tries.at(tries.size() / 10);
}

}  // namespace softpmu::testing
