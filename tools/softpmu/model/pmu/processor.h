// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/core/core.h"
#include "model/options/model_options.h"
#include "model/pmu/clock_hold.h"
#include "model/pmu/feed_hold.h"
#include "model/pmu/handler_meter.h"
#include "model/pmu/pending_interrupt.h"
#include "model/pmu/random.h"
#include "model/pmu/statistics.h"

namespace softpmu {

/// One logical processor: a core, and what every vendor's PMU does alike. That is to skid its
/// interrupts, to meter their handler and hide its duration, to hold the feed while it needs it,
/// and to keep statistics. A vendor's class adds the registers, counters and sampling units.
class Processor : protected Monitor {
 public:
  Core& core() { return core_; }
  [[nodiscard]] Statistics statistics() const;

  /// For an emulator whose processors take turns: calls `end` once this many cycles have passed.
  void begin_turn(uint64_t cycles, void (*end)());

 protected:
  Processor(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
            Emulator& emulator);

  /// In ticks.
  [[nodiscard]] uint64_t now() const { return core_.tally().ticks(); }

  /// Sends the interrupt on its way. It skids by between half of `longest_skid` cycles and all of
  /// them; by default, that is the user's choice.
  void send(PendingInterrupt& interrupt, uint64_t longest_skid);
  void send(PendingInterrupt& interrupt) { send(interrupt, longest_skid_); }
  [[nodiscard]] uint64_t longest_skid() const { return longest_skid_; }

  /// The tick up to which interrupts must arrive before the next block runs. No tick passes during
  /// a halt, so before one, all that are on their way must.
  [[nodiscard]] uint64_t horizon(bool halting) const { return halting ? kNever - 1 : now(); }

  /// Stops the guest's clocks for the PMU's handler, until `handler_hold_` is released.
  ///
  /// By the host's clock one handler can outlast perf's default sampling interval. The kernel would
  /// then shorten the period until it sampled nothing but itself.
  void hide_handler() { handler_hold_.hold_until(now() + ClockHold::kLongestTicks); }

  /// The core will call catch_up() at `tick`, if not before. Call it whenever either may change.
  void wake_at(uint64_t tick, Detail needed);

  Core core_;
  Statistics statistics_;
  HandlerMeter meter_{core_.tally(), statistics_};
  ClockHold handler_hold_;
  Random random_;

 private:
  FeedHold full_hold_;
  FeedHold counts_hold_;
  uint32_t longest_skid_;
  /// The next that the PMU needs, whatever the turn.
  uint64_t own_alarm_ = kNever;
  uint64_t turn_ends_at_ = kNever;
  void (*end_turn_)() = nullptr;
};

}  // namespace softpmu
