// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/events/access.h"
#include "model/memory/shapes.h"
#include "model/memory/shortcuts.h"

namespace softpmu {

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

/// A two-level TLB. The first level holds pages of any size and replaces by second chance: a hand
/// goes round the entries, clears each one's mark of use, and takes the first that had none. The
/// second level is set-associative, replaces in turn, and holds a 1G page as 2M pieces.
///
/// An access through a shortcut marks no entry as used. So when an entry loses its mark, its page
/// loses its shortcuts, and the next access comes here and marks it again.
class Tlb {
 public:
  Tlb(TlbShape shape, Shortcuts& shortcuts);

  /// Each look-up returns nullptr on a miss.
  const Page* find_in_l1(uint64_t addr) {
    L1Entry& entry = l1_[hint_for(addr, PageSize::k4K).entry];
    return entry.covers(addr) ? entry.use(addr) : search_l1(addr);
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
    [[nodiscard]] bool covers(uint64_t addr) const { return (addr & mask) == base; }
    const Page* use(uint64_t addr) {
      const size_t slot = Shortcuts::slot_of(addr);
      used_lines |= uint64_t{1} << slot % kLinesPerPage;
      used_groups |= uint64_t{1} << slot / kLinesPerPage;
      return &page;
    }

    uint64_t base = 1;  // with a mask of 0, no address matches
    uint64_t mask = 0;
    Page page;
    /// Which slots of the shortcuts this page may have filled since the replacement hand last
    /// passed it: a bit for each position in a group of 64 slots, and one for each group. With none
    /// set, the entry has not been used since, and is the next to go.
    uint64_t used_lines = 0;
    uint64_t used_groups = 0;
  };

  /// Spares nearly every look-up a search of the first level. For each hash of a page's address, it
  /// has the entry in which such a page was last found, and how many entries hold such pages.
  struct Hint {
    uint8_t entry = 0;
    uint8_t sharers = 0;
  };
  static constexpr size_t kHints = 1024;

  Hint& hint_for(uint64_t addr, PageSize size) {
    return hints_[static_cast<size_t>(size)][(addr >> shift_of(size)) % kHints];
  }
  void mark_unused(L1Entry& entry);
  void evict(L1Entry& entry);
  const Page* search_l1(uint64_t addr);
  const Page* fill_l1(uint64_t addr, const Page& page);
  [[nodiscard]] size_t l2_set(uint64_t addr, PageSize size) const;
  /// Returns kAbsent on a miss.
  [[nodiscard]] size_t find_l2_index(uint64_t addr, PageSize size) const;

  std::vector<L1Entry> l1_;
  Shortcuts& shortcuts_;
  std::array<std::array<Hint, kHints>, 3> hints_{};
  size_t l1_hand_ = 0;

  std::vector<uint64_t> l2_keys_;
  /// A byte of each key's hash, so that 32 ways can be compared at once.
  std::vector<uint8_t> l2_marks_;
  std::vector<Page> l2_pages_;
  std::vector<uint8_t> l2_next_way_;
  uint32_t l2_ways_;
  bool l2_has_1g_pieces_ = false;
};

}  // namespace softpmu
