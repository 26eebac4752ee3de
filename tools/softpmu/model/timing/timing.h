// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "model/events/access.h"
#include "model/events/tally.h"
#include "model/isa/block.h"
#include "model/timing/miss_queue.h"
#include "model/timing/scheduler.h"
#include "model/timing/slot_ledger.h"
#include "model/timing/store_buffer.h"
#include "model/timing/window.h"

namespace softpmu {

/// One op's way through the pipeline, in cycles from its dispatch.
struct OpTimes {
  uint32_t issued = 0;
  uint32_t completed = 0;
  uint32_t retired = 0;
};

/// An out-of-order core, as an instruction window. Nothing else can move a Tally's clock.
///
/// Instructions are dispatched in order, as fast as the front end, the width, the window, the
/// scheduler and the busiest unit allow. Each starts once its registers and its data in memory are
/// ready, and they retire in order. The clock is the time of the last to retire. The emulator runs
/// no wrong path, so a misprediction only stops dispatch until its branch has resolved.
///
/// A block is timed after it has run, from its Summary, the addresses that it touched and the Fills
/// that it caused. All times are in ticks.
class Timing {
 public:
  /// For each instruction of the running block, where it last loaded and where it last stored.
  /// Translated code writes them in place.
  using Addresses = std::array<std::array<uint64_t, 2>, Block::kMostInstructions>;

  Timing(const Pipeline& pipeline, const Latencies& cycles, Tally& tally);

  // While a block runs.

  void begin_block() {
    timed_ = 0;
    has_detail_ = false;
    untimed_fill_ticks_ = 0;
  }
  /// For a block that has no Summary. Its instructions will pass as by skip().
  void begin_untimed_block() {
    begin_block();
    start_detail();
  }
  /// `site` is about to access `addr`. The fills that follow are its own.
  void begin_access(Site site, uint64_t addr, bool store) {
    site_ = site;
    addresses_[static_cast<size_t>(site)][store ? 1 : 0] = addr;
  }
  void note_fill(Fill fill);
  /// A fetch of the running block missed. The line before it did too, if `sequential`.
  void charge_code_miss(Level source, bool sequential);
  void charge_code_translation(uint32_t cycles) { stall_fetch(cycles * kTicksPerCycle); }
  /// Keeps this instruction's times for watched_times().
  void watch(Site site);

  // As it retires.

  /// Times the block's instructions before number `end`, unless it has already.
  void run_to(const Summary& summary, size_t end) {
    if (timed_ < end) {
      run_in_detail(summary, end);
    }
  }
  /// As run_to() the end of its `count` instructions, but faster.
  void run_rest(const Summary& summary, size_t count) {
    has_detail_ ? run_to(summary, count) : run_plain_block(summary);
  }
  /// Gives a cycle to each of these instructions, which the pipeline has not seen.
  void skip(uint64_t instructions);
  /// One access of the string instruction before which the block has been run.
  void run_repeated_op();
  /// The front end follows at most one taken branch in a cycle.
  void charge_branch(const Summary& summary, uint64_t taken) {
    const uint64_t redirected =
        std::max(fetch_, last_taken_ + kTicksPerCycle) + summary.redirect_ticks;
    fetch_ = taken != 0 ? redirected : fetch_;
    last_taken_ = taken != 0 ? redirected : last_taken_;
  }
  void charge_mispredict();
  void charge_privilege_change();

  /// The running block, as far as its accesses are known, cannot retire later than this.
  [[nodiscard]] uint64_t latest_end(const Summary& summary) const {
    return std::max(std::max(tally_.ticks(), fetch_), misses_.last_arrival()) +
           untimed_fill_ticks_ + summary.longest;
  }
  [[nodiscard]] const OpTimes& watched_times() const { return watched_times_; }
  [[nodiscard]] const Addresses& addresses() const { return addresses_; }

