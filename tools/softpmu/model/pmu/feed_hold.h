// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/events/tally.h"
#include "model/pmu/emulator.h"

namespace softpmu {

/// One processor's hold on the feed, the emulator's stream of blocks and accesses, in one Detail.
///
/// It lingers after the need has gone. Drivers stop their units at every task switch, and what
/// other tasks do to the caches meanwhile should show afterwards.
class FeedHold {
 public:
  /// Each is several time slices. On the host's clock, a slice has far fewer cycles.
  static constexpr uint64_t kLingerCycles = 2'000'000;
  static constexpr uint64_t kLingerCyclesOnOwnClock = 100'000'000;

  FeedHold(Emulator& emulator, Detail detail, bool has_clock)
      : emulator_(emulator),
        detail_(detail),
        linger_ticks_((has_clock ? kLingerCyclesOnOwnClock : kLingerCycles) * kTicksPerCycle) {}

  /// Call it whenever the need may have changed, and at the alarm.
  void update(Detail needed, uint64_t now) {
    if (needed >= detail_) {
      alarm_ = kNever;
      if (!std::exchange(held_, true)) {
        emulator_.hold_feed(detail_);
      }
    } else if (now >= alarm_) {
      alarm_ = kNever;
      held_ = false;
      emulator_.release_feed(detail_);
    } else if (held_) {
      alarm_ = std::min(alarm_, now + linger_ticks_);
    }
  }

  [[nodiscard]] uint64_t alarm() const { return alarm_; }

 private:
  Emulator& emulator_;
  Detail detail_;
  uint64_t linger_ticks_;
  bool held_ = false;
  uint64_t alarm_ = kNever;
};

}  // namespace softpmu
