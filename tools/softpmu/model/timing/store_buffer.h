// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "model/events/tally.h"
#include "model/isa/summary.h"
#include "model/timing/pipeline.h"

namespace softpmu {

/// Dependencies through memory: when a load can have the data of a recent store. A load never
/// waits for a store to another address, as if the core always guessed right.
class StoreBuffer {
 public:
  /// Added when the store has only a part of the load's bytes, and must reach the cache first.
  static constexpr uint32_t kFailedForwardCycles = 10;

  static constexpr uint8_t kNarrowStore = 8;

  explicit StoreBuffer(const Pipeline& pipeline)
      : forward_(pipeline.forward * kTicksPerCycle),
        simple_forward_(pipeline.simple_forward * kTicksPerCycle),
        failed_forward_(forward_ + kFailedForwardCycles * kTicksPerCycle) {}

  /// With `kIsNarrow`, it has from 1 to kNarrowStore bytes.
  template <bool kIsNarrow>
  void store(const Link& link, uint64_t addr, uint64_t ready) {
    const uint64_t access = static_cast<uint32_t>(addr) | uint64_t{link.traits} << kTraitsShift |
                            uint64_t{link.bytes} << kBytesShift;
    const Store store{.ready = ready, .access = access};
    newest_ = store.addr();
    if constexpr (kIsNarrow) {
      stores_[place_of(addr)] = store;
      stores_[place_of(addr + ((link.bytes - 1) & kWord))] = store;
    } else {
      for (uint64_t offset = 0; offset < link.bytes; offset += kWord) {
        stores_[place_of(addr + offset)] = store;
      }
    }
  }

  /// When the load has its data, if the cache would give it at `hit`.
  [[nodiscard]] uint64_t forward(const Link& link, uint64_t addr, uint64_t hit) const {
    const Store& store = stores_[place_of(addr)];
    const uint32_t offset = static_cast<uint32_t>(addr) - store.addr();
    if (store.ready + failed_forward_ <= hit || offset >= store.bytes()) [[likely]] {
      return hit;
    }
    // The core must pair the two before it has their addresses. With an index, all that it can do
    // is guess that the load wants the newest store.
    const bool is_paired =
        ((store.traits() | link.traits) & Link::kIndexed) == 0 || store.addr() == newest_;
    const bool simple = is_paired && (store.traits() & link.traits & Link::kSimpleAccess) != 0;
    const uint64_t whole = simple ? simple_forward_ : forward_;
    const uint64_t delay = offset + link.bytes <= store.bytes() ? whole : failed_forward_;
    return std::max(hit, store.ready + delay);
  }

 private:
  static constexpr unsigned kTraitsShift = 32;
  static constexpr unsigned kBytesShift = 56;

  struct Store {
    uint64_t ready = 0;
    /// Three fields in one word, which the host can write at once.
    uint64_t access = 0;

    /// Its low bits are enough to tell recent stores apart.
    [[nodiscard]] uint32_t addr() const { return static_cast<uint32_t>(access); }
    [[nodiscard]] uint8_t traits() const { return static_cast<uint8_t>(access >> kTraitsShift); }
    [[nodiscard]] uint64_t bytes() const { return access >> kBytesShift; }
  };

  static constexpr uint64_t kWord = 4;

  /// Each word has its last store, so that neighbouring variables do not displace each other.
  [[nodiscard]] size_t place_of(uint64_t addr) const { return addr / kWord % stores_.size(); }

  uint64_t forward_;
  uint64_t simple_forward_;
  uint64_t failed_forward_;
  uint32_t newest_ = 0;
  std::array<Store, 256> stores_{};
};

}  // namespace softpmu
