// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/preset.h"

namespace softpmu {

enum class PageSize : uint8_t { k4K, k2M, k1G };

constexpr unsigned shift_of(PageSize size) { return 12 + 9 * static_cast<unsigned>(size); }
constexpr uint64_t offset_mask(PageSize size) { return (uint64_t{1} << shift_of(size)) - 1; }

/// The largest TLB entry that a page of 2^shift bytes fills.
constexpr PageSize page_size_within(unsigned shift) {
  if (shift >= shift_of(PageSize::k1G)) {
    return PageSize::k1G;
  }
  return shift >= shift_of(PageSize::k2M) ? PageSize::k2M : PageSize::k4K;
}

/// A page's translation.
struct Page {
  /// Added to a virtual address, this gives the physical one.
  uint64_t displacement = 0;
  PageSize size = PageSize::k4K;
  bool is_io = false;
};

/// A two-level TLB. The first level holds pages of any size and replaces by second chance.
/// The second is set-associative, replaces in turn, and holds a 1G page as 2M pieces.
class Tlb {
 public:
  explicit Tlb(TlbShape shape);

  /// Each look-up returns nullptr on a miss. This quick one may also overlook an entry.
  const Page* find_by_hint(uint64_t addr) {
    L1Entry& entry = l1_[hint_for(addr)];
    if ((addr & entry.mask) != entry.base) [[unlikely]] {
      return nullptr;
    }
    entry.used = true;
    return &entry.page;
  }

  const Page* find_in_l1(uint64_t addr) {
    const Page* page = find_by_hint(addr);
    return page != nullptr ? page : search_l1(addr);
  }

  /// Refills the first level on a hit.
  const Page* find_in_l2(uint64_t addr);
  const Page* insert(uint64_t addr, const Page& page);
  /// Forgets every page that overlaps the inclusive range.
  void flush(uint64_t first, uint64_t last);

  static constexpr PageSize l2_entry_size(PageSize size) {
    return size == PageSize::k4K ? size : PageSize::k2M;
  }

 private:
  struct L1Entry {
    uint64_t base = 1;  // with a mask of 0, no address matches
    uint64_t mask = 0;
    Page page;
    bool used = false;
  };

  uint8_t& hint_for(uint64_t addr) { return hints_[(addr >> 12) % hints_.size()]; }
  const Page* search_l1(uint64_t addr);
  const Page* fill_l1(uint64_t addr, const Page& page);
  [[nodiscard]] size_t l2_set(uint64_t addr, PageSize size) const;
  uint64_t* find_l2_key(uint64_t addr, PageSize size);

  std::vector<L1Entry> l1_;
  /// Where each 4K page was last found, which spares most look-ups the search.
  std::array<uint8_t, 1024> hints_{};
  size_t l1_hand_ = 0;

  std::vector<uint64_t> l2_keys_;
  std::vector<Page> l2_pages_;
  std::vector<uint8_t> l2_next_way_;
  uint32_t l2_ways_;
  bool l2_has_1g_pieces_ = false;
};

}  // namespace softpmu
