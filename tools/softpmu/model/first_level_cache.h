// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "model/cache_tags.h"
#include "model/shortcuts.h"

namespace softpmu {

/// An L1 cache with true LRU replacement. It keeps the time of each line's last use, and not an
/// order, so that a hit through a shortcut needs just one store. `now` must never fall.
///
/// A snoop changes the tag and then removes the shortcut. So the owner makes a shortcut before it
/// writes or confirms the tag, and none outlives its line.
class FirstLevelCache {
 public:
  FirstLevelCache(CacheShape shape, Shortcuts& shortcuts)
      : tags_(shape),
        ways_(shape.ways),
        stamps_(tags_.places()),
        slots_(tags_.places()),
        shortcuts_(shortcuts) {}

  /// Makes the line the newest of its set, and returns what was there before. `addr`, a virtual
  /// address in it, gets a shortcut.
  Copy touch(uint64_t addr, Line line, bool store, uint64_t now) {
    const size_t found = tags_.find(line);
    const bool missed = found == CacheTags::kNowhere;
    const size_t place = missed ? oldest_place(line) : found;
    const Copy before = missed ? Copy::None : tags_.copy_at(place);
    const Copy needed = store ? Copy::Modified : Copy::Clean;

    forget_shortcut(place);
    stamps_[place] = now;
    slots_[place].store(Shortcuts::slot_of(addr), std::memory_order_relaxed);
    shortcuts_.remember(addr, store || before == Copy::Modified, stamps_[place]);
    if (before < needed) {
      tags_.put(place, line, needed);
    } else if (snooped_ && !tags_.confirm(place, line, before)) {
      forget_shortcut(place);
    }
    return before;
  }

  /// As touch(), for a line that has no virtual address. Says whether it was absent.
  bool prefetch(Line line, uint64_t now) {
    size_t place = tags_.find(line);
    const bool missed = place == CacheTags::kNowhere;
    if (missed) {
      place = oldest_place(line);
      forget_shortcut(place);
      tags_.put(place, line, Copy::Clean);
    }
    stamps_[place] = now;
    return missed;
  }

  /// Call it before any other thread can snoop.
  void expect_snoops() { snooped_ = true; }

  /// See CacheTags::snoop().
  Copy snoop(Line line, bool store) {
    const size_t place = tags_.find(line);
    const Copy before = place == CacheTags::kNowhere ? Copy::None : tags_.snoop(place, line, store);
    if (before == Copy::Modified || (store && before == Copy::Clean)) {
      shortcuts_.forget(slots_[place].load(std::memory_order_relaxed));
    }
    return before;
  }

 private:
  [[nodiscard]] size_t oldest_place(Line line) const {
    // With the way in its low bits, the least stamp is found without a branch.
    const size_t first = tags_.first_place(line);
    uint64_t least = ~uint64_t{0};
    for (size_t way = 0; way < ways_; way += 4) {
      const uint64_t* four = &stamps_[first + way];
      least = std::min(least, way + std::min(std::min(four[0] * 16, four[1] * 16 + 1),
                                             std::min(four[2] * 16 + 2, four[3] * 16 + 3)));
    }
    return first + least % 16;
  }

  void forget_shortcut(size_t place) {
    shortcuts_.forget_if_leading_to(slots_[place].load(std::memory_order_relaxed), stamps_[place]);
  }

  CacheTags tags_;
  /// A multiple of 4.
  uint32_t ways_;
  bool snooped_ = false;
  /// For each place, its last use, and the one slot that may lead to it.
  std::vector<uint64_t> stamps_;
  std::vector<std::atomic<uint16_t>> slots_;
  Shortcuts& shortcuts_;
};

}  // namespace softpmu
