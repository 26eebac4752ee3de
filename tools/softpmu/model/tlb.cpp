// SPDX-License-Identifier: GPL-2.0-only
#include "model/tlb.h"

#include <algorithm>
#include <utility>

namespace softpmu {
namespace {

constexpr uint64_t kEmptyKey = 0;
constexpr std::array kL2Sizes{PageSize::k4K, PageSize::k2M};

constexpr uint64_t l2_key(uint64_t addr, PageSize size) {
  return (addr & ~offset_mask(size)) | (static_cast<uint64_t>(size) + 1);
}

constexpr bool overlaps(uint64_t addr, PageSize size, uint64_t first, uint64_t last) {
  return (addr & ~offset_mask(size)) <= last && (addr | offset_mask(size)) >= first;
}

}  // namespace

Tlb::Tlb(TlbShape shape)
    : l1_(shape.l1_entries),
      l2_keys_(shape.l2_entries, kEmptyKey),
      l2_pages_(shape.l2_entries),
      l2_next_way_(shape.l2_entries / shape.l2_ways),
      l2_ways_(shape.l2_ways) {}

const Page* Tlb::search_l1(uint64_t addr) {
  const auto entry = std::ranges::find_if(
      l1_, [addr](const L1Entry& each) { return (addr & each.mask) == each.base; });
  if (entry == l1_.end()) {
    return nullptr;
  }
  hint_for(addr) = static_cast<uint8_t>(entry - l1_.begin());
  entry->used = true;
  return &entry->page;
}

const Page* Tlb::fill_l1(uint64_t addr, const Page& page) {
  do {
    l1_hand_ = l1_hand_ + 1 == l1_.size() ? 0 : l1_hand_ + 1;
  } while (std::exchange(l1_[l1_hand_].used, false));
  const uint64_t mask = ~offset_mask(page.size);
  l1_[l1_hand_] = {.base = addr & mask, .mask = mask, .page = page, .used = false};
  hint_for(addr) = static_cast<uint8_t>(l1_hand_);
  return &l1_[l1_hand_].page;
}

size_t Tlb::l2_set(uint64_t addr, PageSize size) const {
  return (addr >> shift_of(size)) & (l2_next_way_.size() - 1);
}

uint64_t* Tlb::find_l2_key(uint64_t addr, PageSize size) {
  uint64_t* set = &l2_keys_[l2_set(addr, size) * l2_ways_];
  uint64_t* key = std::find(set, set + l2_ways_, l2_key(addr, size));
  return key == set + l2_ways_ ? nullptr : key;
}

const Page* Tlb::find_in_l2(uint64_t addr) {
  for (const PageSize size : kL2Sizes) {
    if (const uint64_t* key = find_l2_key(addr, size)) {
      return fill_l1(addr, l2_pages_[static_cast<size_t>(key - l2_keys_.data())]);
    }
  }
  return nullptr;
}

const Page* Tlb::insert(uint64_t addr, const Page& page) {
  const PageSize size = l2_entry_size(page.size);
  const size_t set = l2_set(addr, size);
  uint8_t& way = l2_next_way_[set];
  l2_keys_[set * l2_ways_ + way] = l2_key(addr, size);
  l2_pages_[set * l2_ways_ + way] = page;
  way = static_cast<uint8_t>((way + 1U) % l2_ways_);
  l2_has_1g_pieces_ |= page.size == PageSize::k1G;
  return fill_l1(addr, page);
}

void Tlb::flush(uint64_t first, uint64_t last) {
  for (L1Entry& entry : l1_) {
    if (overlaps(entry.base, entry.page.size, first, last)) {
      entry = {};
    }
  }

  // Guests flush one page or everything, and do both often.
  if (first == 0 && last == ~uint64_t{0}) {
    std::ranges::fill(l2_keys_, kEmptyKey);
    l2_has_1g_pieces_ = false;
  } else if (first >> 12 == last >> 12 && !l2_has_1g_pieces_) {
    for (const PageSize size : kL2Sizes) {
      if (uint64_t* key = find_l2_key(first, size)) {
        *key = kEmptyKey;
      }
    }
  } else {
    for (size_t i = 0; i < l2_keys_.size(); ++i) {
      if (overlaps(l2_keys_[i], l2_pages_[i].size, first, last)) {
        l2_keys_[i] = kEmptyKey;
      }
    }
  }
}

}  // namespace softpmu
