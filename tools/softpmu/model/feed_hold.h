// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/emulator.h"
#include "model/tally.h"

namespace softpmu {

/// One processor's hold on the feed. It outlasts the need, because drivers stop their units at
/// every task switch, and because to start or stop the feed takes as long as this many cycles do.
class FeedHold {
 public:
  static constexpr uint64_t kLingerCycles = 100'000'000;

  explicit FeedHold(Emulator& emulator) : emulator_(emulator) {}

  /// Call it whenever the need may have changed, and at the alarm.
  void update(bool needed, uint64_t now) {
    if (needed) {
      alarm_ = kNever;
      if (!std::exchange(held_, true)) {
        emulator_.hold_feed();
      }
    } else if (now >= alarm_) {
      alarm_ = kNever;
      held_ = false;
      emulator_.release_feed();
    } else if (held_) {
      alarm_ = std::min(alarm_, now + kLingerCycles * kTicksPerCycle);
    }
  }

  [[nodiscard]] uint64_t alarm() const { return alarm_; }

 private:
  Emulator& emulator_;
  bool held_ = false;
  uint64_t alarm_ = kNever;
};

}  // namespace softpmu
