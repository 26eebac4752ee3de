// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <emmintrin.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <vector>

#include "model/preset.h"

namespace softpmu {

constexpr unsigned kLineShift = 6;
constexpr uint64_t kLineSize = uint64_t{1} << kLineShift;

/// The number of a cache line of physical memory.
enum class Line : uint32_t {};

constexpr Line line_at(uint64_t phys_addr) { return static_cast<Line>(phys_addr >> kLineShift); }

/// What a cache has of a line.
enum class Copy : uint8_t { None, Clean, Modified };

/// The tags of a set-associative cache of up to 16 ways, with true LRU replacement.
///
/// A tag never moves, so any thread may clean or invalidate a line while the owner works. Threads
/// may also fill one cache without a lock: a race in a set can lose a line, which costs a miss.
class Cache {
 public:
  explicit Cache(CacheShape shape)
      : set_mask_(static_cast<uint32_t>(uint64_t{shape.kib} * 1024 / kLineSize / shape.ways - 1)),
        stride_(shape.ways <= kWaysAtOnce ? kWaysAtOnce : 2 * kWaysAtOnce),
        oldest_shift_(4 * (shape.ways - 1)),
        tags_(size_t{set_mask_ + 1} * stride_),
        orders_(set_mask_ + 1) {
    for (std::atomic<uint64_t>& order : orders_) {
      order.store(0xfedcba9876543210, std::memory_order_relaxed);
    }
  }

  /// Makes the line the newest of its set, if it is there and, for a store, already modified.
  bool hits(Line line, bool store) {
    const unsigned ways = ways_with(set_of(line), tag_of(line) | kModified, store ? 0 : kModified);
    if (ways == 0) [[unlikely]] {
      return false;
    }
    promote(set_of(line), std::countr_zero(ways));
    return true;
  }

  /// Makes the line the newest of its set, and returns what was there before.
  Copy touch(Line line, bool store = false) {
    const size_t set = set_of(line);
    const unsigned ways = ways_with(set, tag_of(line) | kModified, kModified);
    const unsigned way = ways != 0
                             ? std::countr_zero(ways)
                             : orders_[set].load(std::memory_order_relaxed) >> oldest_shift_ & 15;
    std::atomic<uint32_t>& tag = tags_[set * stride_ + way];
    const Copy before = ways != 0 ? copy_in(tag.load(std::memory_order_relaxed)) : Copy::None;
    if (before == Copy::None || (store && before == Copy::Clean)) {
      tag.store(tag_of(line) | (store ? kModified : 0), std::memory_order_relaxed);
    }
    promote(set, way);
    return before;
  }

  /// For another core's load, leaves the line clean; for its store, removes it. Returns what was
  /// there before.
  Copy snoop(Line line, bool store) {
    const size_t set = set_of(line);
    const unsigned ways = ways_with(set, tag_of(line) | kModified, kModified);
    if (ways == 0) {
      return Copy::None;
    }
    std::atomic<uint32_t>& tag = tags_[set * stride_ + std::countr_zero(ways)];
    const uint32_t wanted = store ? kEmpty : tag_of(line);
    uint32_t seen = tag.load(std::memory_order_relaxed);
    while ((seen & ~kModified) == tag_of(line)) {
      if (seen == wanted || tag.compare_exchange_weak(seen, wanted, std::memory_order_relaxed)) {
        return copy_in(seen);
      }
    }
    return Copy::None;
  }

 private:
  static constexpr uint32_t kWaysAtOnce = 8;
  static constexpr uint32_t kEmpty = 0;
  static constexpr uint32_t kModified = 1;

  static constexpr uint32_t tag_of(Line line) { return (static_cast<uint32_t>(line) + 1) << 1; }
  static constexpr Copy copy_in(uint32_t tag) {
    if (tag == kEmpty) {
      return Copy::None;
    }
    return (tag & kModified) != 0 ? Copy::Modified : Copy::Clean;
  }

  [[nodiscard]] size_t set_of(Line line) const { return static_cast<uint32_t>(line) & set_mask_; }

  /// Has a bit for each way whose tag, once `ignored` is set in it, is `wanted`.
  [[nodiscard]] unsigned ways_with(size_t set, uint32_t wanted, uint32_t ignored) const {
    const auto* tags = reinterpret_cast<const __m128i*>(&tags_[set * stride_]);
    const auto four_ways = [=](size_t index) {
      return _mm_cmpeq_epi32(
          _mm_or_si128(_mm_load_si128(tags + index), _mm_set1_epi32(static_cast<int>(ignored))),
          _mm_set1_epi32(static_cast<int>(wanted)));
    };
    const __m128i upper =
        stride_ == kWaysAtOnce ? _mm_setzero_si128() : _mm_packs_epi32(four_ways(2), four_ways(3));
    return _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(four_ways(0), four_ways(1)), upper));
  }

  void promote(size_t set, uint64_t way) {
    constexpr uint64_t kEachNibble = 0x1111111111111111;
    const uint64_t order = orders_[set].load(std::memory_order_relaxed);
    // The lowest nibble to borrow is the one that holds this way.
    const uint64_t differences = order ^ (way * kEachNibble);
    const uint64_t borrows = (differences - kEachNibble) & ~differences & (8 * kEachNibble);
    const uint64_t moved = borrows ^ (borrows - 1);
    orders_[set].store((order & ~moved) | ((order << 4 | way) & moved), std::memory_order_relaxed);
  }

  uint32_t set_mask_;
  uint32_t stride_;
  uint32_t oldest_shift_;
  std::vector<std::atomic<uint32_t>> tags_;
  /// For each set, its ways' numbers as nibbles, with the newest lowest.
  std::vector<std::atomic<uint64_t>> orders_;
};

}  // namespace softpmu
