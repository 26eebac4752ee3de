// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "model/cache.h"
#include "model/fabric.h"
#include "model/level.h"
#include "model/newest_lines.h"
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

  /// Makes the access if it changes nothing but the tally.
  bool data_repeats(uint64_t addr, unsigned size, bool store) {
    if (!newest_data_.has(addr, size, store)) [[unlikely]] {
      return false;
    }
    tally_.add(store ? Event::Stores : Event::Loads);
    return true;
  }

  /// Makes the access if it stays within a line that the first TLB and cache have. Otherwise it
  /// changes nothing that data() would not.
  bool data_hits(uint64_t addr, unsigned size, bool store) {
    const Page* page = dtlb_.find_by_hint(addr);
    if (page == nullptr || addr % kLineSize + size > kLineSize) [[unlikely]] {
      return false;
    }
    const Line line = line_at(addr + page->displacement);
    newest_data_.remember(addr, store);
    if (!l1d_.hits(line, store)) [[unlikely]] {
      newest_data_.forget(line);
      return false;
    }
    tally_.add(store ? Event::Stores : Event::Loads);
    return true;
  }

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

  /// As data_repeats() and data_hits(), for a fetch.
  [[nodiscard]] bool code_repeats(uint64_t addr) const { return newest_code_.has(addr, 1, false); }
  bool code_hits(uint64_t addr) {
    const Page* page = itlb_.find_by_hint(addr);
    if (page == nullptr || !l1i_.hits(line_at(addr + page->displacement), false)) {
      return false;
    }
    newest_code_.remember(addr, false);
    return true;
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

  Tally& tally_;
  NewestLines newest_data_;
  NewestLines newest_code_;
  Cache l1d_;
  Cache l1i_;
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
