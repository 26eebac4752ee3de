// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/emulator.h"
#include "model/statistics.h"

namespace softpmu {

/// Counts the work of the PMU's interrupt handler, and hides its duration from the guest.
///
/// By the host's clock one handler can outlast perf's default sampling interval. The kernel would
/// then shorten the period until it sampled nothing but itself.
class HandlerMeter {
 public:
  /// A handler that runs this long is probably waiting for the clock.
  static constexpr uint64_t kLongestHoldCycles = 200'000;

  HandlerMeter(const Tally& tally, Statistics& statistics, Emulator& emulator)
      : tally_(tally), statistics_(statistics), emulator_(emulator) {}

  void enter() {
    leave();
    inside_ = true;
    ++statistics_.interrupts;
    instructions_before_ = tally_[Event::Instructions];
    alarm_ = tally_.ticks() + kLongestHoldCycles * kTicksPerCycle;
    emulator_.hold_clocks();
  }

  /// `unretired` instructions of the handler are not in the tally yet.
  void leave(uint64_t unretired = 0) {
    if (inside_) {
      statistics_.handler_instructions +=
          tally_[Event::Instructions] + unretired - instructions_before_;
    }
    inside_ = false;
    release_clocks();
  }

  void count_register_access() { statistics_.register_accesses += inside_ ? 1 : 0; }

  /// Call it at the alarm, and before the processor halts.
  void catch_up(bool halting) {
    if (halting || tally_.ticks() >= alarm_) {
      release_clocks();
    }
  }

  [[nodiscard]] uint64_t alarm() const { return alarm_; }
  [[nodiscard]] bool holds_clocks() const { return alarm_ != kNever; }

 private:
  void release_clocks() {
    if (holds_clocks()) {
      alarm_ = kNever;
      emulator_.release_clocks();
    }
  }

  const Tally& tally_;
  Statistics& statistics_;
  Emulator& emulator_;
  bool inside_ = false;
  uint64_t instructions_before_ = 0;
  uint64_t alarm_ = kNever;
};

}  // namespace softpmu
