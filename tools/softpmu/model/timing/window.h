// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>

#include "model/timing/pipeline.h"

namespace softpmu {

/// The ops between dispatch and retirement. They enter and leave it in groups, so its size is
/// right only to within a group. Times are in ticks.
class Window {
 public:
  static constexpr uint32_t kLargestGroup = 8;

  explicit Window(uint32_t size) : size_(size) {}

  /// Returns when there is room for the group.
  uint64_t admit(uint64_t group_size) {
    ops_ += group_size;
    return retirements_[place_of(ops_ - size_)];
  }
  /// Of the newest group, or as much of it as has run.
  void retire(uint64_t time) { retirements_[place_of(ops_)] = time; }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  static constexpr uint64_t kPlaces = 2 * Pipeline::kLargestWindow / kLargestGroup;

  static size_t place_of(uint64_t ops) { return ops / kLargestGroup % kPlaces; }

  uint64_t size_;
  /// How many have entered.
  uint64_t ops_ = 0;
  /// For each stretch of that count, when the last group that ended in it retired.
  std::array<uint64_t, kPlaces> retirements_{};
};

}  // namespace softpmu
