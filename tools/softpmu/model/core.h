// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "model/block.h"
#include "model/branch_log.h"
#include "model/memory_system.h"
#include "model/monitor.h"
#include "model/predictor.h"
#include "model/tally.h"

namespace softpmu {

/// The totals from which a PMU wants to see each op retire: any that might bring one of them up
/// to its limit.
struct StepLimits {
  uint64_t ticks = kNever;
  uint64_t loads = kNever;
  uint64_t stores = kNever;
  uint64_t unusual_accesses = kNever;
};

/// What translated code needs in order to call a Core less often.
struct CoreInterior {
  const Shortcuts* shortcuts;
  /// For loads and for stores: the total, and how high it may go without a call.
  std::array<const uint64_t*, 2> counts;
  std::array<const uint64_t*, 2> limits;
  /// Core::step() does something only while this byte has this value.
  const void* mode;
  uint8_t stepping_mode;
};

/// An in-order core, which follows the guest's blocks and accesses and charges for them.
///
/// A block retires when the next one begins, since only then is its branch's outcome known.
/// The inline functions run for each block and access: they neither allocate nor lock, and reach
/// the Monitor only when an alarm, a watch or a limit fires.
class Core {
 public:
  Core(const Preset& preset, bool prefetch, Fabric& fabric, unsigned cpu, Monitor& monitor)
      : latency_(preset.latency),
        monitor_(monitor),
        memory_(preset, prefetch, fabric, cpu, tally_) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  static uint64_t lines_in(const Block& block, uint64_t pc) {
    return (pc % kLineSize + block.size - 1) / kLineSize + 1;
  }

  /// `block` must stay alive until it has retired.
  [[gnu::noinline]] void begin_block(const Block& block, uint64_t pc, PageWalk auto walk) {
    retire_block(pc);
    enter_block(block, pc, walk);
  }

  /// As begin_block(), for one of `kLines` lines that is not notable. It reads nothing from the
  /// Block, and leaves all but the commonest case to tail calls, so that it saves few registers.
  template <unsigned kLines>
  void begin_short_block(uint64_t pc, const Block& block, Outline outline, PageWalk auto walk) {
    if (block_ == nullptr || attention_ != Attention::None) [[unlikely]] {
      begin_block(block, pc, walk);
    } else if (outline_.branch != BranchKind::Conditional) {
      begin_after_other_branch<kLines>(pc, block, outline, walk);
    } else if (branch_log_.wants_conditions()) {
      begin_after_logged_condition<kLines>(pc, block, outline, walk);
    } else {
      retire_condition<false>(pc);
      enter_short_block<kLines>(pc, block, outline, walk);
    }
  }

  /// Translated code makes the accesses that have shortcuts, so few of those come here.
  void access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    if (!is_plain(store) || !memory_.data_by_shortcut(addr, size, store)) {
      access_unusually(site, addr, size, store, walk);
    }
  }

