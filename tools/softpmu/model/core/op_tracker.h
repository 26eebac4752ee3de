// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>

#include "model/core/monitor.h"
#include "model/core/requests.h"
#include "model/core/running_block.h"

namespace softpmu {

/// Follows the one op that a sampling unit wants, gathers what it does, and reports it to the
/// Monitor when it retires. The core tells it of each block and access that might concern it.
///
/// A watched op is known before its block runs, and is reported at the block's end. An op that
/// reaches a step limit is reported before the next instruction runs, while its registers are
/// still there to read. For that, the rest of its block retires one instruction at a time.
class OpTracker {
 public:
  enum class Mode : uint8_t { Idle, Watching, Stepping };

  OpTracker(RunningBlock& running, Requests& requests, Tally& tally, Timing& timing,
            Monitor& monitor)
      : running_(running), requests_(requests), tally_(tally), timing_(timing), monitor_(monitor) {}

  void track(const OpRequest& request);

  /// These two are references because translated code reads them in place.
  [[nodiscard]] const Mode& mode() const { return mode_; }
  /// While the total of loads, or of stores, is below this, one that hits is of no interest.
  [[nodiscard]] const uint64_t& ignores_hits_below(bool store) const {
    return ignores_hits_below_[store ? 1 : 0];
  }

  /// Decides whether the running block holds an op to follow.
  void look_at_block();

  void after_access(Site site, const Access& access, unsigned size, bool store) {
    if (mode_ != Mode::Idle || access_reached_limit() || block_may_reach_limit()) {
      look_at_access(site, access, size, store);
    }
  }
  /// An access of a string instruction is an op of its own, and so is reported at once.
  void after_repeated_access(Site site, const Access& access, unsigned size, bool store);
  /// Another instruction of the same block follows.
  void after_instruction();
  /// Only for a tracker that is not idle. `was_stepped` if only the last instruction was left.
  void after_block(uint64_t next_pc, bool mispredicted, bool was_stepped);
  /// The block stopped at the instruction with this offset, which did not complete.
  void after_unwinding(uint64_t offset);
  void after_exception();
  /// Forgets the op that it was following, but not the request.
  void drop_op() { set_mode(Mode::Idle); }

 private:
  [[nodiscard]] bool block_may_reach_limit() const {
    const StepLimits& limits = requests_.limits();
    return running_.block != nullptr &&
           (tally_.ops() + running_.unretired >= limits.ops ||
            timing_.latest_end(running_.block->summary) >= limits.ticks);
  }
  [[nodiscard]] bool access_reached_limit() const {
    const StepLimits& limits = requests_.limits();
    return tally_[Event::Loads] >= limits.loads || tally_[Event::Stores] >= limits.stores ||
           tally_[Event::UnusualAccesses] >= limits.unusual_accesses;
  }

  void set_mode(Mode mode);
  [[nodiscard]] RetiredOp op_at(size_t index) const;
  void follow(size_t index);
  void look_at_access(Site site, const Access& access, unsigned size, bool store);
  /// Retires the instructions before the one at `site`, and follows that one.
  void start_stepping_at(Site site);
  void note_access(RetiredOp& op, const Access& access, unsigned size, bool store) const;
  void report_watched(const RetiredOp& op);
  void report_followed();

  Mode mode_ = Mode::Idle;
  /// The watched op did not complete. If an exception comes before it runs again, it was aborted.
  bool watched_op_unwound_ = false;
  /// For loads and for stores.
  std::array<uint64_t, 2> ignores_hits_below_{kNever, kNever};

  RunningBlock& running_;
  Requests& requests_;
  Tally& tally_;
  Timing& timing_;
  Monitor& monitor_;
  RetiredOp op_;
  Site site_{};
};

}  // namespace softpmu
