// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "model/core/tagged_tables.h"
#include "model/isa/branch.h"

namespace softpmu {

/// TAGE for conditions and for indirect targets, and a return stack. The targets of direct branches
/// are always known. A branch that has only ever gone one way stays out of the tagged tables, and
/// one that was never taken stays out of the history.
class BranchPredictor {
 public:
  static constexpr size_t kReturnStackDepth = 32;

  /// Learns from the branch, and says whether its prediction was wrong.
  bool mispredicts(const Branch& branch) {
    bool wrong = false;
    switch (branch.kind) {
      case BranchKind::Conditional:
        return wrong_direction(branch.source, branch.target, branch.taken());
      case BranchKind::IndirectJump:
        wrong = wrong_target(branch);
        break;
      case BranchKind::IndirectCall:
        wrong = wrong_target(branch);
        [[fallthrough]];
      case BranchKind::Call:
        returns_[++return_top_ % kReturnStackDepth] = branch.fall_through;
        break;
      case BranchKind::Return:
        wrong = returns_[return_top_-- % kReturnStackDepth] != branch.target;
        break;
      default:
        break;
    }
    history_.add(branch.source, branch.target);
    return wrong;
  }

  /// Lets the host fetch what a condition will need, while the model does something else.
  void prepare(uint64_t source) const {
    __builtin_prefetch(&biases_[place_of(source, biases_.size())]);
  }

  /// As mispredicts(), for a condition.
  bool wrong_direction(uint64_t source, uint64_t target, bool taken) {
    Bias& bias = biases_[place_of(source, biases_.size())];
    if (!taken && bias == Bias::NeverTaken) {
      return false;
    }
    const bool wrong =
        (!taken || bias != Bias::AlwaysTaken) && learn_direction(bias, source, taken);
    history_.add(source, target);
    return wrong;
  }

 private:
  /// The last four are a counter, for a branch that goes both ways.
  enum class Bias : uint8_t { NeverTaken, AlwaysTaken, Seldom, Sometimes, Often, Mostly };

  struct LastTarget {
    uint32_t target = 0;
    bool varies = false;
  };

  static size_t place_of(uint64_t source, size_t places) {
    return (source ^ source >> 14) % places;
  }

  [[gnu::noinline, gnu::flatten]] bool learn_direction(Bias& bias, uint64_t source, bool taken) {
    if (bias <= Bias::AlwaysTaken) {
      bias = taken ? Bias::AlwaysTaken : Bias::Often;
      return true;
    }
    const bool predicted =
        directions_.predict_and_learn(source, history_, bias >= Bias::Often, taken);
    if (bias != (taken ? Bias::Mostly : Bias::Seldom)) {
      bias = static_cast<Bias>(static_cast<int>(bias) + (taken ? 1 : -1));
    }
    return predicted != taken;
  }

  [[gnu::noinline, gnu::flatten]] bool wrong_target(const Branch& branch) {
    const auto target = static_cast<uint32_t>(branch.target);
    LastTarget& last = last_targets_[place_of(branch.source, last_targets_.size())];
    uint32_t predicted = std::exchange(last.target, target);
    last.varies |= predicted != target && predicted != 0;
    if (last.varies) {
      predicted = targets_.predict_and_learn(branch.source, history_, predicted, target);
    }
    return predicted != target;
  }

  PathHistory history_;
  size_t return_top_ = 0;
  std::array<uint64_t, kReturnStackDepth> returns_{};
  std::array<Bias, 65536> biases_{};
  std::array<LastTarget, 4096> last_targets_{};
  TaggedTables<bool, 12, 2, 6, 16, 48, 150> directions_;
  TaggedTables<uint32_t, 10, 2, 6, 16, 48> targets_;
};

}  // namespace softpmu
