// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "model/cache.h"

namespace softpmu {

/// A short cut past a first-level TLB and cache. For each line of a page, it knows the virtual
/// line that was last used there. That one is still the newest of its set, so to use it again
/// would hit and change nothing. Most accesses do just that.
class NewestLines {
 public:
  NewestLines() {
    for (size_t slot = 0; slot < kSlots; ++slot) {
      clear(slot);
    }
  }

  /// False for an access that straddles two lines.
  [[nodiscard]] bool has(uint64_t addr, unsigned size, bool store) const {
    return lines_[store ? 1 : 0][addr / kLineSize % kSlots].load(std::memory_order_relaxed) ==
           (addr + size - 1) / kLineSize;
  }

  /// Call it before looking in the cache, so that a snoop which comes later is not overwritten.
  /// The host's store buffer can still let one through, until the slot is next used.
  void remember(uint64_t addr, bool store) {
    const uint64_t line = addr / kLineSize;
    const size_t slot = line % kSlots;
    lines_[0][slot].store(line, std::memory_order_relaxed);
    lines_[1][slot].store(store ? line : kNone, std::memory_order_relaxed);
    in_use_ |= uint64_t{1} << slot;
  }

  /// Something else has happened in this line's set. Any thread may call it.
  void forget(Line line) { clear(static_cast<uint32_t>(line) % kSlots); }

  /// The TLB has changed.
  void forget_all() {
    for (; in_use_ != 0; in_use_ &= in_use_ - 1) {
      clear(std::countr_zero(in_use_));
    }
  }

 private:
  static constexpr size_t kSlots = 4096 / kLineSize;
  static constexpr uint64_t kNone = ~uint64_t{0};

  void clear(size_t slot) {
    lines_[0][slot].store(kNone, std::memory_order_relaxed);
    lines_[1][slot].store(kNone, std::memory_order_relaxed);
  }

  /// For loads, and for stores, which need the line to be modified already.
  std::array<std::array<std::atomic<uint64_t>, kSlots>, 2> lines_;
  uint64_t in_use_ = 0;
};

}  // namespace softpmu
