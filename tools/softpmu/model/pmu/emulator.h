// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "model/events/tally.h"

namespace softpmu {

/// The instructions after which a core can stop and read the registers.
enum class Steps : uint8_t { None, Accesses, All };

/// How much of the guest's work reaches the cores. Each has all that the one before has.
enum class Detail : uint8_t {
  None,
  /// Only kCountedInPlace, with a cycle for each instruction.
  Counts,
  /// Every block and access.
  Full,
};

/// Translated code can count these, since they do not depend on where a block leads.
constexpr EventSet kCountedInPlace =
    only(Event::Instructions) | only(Event::Branches) |
    events_from(Event::ConditionalBranches, Event::InterruptReturns);

/// What an enabled counter needs. `period` is how far from overflow it was last set.
constexpr Detail detail_for(EventSet events, uint64_t period) {
  // Below this it is sampling, and where its interrupts land depends on the timing.
  constexpr uint64_t kLongestSamplingPeriod = 1 << 24;
  return (events & ~kCountedInPlace) == 0 && period > kLongestSamplingPeriod ? Detail::Counts
                                                                             : Detail::Full;
}

/// What the FeedHolds of all a machine's processors share, for one Detail.
struct FeedDemand {
  std::mutex mutex;
  unsigned processors = 0;
  /// A lull is a time when the feed lingers, though no processor needs it. They are numbered
  /// from 1.
  uint64_t lulls = 0;
  /// 0 outside one.
  std::atomic<uint64_t> lull = 0;
};

/// What processors of any architecture need from the emulator. Holds are counted.
class Emulator {
 public:
  virtual ~Emulator() = default;

  /// The stream of blocks and accesses is costly, and flows only in the most detail that is held.
  virtual void hold_feed(Detail detail) = 0;
  virtual void release_feed(Detail detail) = 0;
  /// From now on a hold on the counts brings the full detail, since something reads the cycles.
  virtual void never_only_count() = 0;
  /// The guest's clocks stand still while they are held.
  virtual void hold_clocks() = 0;
  virtual void release_clocks() = 0;

  FeedDemand& demand_for(Detail detail) { return detail == Detail::Full ? full_ : counts_; }

 private:
  FeedDemand full_;
  FeedDemand counts_;
};

}  // namespace softpmu
