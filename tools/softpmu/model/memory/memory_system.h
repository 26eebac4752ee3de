// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "model/events/tally.h"
#include "model/memory/cache.h"
#include "model/memory/fabric.h"
#include "model/memory/first_level_cache.h"
#include "model/memory/prefetcher.h"
#include "model/memory/tlb.h"
#include "model/timing/timing.h"

namespace softpmu {

/// Reads the guest's page tables. It is called when both TLB levels miss, and for prefetches.
template <typename T>
concept PageWalk = std::is_invocable_r_v<std::optional<Page>, T, uint64_t>;

/// One core's TLBs, caches and prefetcher, in front of the fabric.
///
/// A miss fills every level, and an eviction touches no other. Not modelled: write-backs.
class MemorySystem {
 public:
  MemorySystem(const MemoryShape& shape, bool prefetch, Fabric& fabric, unsigned cpu, Tally& tally,
               Timing& timing);

  /// Makes the access if it has a shortcut.
  bool data_by_shortcut(uint64_t addr, unsigned size, bool store) {
    if (!data_shortcuts_.take(addr, size, store, next_data_stamp())) {
      return false;
    }
    tally_.add(store ? Event::Stores : Event::Loads);
    return true;
  }
  [[nodiscard]] const Shortcuts& data_shortcuts() const { return data_shortcuts_; }

  /// Makes every access take the long way, to test the short one. Call it before the first.
  void forgo_shortcuts() {
    l1d_.forgo_shortcuts();
    l1i_.forgo_shortcuts();
  }

  Access data(uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const Access access = touch_data(addr, size, store, walk);
    tally_data(access, size, store);
    return access;
  }

  /// The first half of data(), which does not yet count a load or store. An access that straddles
  /// lines pays for each, and is described by the lowest.
  Access touch_data(uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    const Access access = data_line(addr, store, walk);
    for (uint64_t next = kLineSize - addr % kLineSize; next < size; next += kLineSize) {
      data_line(addr + next, store, walk);
    }
    return access;
  }
  void tally_data(const Access& access, unsigned size, bool store);

  /// Tells the prefetcher which instruction makes the next accesses, by any number that is its own.
  void set_instruction(uint64_t name) { instruction_ = name; }

  /// It fills the caches as a load would, but leaves the TLBs alone.
  void software_prefetch(uint64_t addr, PageWalk auto walk) {
    tally_.add(Event::SoftwarePrefetches);
    if (const std::optional<Page> page = walk(addr); page && !page->is_io) {
      prefetch_line(addr, *page, Fill::Kind::SoftwarePrefetch, true);
    }
  }

  /// Makes the fetch if it has a shortcut. Its stamp is its number, counted from 1. The caller
  /// tallies it.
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

 private:
  /// The L1D's time is the number of the access, which translated code has at hand.
  [[nodiscard]] uint64_t next_data_stamp() const {
    return tally_[Event::Loads] + tally_[Event::Stores] + 1;
  }

  Access data_line(uint64_t addr, bool store, PageWalk auto walk) {
    Access access{.addr = addr};
    if (const Page* page = translate(dtlb_, access, walk)) {
      fetch_data(access, page->is_io, store);
      if (access.level != Level::L1 && access.level != Level::Io) {
        train_prefetcher(addr, *page, walk);
      }
    }
    return access;
  }

  [[gnu::noinline]] void train_prefetcher(uint64_t addr, Page page, PageWalk auto walk) {
    if (!prefetcher_) {
      return;
    }
    uint64_t in_page = addr;
    prefetcher_->on_miss(instruction_, addr, [&](uint64_t ahead, bool into_l1) {
      if ((ahead ^ in_page) > offset_mask(page.size)) {
        const std::optional<Page> next = walk(ahead);
        if (!next || next->is_io) {
          return false;
        }
        page = *next;
        in_page = ahead;
      }
      prefetch_line(ahead, page, Fill::Kind::HardwarePrefetch, into_l1);
      return true;
    });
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
      note_tlb_miss(tlb, access);
    }
    return page;
  }

  void note_tlb_miss(const Tlb& tlb, Access& access);
  Level read_page_table(const Access& access);
  void prefetch_line(uint64_t addr, const Page& page, Fill::Kind kind, bool into_l1);
  void fetch_data(Access& access, bool is_io, bool store);
  void look_up_data(Access& access, bool store);
  void fetch_code(Access& access, bool is_io);
  Level beyond_l1(Line line, bool store);

  Shortcuts data_shortcuts_;
  Shortcuts code_shortcuts_;
  Tally& tally_;
  Timing& timing_;
  FirstLevelCache l1d_;
  FirstLevelCache l1i_;
  Tlb dtlb_;
  Tlb itlb_;
  Cache l2_;
  Fabric& fabric_;
  unsigned cpu_;
  std::optional<Prefetcher> prefetcher_;
  uint64_t instruction_ = 0;
  uint64_t last_code_miss_ = 0;
  uint32_t slow_load_cycles_ = 0;
  /// The last store miss, and the cycle in which its line arrives.
  Line stored_line_{};
  uint64_t stored_line_arrival_ = 0;
};

}  // namespace softpmu
