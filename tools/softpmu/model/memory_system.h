// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "model/cache.h"
#include "model/fabric.h"
#include "model/first_level_cache.h"
#include "model/level.h"
#include "model/prefetcher.h"
#include "model/preset.h"
#include "model/tally.h"
#include "model/tlb.h"

namespace softpmu {

/// Where a translation came from.
enum class Translation : uint8_t { L1Tlb, L2Tlb, Walk, Failed };

/// What became of one data access or instruction fetch.
struct Access {
  uint64_t addr = 0;
  uint64_t phys_addr = 0;
  Level level = Level::L1;
  Translation translation = Translation::Failed;
  PageSize page_size = PageSize::k4K;
  /// For a load whose line an earlier store was still fetching, the cycles that were left.
  uint16_t joined_miss = 0;
};

/// Reads the guest's page tables. It is called only when both TLB levels miss.
template <typename T>
concept PageWalk = std::is_invocable_r_v<std::optional<Page>, T, uint64_t>;

/// One core's TLBs, caches and prefetcher, in front of the fabric.
///
/// A miss fills every level, and an eviction touches no other. Not modelled: write-backs, the
/// accesses of page walks, and overlap between misses.
class MemorySystem {
 public:
  MemorySystem(const Preset& preset, bool prefetch, Fabric& fabric, unsigned cpu, Tally& tally);

  /// Makes the access if it has a shortcut.
  bool data_by_shortcut(uint64_t addr, unsigned size, bool store) {
    if (!data_shortcuts_.take(addr, size, store, next_data_stamp())) {
      return false;
    }
    tally_.add(store ? Event::Stores : Event::Loads);
    return true;
  }
  [[nodiscard]] const Shortcuts& data_shortcuts() const { return data_shortcuts_; }

  /// An access that straddles two lines pays for both, and is described by the lower.
  Access data(uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const bool split = addr % kLineSize + size > kLineSize;
    const Access access = data_line(addr, store, walk);
    if (split) {
      data_line((addr | (kLineSize - 1)) + 1, store, walk);
    }
    tally_data(access, store, split);
    return access;
  }

  /// A fetch's stamp is its number, counted from 1. The caller tallies it.
  bool code_by_shortcut(uint64_t addr, uint64_t stamp) {
    return code_shortcuts_.take(addr, 1, false, stamp);
  }

  Access code(uint64_t addr, PageWalk auto walk) {
    Access access{.addr = addr};
    if (const Page* page = translate(itlb_, access, walk)) {
      fetch_code(access, page->is_io);
    }
    return access;
  }

  void flush_tlbs(uint64_t first, uint64_t last);

  /// Event::SlowLoads counts the loads that miss something and take longer than this.
  void set_slow_load_cycles(uint32_t cycles) { slow_load_cycles_ = cycles; }

  [[nodiscard]] uint32_t latency(Level level) const {
    return level_latency_[static_cast<size_t>(level)];
  }
  [[nodiscard]] uint32_t latency(Translation translation) const {
    return translation_latency_[static_cast<size_t>(translation)];
  }
  [[nodiscard]] uint32_t latency(const Access& load) const {
    return latency(load.level) + latency(load.translation);
  }

 private:
  [[nodiscard]] uint64_t next_data_stamp() const {
    return tally_[Event::Loads] + tally_[Event::Stores] + 1;
  }

  Access data_line(uint64_t addr, bool store, PageWalk auto walk) {
    Access access{.addr = addr};
    if (const Page* page = translate(dtlb_, access, walk)) {
      fetch_data(access, page->is_io, store);
    }
    return access;
  }

  const Page* translate(Tlb& tlb, Access& access, PageWalk auto walk) {
    Translation translation = Translation::L1Tlb;
    const Page* page = tlb.find_in_l1(access.addr);
    if (page == nullptr) {
      translation = Translation::L2Tlb;
      page = tlb.find_in_l2(access.addr);
    }
    if (page == nullptr) {
      const std::optional<Page> walked = walk(access.addr);
      if (!walked) {
        return nullptr;
      }
      translation = Translation::Walk;
      page = tlb.insert(access.addr, *walked);
    }
    access.translation = translation;
    access.phys_addr = access.addr + page->displacement;
    access.page_size = page->size;
    if (translation != Translation::L1Tlb) {
      charge_translation(tlb, access);
    }
    return page;
  }

  void charge_translation(const Tlb& tlb, const Access& access);
  void tally_data(const Access& access, bool store, bool split);
  void fetch_data(Access& access, bool is_io, bool store);
  void fetch_code(Access& access, bool is_io);
  Level beyond_l1(Line line, bool store);

  Shortcuts data_shortcuts_;
  Shortcuts code_shortcuts_;
  Tally& tally_;
  FirstLevelCache l1d_;
  FirstLevelCache l1i_;
  Tlb dtlb_;
  Tlb itlb_;
  Cache l2_;
  Fabric& fabric_;
  unsigned cpu_;
  std::optional<StreamPrefetcher> prefetcher_;
  std::array<uint32_t, kLevels> level_latency_;
  std::array<uint32_t, 4> translation_latency_;
  uint32_t slow_load_cycles_ = 0;
  /// The last store miss, and the cycle in which its line arrives.
  Line stored_line_{};
  uint64_t stored_line_arrival_ = 0;
};

}  // namespace softpmu
