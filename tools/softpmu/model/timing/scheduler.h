// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace softpmu {

/// The ops that wait for their inputs. Once they fill it, dispatch stops, however much room the
/// window has. So long chains overlap less than short ones. Times are in ticks.
class Scheduler {
 public:
  /// It counts time in steps of about four cycles.
  static constexpr uint64_t kStep = 512;
  /// Ops that wait for less are too many to follow, and too brief to fill it.
  static constexpr uint64_t kLeastWait = 2 * kStep;

  explicit Scheduler(uint32_t size) : size_(size) {}

  /// Takes an op that waits for more than kLeastWait, and returns when the next can be dispatched.
  uint64_t hold(uint64_t dispatch, uint64_t issue) {
    if (waiting_ + 1 >= size_ || issue / kStep >= now_ + kHorizon) [[unlikely]] {
      return catch_up_and_hold(dispatch, issue);
    }
    ++waiting_;
    ++leaving_[issue / kStep % kHorizon];
    return dispatch;
  }

 private:
  /// In steps. An op that would wait for longer leaves early.
  static constexpr uint64_t kHorizon = 1024;

  /// Ops that have left are taken off the count only here, when that may matter.
  [[gnu::noinline]] uint64_t catch_up_and_hold(uint64_t dispatch, uint64_t issue) {
    while (waiting_ > 0 && now_ < dispatch / kStep) {
      step();
    }
    now_ = std::max(now_, dispatch / kStep);
    ++leaving_[std::clamp(issue / kStep, now_ + 1, now_ + kHorizon - 1) % kHorizon];
    for (++waiting_; waiting_ >= size_;) {
      step();
    }
    return std::max(dispatch, now_ * kStep);
  }

  void step() { waiting_ -= std::exchange(leaving_[++now_ % kHorizon], 0); }

  uint32_t size_;
  uint32_t waiting_ = 0;
  uint64_t now_ = 0;
  std::array<uint16_t, kHorizon> leaving_{};
};

}  // namespace softpmu
