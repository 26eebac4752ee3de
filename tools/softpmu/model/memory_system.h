// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "model/cache.h"
#include "model/prefetcher.h"
#include "model/preset.h"
#include "model/tally.h"
#include "model/tlb.h"

namespace softpmu {

/// Where a line came from.
enum class Level : uint8_t { L1, L2, L3, Dram, Io };

/// Where a translation came from.
enum class Translation : uint8_t { L1Tlb, L2Tlb, Walk, Failed };

/// What became of one data access or instruction fetch.
struct Access {
  uint64_t addr = 0;
  uint64_t phys_addr = 0;
  Level level = Level::L1;
  Translation translation = Translation::Failed;
  PageSize page_size = PageSize::k4K;
};

/// Reads the guest's page tables. It is called only when both TLB levels miss.
template <typename T>
concept PageWalk = std::is_invocable_r_v<std::optional<Page>, T, uint64_t>;

/// One core's TLBs, caches and prefetcher, in front of the L3 that all cores share.
///
/// A miss fills every level, and an eviction touches no other. Not modelled: coherence between
/// cores, write-backs, the accesses of page walks, and overlap between misses.
class MemorySystem {
 public:
  MemorySystem(const Preset& preset, bool prefetch, Cache& l3, Tally& tally);

  /// An access that straddles two lines pays for both, and is described by the lower.
  Access data(uint64_t addr, unsigned size, bool store, PageWalk auto walk) {
    tally_.add(store ? Event::Stores : Event::Loads);
    const Access access = data_line(addr, store, walk);
    if (addr % kLineSize + size > kLineSize) [[unlikely]] {
      upper_line((addr | (kLineSize - 1)) + 1, store, walk);
    }
    return access;
  }

  Access code(uint64_t addr, PageWalk auto walk) {
    Access access{.addr = addr};
    const Page* page = translate(itlb_, access, walk);
    if (page != nullptr && (page->is_io || !l1i_.touch(line_at(access.phys_addr)))) [[unlikely]] {
      access.level = code_miss(line_at(access.phys_addr), page->is_io);
    }
    return access;
  }

  void flush_tlbs(uint64_t first, uint64_t last);

  [[nodiscard]] uint32_t latency(Level level) const;
  [[nodiscard]] uint32_t latency(Translation translation) const;

 private:
  Access data_line(uint64_t addr, bool store, PageWalk auto walk) {
    Access access{.addr = addr};
    const Page* page = translate(dtlb_, access, walk);
    if (page != nullptr && (page->is_io || !l1d_.touch(line_at(access.phys_addr)))) [[unlikely]] {
      access.level = data_miss(line_at(access.phys_addr), page->is_io, store);
    }
    return access;
  }

  [[gnu::noinline]] void upper_line(uint64_t addr, bool store, PageWalk auto walk) {
    data_line(addr, store, walk);
  }

  struct Refill {
    const Page* page;
    Translation translation;
  };

  const Page* translate(Tlb& tlb, Access& access, PageWalk auto walk) {
    Refill found{.page = tlb.find_in_l1(access.addr), .translation = Translation::L1Tlb};
    if (found.page == nullptr) [[unlikely]] {
      found = refill(tlb, access.addr, walk);
    }
    if (found.page != nullptr) [[likely]] {
      access.translation = found.translation;
      access.phys_addr = access.addr + found.page->displacement;
      access.page_size = found.page->size;
    }
    return found.page;
  }

  [[gnu::noinline]] Refill refill(Tlb& tlb, uint64_t addr, PageWalk auto walk) {
    if (const Page* page = tlb.find_in_l2(addr)) {
      return charge(tlb, {.page = page, .translation = Translation::L2Tlb});
    }
    if (const std::optional<Page> page = walk(addr)) {
      return charge(tlb, {.page = tlb.insert(addr, *page), .translation = Translation::Walk});
    }
    return {.page = nullptr, .translation = Translation::Failed};
  }

  Refill charge(const Tlb& tlb, Refill refill);
  Level data_miss(Line line, bool is_io, bool store);
  Level code_miss(Line line, bool is_io);
  Level beyond_l1(Line line);

  Tally& tally_;
  Cache l1d_;
  Cache l1i_;
  Cache l2_;
  Cache& l3_;
  Tlb dtlb_;
  Tlb itlb_;
  std::optional<StreamPrefetcher> prefetcher_;
  Latencies latency_;
};

}  // namespace softpmu
