// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "model/core/access_collector.h"
#include "model/core/block_counter.h"
#include "model/core/branch_log.h"
#include "model/core/bulk_lines.h"
#include "model/core/core_design.h"
#include "model/core/op_tracker.h"
#include "model/core/predictor.h"
#include "model/memory/memory_system.h"

namespace softpmu {

/// Where translated code finds what it needs in order to call a Core less often.
struct CoreInterior {
  const Shortcuts* shortcuts;
  /// For loads and for stores: the total, and how high it may go without a call.
  std::array<const uint64_t*, 2> counts;
  std::array<const uint64_t*, 2> limits;
  const Timing::Addresses* addresses;
  /// Core::step() does something only while this byte has this value.
  const void* mode;
  uint8_t stepping_mode;
  const BlockCounter::InPlace* counted;
};

/// Follows the guest's blocks and accesses, and takes each to the parts of the processor that it
/// concerns: the memory system, the branch predictor and log, and the op tracker. What happens
/// goes into the Tally, and Timing says what it costs.
///
/// A block retires when the next one begins, since only then is its branch's outcome known.
/// The inline functions run for each block and access: they take no lock, and reach
/// the Monitor only when one of its requests comes due.
class Core {
 public:
  Core(const CoreDesign& design, Fabric& fabric, unsigned cpu, Monitor& monitor);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  static uint64_t lines_in(const Block& block, uint64_t pc) {
    return (pc % kLineSize + block.size - 1) / kLineSize + 1;
  }

  // What the emulator reports.

  /// `block` must stay alive until it has retired.
  [[gnu::noinline]] void begin_block(const Block& block, uint64_t pc, PageWalk auto walk) {
    retire_block(pc);
    enter_block(block, pc, walk);
  }

  /// As begin_block() but faster, for a block of `kLines` cache lines that does not alert the PMU.
  /// Each case is a tail call, so that the host saves only the registers that it needs.
  template <unsigned kLines>
  void begin_short_block(uint64_t pc, const Block& block, Outline outline, PageWalk auto walk) {
    if (running_.block == nullptr || tracker_.mode() != OpTracker::Mode::Idle) [[unlikely]] {
      begin_block(block, pc, walk);
    } else if (running_.outline.branch != BranchKind::Conditional) {
      begin_after_other_branch<kLines>(pc, block, outline, walk);
    } else if (branch_log_.wants_conditions()) {
      begin_after_condition<kLines, true>(pc, block, outline, walk);
    } else {
      begin_after_condition<kLines, false>(pc, block, outline, walk);
    }
  }

  /// In place of those two, for a block that has no Summary and reports no accesses. Translated
  /// code may then count the next blocks by itself.
  void begin_counted_block(const Block& block, uint64_t pc);
  /// Takes over what it has counted. Call it before the PMU acts, or a block ends early.
  void collect_counts() {
    if (counter_.has_counts()) {
      running_ = counter_.collect(tally_, timing_);
    }
  }

  /// Translated code makes the accesses that have shortcuts, so few of those come here.
  void access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    ++access_calls_;
    begin_access(site, addr, store);
    if (!access_by_shortcut(addr, size, store)) {
      access_in_full(site, addr, size, store, walk);
    }
  }

