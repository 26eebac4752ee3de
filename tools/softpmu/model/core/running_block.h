// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/isa/block.h"
#include "model/timing/timing.h"

namespace softpmu {

/// The block that a core has begun and not yet retired.
struct RunningBlock {
  /// nullptr between blocks, and while the core is not following the guest.
  const Block* block = nullptr;
  /// A copy of the block's, so that the common case need not read the Block.
  Outline outline;
  uint64_t pc = 0;
  /// How many of its instructions are not in the tally. They are its last.
  uint64_t unretired = 0;

  [[nodiscard]] Branch branch_to(uint64_t next_pc) const {
    return {.kind = outline.branch,
            .source = pc + outline.last_offset,
            .fall_through = pc + outline.size,
            .target = next_pc};
  }

  [[nodiscard]] size_t instructions_before(uint64_t offset) const {
    return std::ranges::count_if(
        block->instructions, [offset](const Instruction& each) { return each.offset < offset; });
  }

  [[nodiscard]] size_t retired() const { return outline.count - unretired; }

  /// Retires the next instructions.
  void retire(uint64_t count, Tally& tally, Timing& timing) {
    unretired -= count;
    tally.add(Event::Instructions, count);
    timing.run_to(block->summary, retired());
  }

  void retire_rest(Tally& tally, Timing& timing) {
    tally.add(Event::Instructions, std::exchange(unretired, 0));
    timing.run_rest(block->summary, outline.count);
  }
};

}  // namespace softpmu
