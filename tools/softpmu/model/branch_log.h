// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "model/predictor.h"
#include "model/tally.h"

namespace softpmu {

struct LoggedBranch {
  uint64_t source = 0;
  uint64_t target = 0;
  /// In the format of the unit that set the filter.
  uint64_t info = 0;
  /// Since the entry before, or kNever if that is unknown.
  uint64_t cycles = 0;
};

/// The last taken branches. A unit says beforehand which it wants and how to label them, so that
/// the core can log a branch without calling it.
class BranchLog {
 public:
  static constexpr size_t kCapacity = 64;

  struct Filter {
    /// By BranchKind; 0 leaves that kind out.
    std::array<uint64_t, kBranchKinds> info{};
    uint64_t info_if_mispredicted = 0;
    bool timed = false;
  };

  explicit BranchLog(Tally& tally) : tally_(tally) {}

  void set_filter(const Filter& filter) { filter_ = filter; }

  void offer(const Branch& branch, bool mispredicted) {
    const uint64_t info = filter_.info[static_cast<size_t>(branch.kind)];
    if (info != 0 && branch.taken()) {
      add(branch.source, branch.target, info | (mispredicted ? filter_.info_if_mispredicted : 0));
    }
  }

  void add(uint64_t source, uint64_t target, uint64_t info) {
    const uint64_t now = tally_[Event::Cycles];
    const uint64_t last = std::exchange(last_cycle_, filter_.timed ? now : kNever);
    push({source, target, info, filter_.timed && last != kNever ? now - last : kNever});
    tally_.add(Event::LoggedBranches);
  }

  void push(const LoggedBranch& entry) {
    entries_[++newest_ % kCapacity] = entry;
    size_ = std::min(size_ + 1, kCapacity);
  }

  /// The next entry's cycle count will be unknown.
  void lose_time() { last_cycle_ = kNever; }

  void clear() {
    size_ = 0;
    lose_time();
  }

  /// Age 0 is the newest. Returns nullptr past the oldest.
  [[nodiscard]] const LoggedBranch* at(size_t age) const {
    return age < size_ ? &entries_[(newest_ - age) % kCapacity] : nullptr;
  }

 private:
  Filter filter_;
  Tally& tally_;
  uint64_t last_cycle_ = kNever;
  size_t newest_ = 0;
  size_t size_ = 0;
  std::array<LoggedBranch, kCapacity> entries_{};
};

}  // namespace softpmu
