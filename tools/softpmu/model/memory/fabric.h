// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

#include "model/events/level.h"
#include "model/memory/cache.h"
#include "model/memory/first_level_cache.h"
#include "model/memory/shapes.h"

namespace softpmu {

/// What lies between the cores: an L3 for each core complex, the nodes' memory, and the snoops
/// that keep their caches coherent.
///
/// Nothing locks. A core fills its own caches first and snoops the others afterwards, so of two
/// that race for a line at least one sees the other.
class Fabric {
 public:
  /// The CPUs are dealt to the nodes in equal runs. `node_ends` has the physical address at which
  /// each node's memory ends, except for the last node.
  explicit Fabric(const MemoryShape& shape, unsigned cpus = 1,
                  std::vector<uint64_t> node_ends = {});

  /// Every core must do this before any of them runs.
  void attach(unsigned cpu, FirstLevelCache& l1d, Cache& l2);

  /// The most that share one L3, which is no more than a node has.
  [[nodiscard]] unsigned cores_per_l3() const { return cores_per_l3_; }

  /// A fetch() of this line may follow.
  void prepare(unsigned cpu, Line line) const { ports_[cpu].l3->prepare(line); }

  /// Finds a line that the core's own caches lacked.
  Level fetch(unsigned cpu, Line line, bool store);

  /// The same for a line that no core ever modifies, in the nearest memory.
  Level fetch_unshared(unsigned cpu, Line line) {
    return ports_[cpu].l3->touch(line) != Copy::None ? Level::L3 : Level::Dram;
  }

  /// Takes a line that the core is modifying away from the others. Returns where one of their
  /// copies was, or `otherwise`.
  Level claim(unsigned cpu, Line line, Level otherwise);

 private:
  struct Port {
    FirstLevelCache* l1d = nullptr;
    Cache* l2 = nullptr;
    Cache* l3;
    unsigned node;
  };

  /// Returns the copy that would answer, or Level::Dram if there is none.
  Level snoop(unsigned cpu, Line line, bool store);
  /// Notes that this CPU uses the line's page, and returns a bit for each other one that may.
  uint64_t others_on_page(unsigned cpu, Line line);

  std::vector<Port> ports_;
  std::deque<Cache> l3s_;
  unsigned cores_per_l3_;
  std::vector<uint64_t> node_ends_;
  /// By a hash of the page, the CPUs that ever fetched from it. Only those need a snoop.
  std::vector<std::atomic<uint64_t>> page_users_;
};

}  // namespace softpmu