  /// In cycles, as a sample reports them: an access's own, without its waits for others.
  [[nodiscard]] uint32_t latency(Level level) const { return misses_.latency(level); }
  [[nodiscard]] uint32_t latency(const Access& load) const {
    return latency(load.level) + load.translation_cycles;
  }
  /// Until the op that makes the access is complete. A store is, long before its line arrives.
  [[nodiscard]] uint32_t op_latency(const Access& access, bool store) const {
    return store ? 1 + access.translation_cycles : latency(access);
  }
  /// Of a translation that the first TLB lacked. `table` is where a walk found its last entry.
  [[nodiscard]] uint16_t translation_cycles(Translation source, Level table) const;

 private:
  /// The times of the instruction that is going through.
  struct Passing {
    uint64_t dispatch;
    /// When it has its address, and when all its inputs.
    uint64_t address = 0;
    uint64_t start = 0;
    /// The soonest that it can retire.
    uint64_t retire;
  };
  /// The times of the last instruction, which stay in the host's registers during a block.
  struct Flow {
    uint64_t dispatch;
    uint64_t done;
    uint64_t retire;
    /// How long retirement has waited, in all, for loads that hit.
    uint64_t hit_waits = 0;
  };
  static constexpr size_t kNobody = Block::kMostInstructions;

  /// The whole of a block that has no detail.
  void run_plain_block(const Summary& summary);
  void run_in_detail(const Summary& summary, size_t end);
  Flow admit(const Summary& summary);
  void finish(const Flow& flow, uint64_t retiring);
  template <Link::Form kForm, bool kDetailed = false>
  void run_link(const Link& link, size_t index, Flow& flow);
  void run_by_form(const Link& link, size_t index, Flow& flow);
  /// Returns when it has its data.
  uint64_t run_load(const Link& link, uint64_t addr, Passing& op);
  uint64_t address_time(const Link& link, uint64_t dispatch);
  template <Link::Form kForm>
  uint64_t inputs_time(const Link& link, uint64_t dispatch);
  template <Link::Form kForm>
  void write_results(const Link& link, uint64_t address, uint64_t done);
  static OpTimes times_of(const Link& link, Passing op, uint64_t done, uint64_t retire);
  void run_fills(size_t index, Passing& op);
  /// Whether another core wrote the line while this one was using it. A load that ran early would
  /// have a stale value, so it runs again once all that is older has retired.
  [[nodiscard]] bool was_stolen(const Fill& fill, const Passing& op) const;
  void wait_for_data(MissQueue::Arrival data, Passing& op);
  void count_arithmetic(const Summary& summary, size_t end);
  void start_detail() {
    if (!has_detail_) {
      has_detail_ = true;
      fills_.clear();
      timed_fills_ = 0;
      watched_ = kNobody;
    }
  }
  void stall_fetch(uint64_t ticks);
  uint64_t& ready(Register reg) { return ready_[static_cast<size_t>(reg)]; }

  Tally& tally_;
  Latencies cycles_;
  uint64_t slot_ticks_;
  uint64_t hit_ticks_;

  /// How many of the running block's instructions have been timed.
  size_t timed_ = 0;
  /// It has fills or a watched instruction, is being timed in parts, or has no Summary. Otherwise
  /// `fills_` and `watched_` are left from an older block.
  bool has_detail_ = false;
  Site site_{};
  /// When the front end can deliver the next block.
  uint64_t fetch_ = 0;
  uint64_t last_taken_ = 0;
  uint64_t dispatch_ = 0;
  uint64_t last_completion_ = 0;
  /// No access starts before the last atomic or fence is over.
  uint64_t ordered_until_ = 0;
  uint64_t untimed_fill_ticks_ = 0;
  SlotLedger ledger_;
  EnumTable<Unit, kUnitKinds, uint64_t> unit_free_at_;
  std::array<uint64_t, kRegisters> ready_{};

  std::vector<Fill> fills_;
  size_t timed_fills_ = 0;
  size_t watched_ = kNobody;
  OpTimes watched_times_;

  MissQueue misses_;
  StoreBuffer stores_;
  Scheduler scheduler_;
  Window window_;
  Addresses addresses_{};
};

}  // namespace softpmu
