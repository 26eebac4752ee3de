// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "model/memory/line.h"

namespace softpmu {

/// Virtual lines that are sure to hit in a first-level TLB and cache. To use one changes nothing
/// but the cache's stamp for it. Translated code does that by itself, so the bridge fixes the
/// layout of this table.
class Shortcuts {
 public:
  static constexpr size_t kSlots = 4096;

  struct Slot {
    /// The line's first address if only loads hit. Its last if stores hit too, which needs the line
    /// to be modified. Either way, one comparison decides an access.
    std::atomic<uint64_t> tag;
    uint64_t* stamp;
  };

  static constexpr size_t slot_of(uint64_t addr) { return addr / kLineSize % kSlots; }

  Shortcuts() {
    for (size_t slot = 0; slot < kSlots; ++slot) {
      forget(slot);
    }
  }

  /// False for an access that straddles two lines.
  bool take(uint64_t addr, unsigned size, bool store, uint64_t now) {
    Slot& slot = slots_[slot_of(addr)];
    const uint64_t tag = slot.tag.load(std::memory_order_relaxed);
    const uint64_t last_byte = addr + size - 1;
    if (store ? (last_byte | kLastByte) != tag : (last_byte ^ tag) > kLastByte) [[unlikely]] {
      return false;
    }
    *slot.stamp = now;
    return true;
  }

  void remember(uint64_t addr, bool writable, uint64_t& stamp) {
    Slot& slot = slots_[slot_of(addr)];
    slot.stamp = &stamp;
    slot.tag.store(writable ? addr | kLastByte : addr & ~kLastByte, std::memory_order_relaxed);
  }

  /// Any thread may call it.
  void forget(size_t slot) {
    // No access can match a line of the slot after next: one that starts in a line of this slot
    // ends in the same line or the next.
    slots_[slot].tag.store((slot + 2) * kLineSize, std::memory_order_relaxed);
  }

  void forget_if_leading_to(size_t slot, const uint64_t& stamp) {
    if (slots_[slot].stamp == &stamp) {
      forget(slot);
    }
  }

  void forget_if_within(size_t slot, uint64_t page_base, uint64_t page_mask) {
    if ((slots_[slot].tag.load(std::memory_order_relaxed) & page_mask) == page_base) {
      forget(slot);
    }
  }

 private:
  static constexpr uint64_t kLastByte = kLineSize - 1;

  alignas(64) std::array<Slot, kSlots> slots_{};
};

}  // namespace softpmu