  void locked_access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    if (!store) {
      tally_.add(Event::LockedLoads);
      tally_.add(Event::UnusualAccesses);
    }
    access_unusually(site, addr, size, store, walk);
  }

  /// An access of a string instruction, which is an op of its own.
  void repeated_access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    tally_.add(Event::RepeatedOps);
    tally_.spend_ticks(kTicksPerOp);
    if (tally_.ticks() >= quiet_until_ || !is_plain(store) ||
        !memory_.data_by_shortcut(addr, size, store)) [[unlikely]] {
      repeat_in_detail(site, addr, size, store, walk);
    }
  }

  /// An instruction of the running block is over, and another follows.
  void step();

  /// The running block, if there is one, ran to its end.
  void retire_block(uint64_t next_pc) {
    if (block_ == nullptr) [[unlikely]] {
      return;
    }
    retire_instructions(unretired_);
    if (outline_.branch >= BranchKind::Far) [[unlikely]] {
      tally_.stall(latency_.privilege_change);
      monitor_.far_branch_retired(branch_to(next_pc));
    }
    const bool mispredicted = retire_last_branch(next_pc);
    if (attention_ != Attention::None) [[unlikely]] {
      report_at_block_end(next_pc, mispredicted);
    }
    block_ = nullptr;
  }

  /// The running block stopped short: the instruction at `pc` did not complete.
  void unwind(uint64_t pc);
  /// An exception or interrupt, taken when `pc` was next to run.
  void take_exception(uint64_t pc);
  /// Retires the running block without its branch, because the Block is about to be freed.
  void release_block();
  void flush_tlbs(uint64_t first, uint64_t last) { memory_.flush_tlbs(first, last); }

  /// Each of these replaces the last request of its kind; kNever cancels it.
  void set_alarm(uint64_t tick);
  /// Ops and fetches are numbered from 0. One that is already past stands for the next.
  void watch_op(uint64_t number);
  void watch_fetch(uint64_t number);
  /// A PMU may watch ops or set limits, but not both.
  void set_step_limits(const StepLimits& limits);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] CoreInterior interior() const;
  MemorySystem& memory() { return memory_; }
  [[nodiscard]] bool in_user_mode() const { return user_; }
  BranchLog& branch_log() { return branch_log_; }
  /// The address of the running block; in Monitor::catch_up(), of the next.
  [[nodiscard]] uint64_t block_pc() const { return pc_; }
  [[nodiscard]] bool is_running(uint64_t pc) const {
    return block_ != nullptr && pc - pc_ < block_->size;
  }
  /// The address of the running block's last instruction, or 0.
  [[nodiscard]] uint64_t last_instruction() const {
    return block_ != nullptr ? pc_ + block_->last.offset : 0;
  }

 private:
  /// Why `op_` is being filled in.
  enum class Attention : uint8_t { None, Watching, Stepping };

  void retire_instructions(uint64_t count) {
    tally_.add(Event::Instructions, count);
    tally_.spend_ticks(count * kTicksPerOp);
  }

  [[nodiscard]] Branch branch_to(uint64_t next_pc) const {
    return {.kind = outline_.branch,
            .source = pc_ + outline_.last_offset,
            .fall_through = pc_ + outline_.size,
            .target = next_pc};
  }

  /// Retires the running block, which ends in a condition. What the guest's predictor finds hard
  /// the host's does too, so nothing here branches on the outcome.
  template <bool kLogged>
  void retire_condition(uint64_t next_pc) {
    const uint64_t source = pc_ + outline_.last_offset;
    uint64_t taken = next_pc != pc_ + outline_.size ? 1 : 0;
    asm("" : "+r"(taken));  // or the compiler would branch after all
    const uint64_t wrong = predictor_.wrong_direction(source, taken);
    retire_instructions(unretired_);
    tally_.add(Event::ConditionalBranches);
    tally_.add(Event::TakenBranches, taken);
    if constexpr (kLogged) {
      branch_log_.offer_condition(source, next_pc, taken, wrong);
    }
    tally_.add(Event::Mispredicts, wrong);
    tally_.stall_front_end(wrong * latency_.mispredict);
  }

  template <unsigned kLines>
  [[gnu::noinline, gnu::flatten]] void begin_after_logged_condition(uint64_t pc, const Block& block,
                                                                    Outline outline,
                                                                    PageWalk auto walk) {
    retire_condition<true>(pc);
    enter_short_block<kLines>(pc, block, outline, walk);
  }

  template <unsigned kLines>
  [[gnu::noinline, gnu::flatten]] void begin_after_other_branch(uint64_t pc, const Block& block,
                                                                Outline outline,
                                                                PageWalk auto walk) {
    if (outline_.branch >= BranchKind::Far) [[unlikely]] {
      begin_block(block, pc, walk);
      return;
    }
    retire_instructions(unretired_);
    retire_last_branch(pc);
    enter_short_block<kLines>(pc, block, outline, walk);
  }

  template <unsigned kLines>
  void enter_short_block(uint64_t pc, const Block& block, Outline outline, PageWalk auto walk) {
    if (!is_quiet(outline)) [[unlikely]] {
      enter_block(block, pc, walk);
      return;
    }
    set_block(block, outline, pc);
    predictor_.prepare(pc + outline.last_offset);
    const uint64_t fetches = tally_[Event::Fetches];
    for (unsigned line = 0; line < kLines; ++line) {
      if (!memory_.code_by_shortcut(pc + line * kLineSize, fetches + line + 1)) [[unlikely]] {
        fetch_block(walk);
        return;
      }
    }
    tally_.add(Event::Fetches, kLines);
  }

  /// These two say whether the branch was mispredicted.
  bool retire_last_branch(uint64_t next_pc) {
    return outline_.branch != BranchKind::None && retire_branch(branch_to(next_pc));
  }

  bool retire_branch(const Branch& branch) {
    tally_.add(branches_of(branch.kind));
    tally_.add(Event::TakenBranches, branch.taken() ? 1 : 0);
    const uint64_t wrong = predictor_.mispredicts(branch) ? 1 : 0;
    branch_log_.offer(branch, wrong != 0);
    tally_.add(Event::Mispredicts, wrong);
    tally_.stall_front_end(wrong * latency_.mispredict);
    return wrong != 0;
  }

  [[nodiscard]] bool is_quiet(Outline next) const {
    return tally_.ticks() + next.count * kTicksPerOp < quiet_until_ && next.user == user_;
  }

  void set_block(const Block& block, Outline outline, uint64_t pc) {
    block_ = &block;
    outline_ = outline;
    pc_ = pc;
    unretired_ = outline.count;
  }

  [[gnu::noinline]] void enter_block(const Block& block, uint64_t pc, PageWalk auto walk) {
    const bool quiet = is_quiet(block.outline()) && !block.notable;
    if (tally_.ticks() >= alarm_ || block.user != user_ || block.notable) {
      block_ = nullptr;
      pc_ = pc;
      monitor_.catch_up(block);
      user_ = block.user;
    }
    set_block(block, block.outline(), pc);
    fetch_block(walk);
    if (!quiet) {
      attend_to_block();
      update_quiet_until();
    }
  }

  [[gnu::noinline]] void fetch_block(PageWalk auto walk) {
    const uint64_t last_line = (pc_ + outline_.size - 1) / kLineSize;
    for (uint64_t line = pc_ / kLineSize; line <= last_line; ++line) {
      const uint64_t addr = std::max(pc_, line * kLineSize);
      const bool watched = tally_[Event::Fetches] >= watched_fetch_;
      tally_.add(Event::Fetches);
      if (watched) {
        watched_fetch_ = kNever;
        monitor_.watched_fetch_done(memory_.code(addr, walk));
      } else if (!memory_.code_by_shortcut(addr, tally_[Event::Fetches])) {
        memory_.code(addr, walk);
        attend_to_block();  // the stall may have brought a limit within reach
      }
    }
  }

  void access_unusually(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const Access access = memory_.data(addr, size, store, walk);
    if (attention_ != Attention::None || access_reached_limit() || block_may_reach_limit()) {
      attend_to_access(site, access, size, store);
    }
  }

  [[gnu::noinline]] void repeat_in_detail(Site site, uint64_t addr, unsigned size, bool store,
                                          PageWalk auto walk) {
    attend_to_repeat(site, memory_.data(addr, size, store, walk), size, store);
  }

  /// Nobody wants to hear of the next access, unless it misses.
  [[nodiscard]] bool is_plain(bool store) const {
    return tally_[store ? Event::Stores : Event::Loads] < plain_until_[store ? 1 : 0];
  }
  [[nodiscard]] bool block_may_reach_limit() const {
    return tally_.ticks() + unretired_ * kTicksPerOp >= limits_.ticks;
  }
  [[nodiscard]] bool access_reached_limit() const {
    return tally_[Event::Loads] >= limits_.loads || tally_[Event::Stores] >= limits_.stores ||
           tally_[Event::UnusualAccesses] >= limits_.unusual_accesses;
  }

  void attend_to_block();
  void attend_to_access(Site site, const Access& access, unsigned size, bool store);
  void attend_to_repeat(Site site, const Access& access, unsigned size, bool store);
  void set_attention(Attention attention);
  void update_plain_until();
  void update_quiet_until();
  void begin_op(size_t index);
  [[nodiscard]] size_t instructions_before(uint64_t offset) const;
  void note_access(RetiredOp& op, const Access& access, unsigned size, bool store) const;
  void report_at_block_end(uint64_t next_pc, bool mispredicted);
  void report_watched(const RetiredOp& op);

  const Block* block_ = nullptr;
  Outline outline_;
  uint64_t pc_ = 0;
  /// How many of the running block's instructions are not in the tally.
  uint64_t unretired_ = 0;
  /// Before this tick no alarm is due, and no watched op or fetch, or limit on ticks, is reached.
  uint64_t quiet_until_ = kNever;
  bool user_ = false;
  Attention attention_ = Attention::None;
  bool watched_op_unwound_ = false;
  uint64_t alarm_ = kNever;
  uint64_t watched_op_ = kNever;
  uint64_t watched_fetch_ = kNever;
  StepLimits limits_;
  /// For loads and for stores.
  std::array<uint64_t, 2> plain_until_{kNever, kNever};

  Tally tally_;
  Latencies latency_;
  Monitor& monitor_;
  BranchLog branch_log_{tally_};
  RetiredOp op_;
  MemorySystem memory_;
  BranchPredictor predictor_;
};

}  // namespace softpmu
