// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "model/core/running_block.h"

namespace softpmu {

/// Counts instructions and branches for a PMU that wants nothing else. Translated code does that by
/// itself for as long as its credit lasts, so the bridge fixes the layout of InPlace.
class BlockCounter {
 public:
  struct InPlace {
    /// In instructions.
    int64_t credit = 0;
    /// The last to begin, or nullptr if none has since collect().
    const Block* block = nullptr;
    uint64_t pc = 0;
    /// How many blocks of those that began end in each kind of branch.
    ByBranchKind<uint64_t> endings{};
  };

  /// What a block takes from the credit. One that the core must see costs more than any credit.
  static int32_t cost_of(const Block& block) {
    return needs_core(block) ? std::numeric_limits<int32_t>::max() : block.count;
  }

  /// The block begins, and those that follow need no call until `instructions` have run.
  void begin(const Block& block, uint64_t pc, uint64_t instructions) {
    const uint64_t credit = needs_core(block) ? 0 : std::min(instructions, kMostCredit);
    granted_ = std::max<int64_t>(static_cast<int64_t>(credit), block.count);
    in_place_.credit = granted_ - block.count;
    in_place_.block = &block;
    in_place_.pc = pc;
    ++in_place_.endings[block.last.branch];
  }

  [[nodiscard]] bool has_counts() const { return in_place_.block != nullptr; }

  /// Ends the credit, and retires every block but the last, which it returns.
  RunningBlock collect(Tally& tally, Timing& timing) {
    const InPlace counted = std::exchange(in_place_, {});
    const Block& last = *counted.block;
    const auto instructions = static_cast<uint64_t>(granted_ - counted.credit - last.count);
    tally.add(Event::Instructions, instructions);
    for (size_t number = 1; number < kBranchKinds; ++number) {
      const auto kind = static_cast<BranchKind>(number);
      tally.add(branches_of(kind), counted.endings[kind] - (kind == last.last.branch ? 1 : 0));
    }
    timing.skip(instructions);
    timing.begin_untimed_block();
    return {.block = &last, .outline = last.outline(), .pc = counted.pc, .unretired = last.count};
  }

  [[nodiscard]] const InPlace& in_place() const { return in_place_; }

 private:
  static constexpr uint64_t kMostCredit = 1 << 30;

  /// It may change the privilege, or halt.
  static bool needs_core(const Block& block) {
    return block.alerts_pmu || block.last.branch >= BranchKind::Far;
  }

  InPlace in_place_;
  int64_t granted_ = 0;
};

}  // namespace softpmu
