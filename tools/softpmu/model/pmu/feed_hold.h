// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <mutex>

#include "model/events/tally.h"
#include "model/pmu/emulator.h"

namespace softpmu {

/// One processor's hold on the feed, the emulator's stream of blocks and accesses, in one Detail.
///
/// It lingers after the need has gone. Drivers stop their units at every task switch, and what
/// other tasks do to the caches meanwhile should show afterwards. An idle processor has no cycles,
/// so the first to have run for long enough ends that time for all.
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
    if (is_needed_ != (needed >= detail_)) {
      is_needed_ = !is_needed_;
      is_needed_ ? begin_need() : end_need();
    }
    if (const uint64_t lull = demand_.lull; lull != lull_) {
      lull_ = lull;
      alarm_ = lull != 0 ? now + linger_ticks_ : kNever;
    } else if (now >= alarm_) {
      alarm_ = kNever;
      const std::scoped_lock lock(demand_.mutex);
      if (demand_.lull == lull_) {
        end_lull();
      }
    }
  }

  [[nodiscard]] uint64_t alarm() const { return alarm_; }

 private:
  void begin_need() {
    const std::scoped_lock lock(demand_.mutex);
    emulator_.hold_feed(detail_);
    ++demand_.processors;
    end_lull();
  }
  /// The last processor leaves its hold to the lull.
  void end_need() {
    const std::scoped_lock lock(demand_.mutex);
    if (--demand_.processors == 0) {
      demand_.lull = ++demand_.lulls;
    } else {
      emulator_.release_feed(detail_);
    }
  }
  void end_lull() {
    if (demand_.lull.exchange(0) != 0) {
      emulator_.release_feed(detail_);
    }
  }

  Emulator& emulator_;
  Detail detail_;
  FeedDemand& demand_ = emulator_.demand_for(detail_);
  uint64_t linger_ticks_;
  bool is_needed_ = false;
  /// The one that the alarm is for.
  uint64_t lull_ = 0;
  uint64_t alarm_ = kNever;
};

}  // namespace softpmu
