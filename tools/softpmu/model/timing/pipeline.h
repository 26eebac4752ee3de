// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

namespace softpmu {

/// How much a core does at once, and how long its operations take.
struct Pipeline {
  static constexpr uint32_t kLargestWindow = 1024;
  static constexpr uint32_t kMostMisses = 128;

  /// Only the model's clock turns cycles into time.
  uint32_t mhz;
  /// Ops dispatched, and retired, in a cycle.
  uint32_t width;
  /// Instructions between dispatch and retirement.
  uint32_t window;
  /// Those of them that can be waiting for their inputs.
  uint32_t scheduler;
  /// Lines that can be on their way from beyond the L2.
  uint32_t misses;

  // How many of each can start in a cycle.
  uint32_t integer_units;
  uint32_t multipliers;
  uint32_t vector_units;
  /// Of additions, and of multiplications.
  uint32_t float_units;
  uint32_t load_units;
  uint32_t store_units;

  // Latencies in cycles. A division's is for 64 bits.
  uint32_t bit_count;
  uint32_t multiply;
  uint32_t divide;
  uint32_t vector;
  uint32_t float_add;
  uint32_t float_multiply;
  uint32_t float_fused;
  uint32_t float_divide;
  uint32_t square_root;
  uint32_t atomic;
  /// From a store's data to a load of it. Some cores are quicker if both move a whole general
  /// register, and the address has no index or is the newest store's.
  uint32_t forward;
  uint32_t simple_forward;

  // Bandwidth, as the cycles from one line to the next.
  uint32_t l2_line;
  uint32_t l3_line;
  uint32_t dram_line;
};

}  // namespace softpmu
