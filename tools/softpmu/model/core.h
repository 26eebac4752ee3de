// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>

#include "model/block.h"
#include "model/branch_log.h"
#include "model/memory_system.h"
#include "model/predictor.h"
#include "model/tally.h"

namespace softpmu {

/// Everything about one op that retired.
struct RetiredOp {
  uint64_t pc = 0;
  Instruction instruction;
  /// Its first access, if it made any.
  std::optional<Access> access;
  bool loads = false;
  bool stores = false;
  unsigned bytes = 0;
  std::optional<Branch> branch;
  bool mispredicted = false;
};

/// A PMU, as its core sees it. The core calls it only for what it asked to hear.
class Monitor {
 public:
  virtual ~Monitor() = default;

  /// The alarm is due, or `next` is notable or changes privilege. The tally is complete up to
  /// `next`, and Core::in_user_mode() still describes what ran before it.
  virtual void catch_up(const Block& next) = 0;
  virtual void watched_op_retired(const RetiredOp& /*op*/) {}
  virtual void watched_op_aborted() {}
  virtual void watched_fetch_done(const Access& /*fetch*/) {}
};

/// An in-order core, which follows the guest's blocks and accesses and charges for them.
///
/// A block retires when the next one begins, since only then is its branch's outcome known.
/// The inline functions run for each block and access: they neither allocate nor lock, and reach
/// the Monitor only when an alarm or a watch fires.
class Core {
 public:
  Core(const Preset& preset, bool prefetch, Cache& l3, Monitor& monitor)
      : memory_(preset, prefetch, l3, tally_), latency_(preset.latency), monitor_(monitor) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  /// `block` must stay alive until it has retired.
  void begin_block(const Block& block, uint64_t pc, PageWalk auto walk) {
    retire_block(pc);
    if (tally_.ticks() >= alarm_ || block.user != user_ || block.notable) [[unlikely]] {
      monitor_.catch_up(block);
      user_ = block.user;
    }
    block_ = &block;
    pc_ = pc;
    if (tally_.ops() + block.count > watched_op_) [[unlikely]] {
      watch_in_block();
    }

    fetch(pc, walk);
    for (uint64_t line = pc / kLineSize + 1; line <= (pc + block.size - 1) / kLineSize; ++line) {
      fetch(line * kLineSize, walk);
    }
  }

  void access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const Access access = memory_.data(addr, size, store, walk);
    if (site == watched_site_) [[unlikely]] {
      note_access(op_, access, size, store);
    }
  }

  /// An access of a string instruction, which is an op of its own.
  void repeated_access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const Access access = memory_.data(addr, size, store, walk);
    tally_.add(Event::RepeatedOps);
    tally_.spend_ticks(kTicksPerOp);
    if (tally_.ticks() >= alarm_ || watched_op_ < tally_.ops() || site == watched_site_)
        [[unlikely]] {
      attend_to_repeat(site, access, size, store);
    }
  }

  /// The running block, if there is one, ran to its end.
  void retire_block(uint64_t next_pc) {
    if (block_ == nullptr) [[unlikely]] {
      return;
    }
    retire_instructions(block_->count);
    const bool mispredicted =
        block_->last.branch != BranchKind::None && retire_branch(branch_to(next_pc));
    if (watched_site_ != Site::None) [[unlikely]] {
      report_watched_op(next_pc, mispredicted);
    }
    block_ = nullptr;
  }

  /// The running block stopped short: the instruction at `pc` did not complete.
  void unwind(uint64_t pc);
  /// An exception or interrupt, taken when `pc` was next to run.
  void take_exception(uint64_t pc);
  /// Retires the running block without its branch, because the Block is about to be freed.
  void release_block();
  void flush_tlbs(uint64_t first, uint64_t last);

  /// Each of these replaces the last request of its kind; kNever cancels it.
  void set_alarm(uint64_t tick) { alarm_ = tick; }
  /// Ops and fetches are numbered from 0. One that is already past stands for the next.
  void watch_op(uint64_t number);
  void watch_fetch(uint64_t number) { watched_fetch_ = number; }

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const MemorySystem& memory() const { return memory_; }
  [[nodiscard]] bool in_user_mode() const { return user_; }
  BranchLog& branch_log() { return branch_log_; }
  [[nodiscard]] bool is_running(uint64_t pc) const {
    return block_ != nullptr && pc - pc_ < block_->size;
  }
  /// The address of the running block's last instruction, or 0.
  [[nodiscard]] uint64_t last_instruction() const {
    return block_ != nullptr ? pc_ + block_->last.offset : 0;
  }

 private:
  void retire_instructions(uint64_t count) {
    tally_.add(Event::Instructions, count);
    tally_.spend_ticks(count * kTicksPerOp);
  }

  [[nodiscard]] Branch branch_to(uint64_t next_pc) const {
    return {.kind = block_->last.branch,
            .source = pc_ + block_->last.offset,
            .fall_through = pc_ + block_->size,
            .target = next_pc};
  }

  /// Says whether the branch was mispredicted.
  bool retire_branch(const Branch& branch) {
    tally_.add(Event::Branches);
    tally_.add(Event::TakenBranches, branch.taken() ? 1 : 0);
    tally_.add(Event::Returns, branch.kind == BranchKind::Return ? 1 : 0);
    if (branch.kind >= BranchKind::Far) [[unlikely]] {
      tally_.stall(latency_.privilege_change);
    }
    const uint64_t wrong = predictor_.mispredicts(branch) ? 1 : 0;
    branch_log_.offer(branch, wrong != 0);
    tally_.add(Event::Mispredicts, wrong);
    tally_.stall_front_end(wrong * latency_.mispredict);
    return wrong != 0;
  }

  void fetch(uint64_t addr, PageWalk auto walk) {
    const bool watched = tally_[Event::Fetches] >= watched_fetch_;
    tally_.add(Event::Fetches);
    // Fetching the last line again would hit, and change nothing.
    if (addr / kLineSize == last_fetched_line_ && !watched) {
      return;
    }
    last_fetched_line_ = addr / kLineSize;
    const Access access = memory_.code(addr, walk);
    if (watched) [[unlikely]] {
      report_watched_fetch(access);
    }
  }

  void watch_in_block();
  static void note_access(RetiredOp& op, Access access, unsigned size, bool store);
  void attend_to_repeat(Site site, Access access, unsigned size, bool store);
  void report_watched_op(uint64_t next_pc, bool mispredicted);
  void report_watched_fetch(Access access);
  void report(const RetiredOp& op);

  const Block* block_ = nullptr;
  uint64_t pc_ = 0;
  uint64_t last_fetched_line_ = kNever;
  bool user_ = false;

  uint64_t alarm_ = kNever;
  uint64_t watched_op_ = kNever;
  uint64_t watched_fetch_ = kNever;
  /// The watched op, while it is in the running block.
  Site watched_site_ = Site::None;
  RetiredOp op_;
  bool watched_op_unwound_ = false;

  Tally tally_;
  BranchLog branch_log_{tally_};
  MemorySystem memory_;
  Latencies latency_;
  Monitor& monitor_;
  BranchPredictor predictor_;
};

}  // namespace softpmu
