// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "model/preset.h"

namespace softpmu {

constexpr unsigned kLineShift = 6;
constexpr uint64_t kLineSize = uint64_t{1} << kLineShift;

/// The number of a cache line of physical memory.
enum class Line : uint32_t {};

constexpr Line line_at(uint64_t phys_addr) { return static_cast<Line>(phys_addr >> kLineShift); }

/// The tags of a set-associative cache with true LRU replacement.
///
/// Threads may share one without a lock. Two that race in a set can lose or repeat a tag, which
/// costs one miss.
class Cache {
 public:
  explicit Cache(CacheShape shape)
      : tags_(uint64_t{shape.kib} * 1024 / kLineSize),
        ways_(shape.ways),
        set_mask_(static_cast<uint32_t>(tags_.size()) / shape.ways - 1) {}

  /// Makes the line the newest of its set, and says whether it was there already.
  bool touch(Line line) {
    const auto number = static_cast<uint32_t>(line);
    const uint32_t tag = ~number;  // so that an empty way matches no line of RAM
    std::atomic<uint32_t>* set = &tags_[size_t{number & set_mask_} * ways_];
    if (set[0].load(std::memory_order_relaxed) == tag) [[likely]] {
      return true;
    }
    uint32_t newer = tag;
    for (uint32_t way = 0; way < ways_; ++way) {
      const uint32_t older = set[way].load(std::memory_order_relaxed);
      set[way].store(newer, std::memory_order_relaxed);
      if (older == tag) {
        return true;
      }
      newer = older;
    }
    return false;
  }

 private:
  std::vector<std::atomic<uint32_t>> tags_;
  uint32_t ways_;
  uint32_t set_mask_;
};

}  // namespace softpmu