  void locked_access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    if (!store) {
      tally_.add(Event::LockedLoads);
      tally_.add(Event::UnusualAccesses);
    }
    begin_access(site, addr, store);
    access_in_full(site, addr, size, store, walk);
  }

  /// An access of a string instruction, which is an op of its own.
  void repeated_access(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    if (running_.block != nullptr) {
      timing_.run_to(running_.block->summary,
                     std::min<size_t>(static_cast<size_t>(site), running_.outline.count));
    }
    tally_.add(Event::RepeatedOps);
    begin_access(site, addr, store);
    const uint64_t soon = tally_.ticks() + kTicksPerCycle;
    if (soon < std::min(requests_.alarm(), requests_.limits().ticks) &&
        tally_.ops() <= requests_.quiet_ops() && access_by_shortcut(addr, size, store)) [[likely]] {
      timing_.run_repeated_op();
    } else {
      repeat_in_full(site, addr, size, store, walk);
    }
  }

  /// `read` gives the value of a general register, by its number.
  void software_prefetch(Site site, std::invocable<unsigned> auto read, PageWalk auto walk) {
    if (running_.block == nullptr || static_cast<size_t>(site) >= running_.outline.count) {
      return;
    }
    const Work& work = running_.block->instructions[static_cast<size_t>(site)].work;
    const auto value_of = [&read](Register reg) -> uint64_t {
      return reg == Register::None || is_vector(reg) ? 0 : read(number_of(reg));
    };
    const uint64_t addr =
        value_of(work.base) + (value_of(work.index) << work.shift) + work.displacement;
    begin_access(site, addr, false);
    memory_.software_prefetch(addr, walk);
  }

  /// An instruction whose rule is_made_by_helper() begins. close_instruction() follows, unless it
  /// faults.
  void open_instruction(Site site, AccessRule rule);
  void close_instruction();

  /// The open instruction touches `size` bytes from `addr` up, or if that is negative, down. With
  /// none open, the core is not following the guest, and nothing happens.
  void helper_access(uint64_t addr, int64_t size, bool store, PageWalk auto walk) {
    if (open_rule_ == AccessRule::BulkStart || open_rule_ == AccessRule::Bulk) {
      bulk_lines_.step(addr, size, store, [&](uint64_t line_addr) {
        repeated_access(open_site_, line_addr, kLineSize, store, walk);
      });
    } else if (open_rule_ == AccessRule::Gather && !gather_is_one_load_) {
      access(open_site_, addr, static_cast<unsigned>(size), store, walk);
    } else if (is_made_by_helper(open_rule_)) {
      begin_access(open_site_, addr, store);
      collector_.add(addr, static_cast<unsigned>(size), store, walk);
    }
  }

  /// An instruction of the running block is over, and another follows.
  void step() { tracker_.after_instruction(); }

  /// The running block, if there is one, ran to its end.
  void retire_block(uint64_t next_pc) {
    if (running_.block == nullptr) [[unlikely]] {
      return;
    }
    const bool was_stepped = running_.unretired == 1;
    retire_rest();
    if (running_.outline.branch >= BranchKind::Far) [[unlikely]] {
      timing_.charge_privilege_change();
      monitor_.far_branch_retired(running_.branch_to(next_pc));
    }
    const bool mispredicted = retire_branch(next_pc);
    if (tracker_.mode() != OpTracker::Mode::Idle) [[unlikely]] {
      tracker_.after_block(next_pc, mispredicted, was_stepped);
    }
    running_.block = nullptr;
  }

  /// The running block stopped short: the instruction at `pc` did not complete.
  void unwind(uint64_t pc);
  /// An exception or interrupt, taken when `pc` was next to run.
  void take_exception(uint64_t pc);
  /// Retires the running block without its branch, because the next block will not be reported.
  void release_block();
  /// Every Block may be about to be freed, but the next will be reported, so the branch still
  /// counts.
  void keep_block();
  void flush_tlbs(uint64_t first, uint64_t last) { memory_.flush_tlbs(first, last); }

  // What the PMU asks for. See Requests.

  void set_alarm(uint64_t tick) { requests_.set_alarm(tick); }
  /// Fetches are numbered from 0. One that is already past stands for the next.
  void watch_fetch(uint64_t number) { requests_.set_watched_fetch(number); }
  void track_ops(const OpRequest& request) { tracker_.track(request); }

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const Timing& timing() const { return timing_; }
  MemorySystem& memory() { return memory_; }
  BranchLog& branch_log() { return branch_log_; }
  [[nodiscard]] CoreInterior interior() const;
  /// How often access() was called, which shows how much translated code did without it.
  [[nodiscard]] uint64_t access_calls() const { return access_calls_; }
  [[nodiscard]] bool in_user_mode() const { return user_; }
  /// The address of the running block; in Monitor::catch_up(), of the next.
  [[nodiscard]] uint64_t block_pc() const { return running_.pc; }
  [[nodiscard]] bool is_running(uint64_t pc) const {
    return running_.block != nullptr && pc - running_.pc < running_.block->size;
  }
  /// The address of the running block's last instruction, or 0.
  [[nodiscard]] uint64_t last_instruction() const {
    return running_.block != nullptr ? running_.pc + running_.block->last.offset : 0;
  }

 private:
  void retire_rest() { running_.retire_rest(tally_, timing_); }

  void begin_access(Site site, uint64_t addr, bool store) {
    timing_.begin_access(site, addr, store);
    memory_.set_instruction(running_.pc + static_cast<uint64_t>(site));
  }

  /// Retires the running block, which ends in a condition.
  template <bool kLogged>
  void retire_condition(uint64_t next_pc) {
    predictor_.prepare(running_.pc + running_.outline.last_offset);
    retire_rest();
    const uint64_t source = running_.pc + running_.outline.last_offset;
    const uint64_t taken = next_pc != running_.pc + running_.outline.size ? 1 : 0;
    const bool wrong = predictor_.wrong_direction(source, next_pc, taken != 0);
    tally_.add(Event::ConditionalBranches);
    tally_.add(Event::TakenBranches, taken);
    if constexpr (kLogged) {
      branch_log_.offer_condition(source, next_pc, taken, wrong ? 1 : 0);
    }
    timing_.charge_branch(running_.block->summary, taken);
    if (wrong) {
      count_mispredict(BranchKind::Conditional);
    }
  }

  /// Retires the running block's branch, if it has one, and says whether it was mispredicted.
  bool retire_branch(uint64_t next_pc) {
    if (running_.outline.branch == BranchKind::None) {
      return false;
    }
    const Branch branch = running_.branch_to(next_pc);
    tally_.add(branches_of(branch.kind));
    tally_.add(Event::TakenBranches, branch.taken() ? 1 : 0);
    const bool wrong = predictor_.mispredicts(branch);
    branch_log_.offer(branch, wrong);
    timing_.charge_branch(running_.block->summary, branch.taken() ? 1 : 0);
    if (wrong) {
      count_mispredict(branch.kind);
    }
    return wrong;
  }

  void count_mispredict(BranchKind kind) {
    tally_.add(Event::Mispredicts);
    if (kind == BranchKind::Conditional) {
      tally_.add(Event::ConditionMispredicts);
    } else {
      tally_.add(kind == BranchKind::Return ? Event::ReturnMispredicts
                                            : Event::IndirectMispredicts);
    }
    timing_.charge_mispredict();
  }

  template <unsigned kLines, bool kLogged>
  [[gnu::noinline, gnu::flatten]] void begin_after_condition(uint64_t pc, const Block& block,
                                                             Outline outline, PageWalk auto walk) {
    retire_condition<kLogged>(pc);
    enter_short_block<kLines>(pc, block, outline, walk);
  }

  template <unsigned kLines>
  [[gnu::noinline, gnu::flatten]] void begin_after_other_branch(uint64_t pc, const Block& block,
                                                                Outline outline,
                                                                PageWalk auto walk) {
    if (running_.outline.branch >= BranchKind::Far) [[unlikely]] {
      begin_block(block, pc, walk);
      return;
    }
    retire_rest();
    retire_branch(pc);
    enter_short_block<kLines>(pc, block, outline, walk);
  }

  /// No alarm is due, no op of the next block is wanted, and the privilege stays the same.
  [[nodiscard]] bool is_quiet(const Block& next, Outline outline) const {
    const uint64_t limit = requests_.limits().ticks;
    return tally_.ticks() < requests_.alarm() && outline.user == user_ &&
           tally_.ops() + outline.count <= requests_.quiet_ops() &&
           (limit == kNever || timing_.latest_end(next.summary) < limit);
  }

  void set_running(const Block& block, Outline outline, uint64_t pc) {
    running_ = {.block = &block, .outline = outline, .pc = pc, .unretired = outline.count};
    timing_.begin_block();
    block.summary.prefetch();  // while the block runs
  }

  template <unsigned kLines>
  void enter_short_block(uint64_t pc, const Block& block, Outline outline, PageWalk auto walk) {
    if (!is_quiet(block, outline) || tally_[Event::Fetches] + kLines > requests_.watched_fetch())
        [[unlikely]] {
      enter_block(block, pc, walk);
      return;
    }
    set_running(block, outline, pc);
    const uint64_t fetches = tally_[Event::Fetches];
    for (unsigned line = 0; line < kLines; ++line) {
      if (!memory_.code_by_shortcut(pc + line * kLineSize, fetches + line + 1)) [[unlikely]] {
        fetch_block(walk);
        return;
      }
    }
    tally_.add(Event::Fetches, kLines);
  }

  void alert_pmu_if_due(const Block& next, uint64_t pc) {
    if (tally_.ticks() >= requests_.alarm() || next.user != user_ || next.alerts_pmu) {
      running_.block = nullptr;
      running_.pc = pc;
      monitor_.catch_up(next);
      user_ = next.user;
    }
  }

  [[gnu::noinline]] void enter_block(const Block& block, uint64_t pc, PageWalk auto walk) {
    alert_pmu_if_due(block, pc);
    set_running(block, block.outline(), pc);
    fetch_block(walk);
    tracker_.look_at_block();
  }

  [[gnu::noinline]] void fetch_block(PageWalk auto walk) {
    const uint64_t last_line = (running_.pc + running_.outline.size - 1) / kLineSize;
    for (uint64_t line = running_.pc / kLineSize; line <= last_line; ++line) {
      const uint64_t addr = std::max(running_.pc, line * kLineSize);
      const bool watched = tally_[Event::Fetches] >= requests_.watched_fetch();
      tally_.add(Event::Fetches);
      if (watched) {
        watch_fetch(kNever);
        monitor_.watched_fetch_done(memory_.code(addr, walk));
      } else if (!memory_.code_by_shortcut(addr, tally_[Event::Fetches])) {
        memory_.code(addr, walk);
        tracker_.look_at_block();  // the stall may have brought a limit within reach
      }
    }
  }

  /// Makes the access if it is sure to hit, and the tracker need not see it.
  bool access_by_shortcut(uint64_t addr, unsigned size, bool store) {
    return tally_[store ? Event::Stores : Event::Loads] < tracker_.ignores_hits_below(store) &&
           memory_.data_by_shortcut(addr, size, store);
  }

  void access_in_full(Site site, uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    tracker_.after_access(site, memory_.data(addr, size, store, walk), size, store);
  }

  [[gnu::noinline]] void repeat_in_full(Site site, uint64_t addr, unsigned size, bool store,
                                        PageWalk auto walk) {
    const Access access = memory_.data(addr, size, store, walk);
    timing_.run_repeated_op();
    after_repeated_access(site, access, size, store);
  }
  void after_repeated_access(Site site, const Access& access, unsigned size, bool store);

  /// First, so that translated code reaches it with short offsets.
  BlockCounter counter_;
  RunningBlock running_;
  bool user_ = false;
  /// The instruction that the emulator is running in a helper; AccessRule::Separate if none.
  AccessRule open_rule_ = AccessRule::Separate;
  Site open_site_{};
  bool gather_is_one_load_;
  BulkLines bulk_lines_;

  Requests requests_;
  Tally tally_;
  Timing timing_;
  Monitor& monitor_;
  OpTracker tracker_{running_, requests_, tally_, timing_, monitor_};
  uint64_t access_calls_ = 0;
  BranchLog branch_log_{tally_};
  MemorySystem memory_;
  BranchPredictor predictor_;
  AccessCollector collector_{memory_, timing_};
  Block kept_block_{false};
};

}  // namespace softpmu
