// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/events/level.h"

namespace softpmu {

enum class PageSize : uint8_t { k4K, k2M, k1G };

/// Where the translation of a virtual address came from.
enum class Translation : uint8_t { L1Tlb, L2Tlb, Walk, Failed };

/// What became of one data access or instruction fetch.
struct Access {
  uint64_t addr = 0;
  uint64_t phys_addr = 0;
  Level level = Level::L1;
  Translation translation = Translation::Failed;
  PageSize page_size = PageSize::k4K;
  /// What the translation added to its latency.
  uint16_t translation_cycles = 0;
  /// For a load whose line an earlier store was still fetching, the cycles that were left.
  uint16_t joined_miss = 0;
};

}  // namespace softpmu
