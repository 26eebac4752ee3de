// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <variant>

#include "model/events/tally.h"

namespace softpmu {

/// Asks for Monitor::watched_op_retired() about one op, as a unit does that tags ops. Ops are
/// numbered from 0, and one that is already past stands for the next.
struct WatchedOp {
  uint64_t number = kNever;
};

/// Asks for Monitor::stepped_op_retired() about each op that might bring one of these totals up to
/// its limit, as a unit does that samples when a counter overflows.
struct StepLimits {
  uint64_t ticks = kNever;
  uint64_t ops = kNever;
  uint64_t loads = kNever;
  uint64_t stores = kNever;
  uint64_t unusual_accesses = kNever;
};

/// A core tracks one op at a time, so a PMU asks in one way or the other.
using OpRequest = std::variant<WatchedOp, StepLimits>;

/// What a PMU has asked to hear of. Each request replaces the last of its kind, and kNever cancels
/// it.
class Requests {
 public:
  void set_alarm(uint64_t tick) { alarm_ = tick; }
  void set_watched_fetch(uint64_t number) { watched_fetch_ = number; }
  void set_ops(const OpRequest& request) {
    const auto* watched = std::get_if<WatchedOp>(&request);
    const auto* limits = std::get_if<StepLimits>(&request);
    watched_op_ = watched != nullptr ? watched->number : kNever;
    limits_ = limits != nullptr ? *limits : StepLimits{};
    quiet_ops_ = std::min(watched_op_, limits_.ops - 1);
  }

  [[nodiscard]] uint64_t alarm() const { return alarm_; }
  [[nodiscard]] uint64_t watched_fetch() const { return watched_fetch_; }
  [[nodiscard]] uint64_t watched_op() const { return watched_op_; }
  [[nodiscard]] const StepLimits& limits() const { return limits_; }
  /// The total of ops can grow to this before one is watched or reaches the limit.
  [[nodiscard]] uint64_t quiet_ops() const { return quiet_ops_; }

 private:
  uint64_t alarm_ = kNever;
  uint64_t watched_fetch_ = kNever;
  uint64_t quiet_ops_ = kNever;
  /// The OpRequest, taken apart so that the core can compare without asking which kind it is.
  uint64_t watched_op_ = kNever;
  StepLimits limits_;
};

}  // namespace softpmu
