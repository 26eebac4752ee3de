// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>

#include "model/events/cause.h"
#include "model/events/level.h"
#include "model/isa/branch.h"
#include "model/isa/work.h"

namespace softpmu {

/// The model's clock is finer than a cycle, because a core retires several ops in one. Every width
/// must divide this.
constexpr uint64_t kTicksPerCycle = 120;
constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

/// What a core does, in no vendor's terms. Runs of related events are in the order of the
/// enumeration that indexes them: BranchKind for branches, Level for loads, PageSize for TLB
/// events, and so on.
enum class Event : uint8_t {
  Cycles,
  /// Chances to retire an op: the cycles, times the core's width.
  Slots,
  /// The same time twice, by Cause.
  FirstSlots,
  FirstCycles = FirstSlots + kCauses,
  Instructions = FirstCycles + kCauses,
  RepeatedOps,
  Branches,
  TakenBranches,
  /// Conditions that shared a slot with their comparison.
  FusedBranches,
  ConditionalBranches,
  Jumps,
  IndirectJumps,
  Calls,
  IndirectCalls,
  Returns,
  FarBranches,
  InterruptReturns,
  Mispredicts,
  ConditionMispredicts,
  IndirectMispredicts,
  ReturnMispredicts,
  LoggedBranches,
  Loads,
  Stores,
  LoadMisses,
  StoreMisses,
  DataFromL2,
  DataFromL3,
  DataFromDram,
  /// Accesses that miss the L1D or its TLB, straddle two lines, or are locked. Events from here to
  /// LoadsFromIo happen only with this one, so one limit on it can stand for a limit on any.
  UnusualAccesses,
  SlowLoads,
  LockedLoads,
  SplitLoads,
  SplitStores,
  LoadWalks,
  StoreWalks,
  LoadsFromL2,
  LoadsFromIo = LoadsFromL2 + (kLevels - 2),
  /// Lines that the hardware's prefetcher brought to the L1D.
  Prefetches,
  SoftwarePrefetches,
  /// What the L2 was asked for, by Requester and then by Supplier.
  FirstRequests,
  LastRequests = FirstRequests + 11,
  /// By FloatShape, a fused one counting twice. Then operations on elements, by FloatKind.
  FirstFloats,
  FirstFlops = FirstFloats + 6,
  LastFlops = FirstFlops + 3,
  Fetches,
  CodeFromL2,
  CodeFromL3,
  CodeFromDram,
  DtlbL2Hits4K,
  DtlbL2Hits2M,
  DtlbL2Hits1G,
  DtlbWalks4K,
  DtlbWalks2M,
  DtlbWalks1G,
  ItlbL2Hits,
  ItlbWalks4K,
  ItlbWalks2M,
  ItlbWalks1G,
  PrivilegeChanges,
  Count,
};

constexpr Event operator+(Event first, unsigned offset) {
  return static_cast<Event>(static_cast<unsigned>(first) + offset);
}

constexpr Event branches_of(BranchKind kind) {
  return Event::ConditionalBranches + (static_cast<unsigned>(kind) - 1);
}

/// For any level but the L1.
constexpr Event loads_from(Level level) {
  return Event::LoadsFromL2 + (static_cast<unsigned>(level) - 1);
}

constexpr Event slots_of(Cause cause) { return Event::FirstSlots + static_cast<unsigned>(cause); }
constexpr Event cycles_of(Cause cause) { return Event::FirstCycles + static_cast<unsigned>(cause); }
constexpr Event instructions_of(FloatShape shape) {
  return Event::FirstFloats + static_cast<unsigned>(shape);
}
constexpr Event flops_of(FloatKind kind) { return Event::FirstFlops + static_cast<unsigned>(kind); }

enum class Requester : uint8_t { Load, Store, Prefetch };
/// The last is anything else beyond the L3's complex.
enum class Supplier : uint8_t { L2, L3, LocalDram, Remote };

constexpr Supplier supplier_at(Level level) {
  return misses_l3(level) && level != Level::Dram ? Supplier::Remote
                                                  : static_cast<Supplier>(distance_of(level) - 1);
}
constexpr Event requests_of(Requester requester, Supplier supplier) {
  return Event::FirstRequests +
         (4 * static_cast<unsigned>(requester) + static_cast<unsigned>(supplier));
}

/// Has a bit for each Event.
using EventSet = unsigned __int128;
static_assert(static_cast<unsigned>(Event::Count) < 128);

constexpr EventSet only(Event event) { return EventSet{1} << static_cast<unsigned>(event); }
constexpr EventSet events_from(Event first, Event last) { return 2 * only(last) - only(first); }
constexpr EventSet slots_from(Cause first, Cause last) {
  return events_from(slots_of(first), slots_of(last));
}
constexpr EventSet cycles_from(Cause first, Cause last) {
  return events_from(cycles_of(first), cycles_of(last));
}
constexpr EventSet requests_from(Requester requester, Supplier first, Supplier last) {
  return events_from(requests_of(requester, first), requests_of(requester, last));
}

constexpr EventSet kBadSpeculationSlots = slots_from(Cause::Flush, Cause::WrongPath);
constexpr EventSet kFrontEndSlots = slots_from(Cause::FetchLatency, Cause::FetchBandwidth);
constexpr EventSet kBackEndSlots = slots_from(Cause::L1Wait, Cause::Core);
constexpr EventSet kSlotEvents = events_from(Event::Slots, slots_of(Cause::Core));
constexpr EventSet kCycleEvents = only(Event::Cycles) | cycles_from(Cause::Retiring, Cause::Core);
constexpr EventSet kFloatEvents = events_from(Event::FirstFloats, Event::LastFlops);

/// One core's clock and event totals. They only grow; counters watch their differences.
class Tally {
 public:
  void add(Event event, uint64_t count = 1) { totals_[static_cast<size_t>(event)] += count; }

  [[nodiscard]] uint64_t ticks() const { return ticks_; }
  [[nodiscard]] uint64_t operator[](Event event) const {
    if (event <= Event::Slots) {
      return event == Event::Cycles ? ticks_ / kTicksPerCycle : ticks_ / slot_ticks_;
    }
    if (event < Event::FirstCycles) {
      return stored(event) / slot_ticks_;
    }
    if (event < Event::Instructions) {
      return totals_[static_cast<size_t>(event) - kCauses] / kTicksPerCycle;
    }
    if (event == Event::Branches) {
      return std::accumulate(&stored(Event::ConditionalBranches),
                             &stored(Event::InterruptReturns) + 1, uint64_t{0});
    }
    return stored(event);
  }
  /// Not for cycles, slots or the sum of all branches, which are worked out.
  [[nodiscard]] const uint64_t& stored(Event event) const {
    return totals_[static_cast<size_t>(event)];
  }
  [[nodiscard]] uint64_t sum(EventSet events) const {
    uint64_t total = 0;
    for (const unsigned half : {0U, 64U}) {
      for (auto rest = static_cast<uint64_t>(events >> half); rest != 0; rest &= rest - 1) {
        total += (*this)[static_cast<Event>(half + std::countr_zero(rest))];
      }
    }
    return total;
  }
  /// The soonest that the sum can have grown by one more than `count`, but for rare bursts. Those
  /// who wait for a count set their alarms by it.
  [[nodiscard]] uint64_t soonest_past(EventSet events, uint64_t count) const {
    constexpr uint64_t kMostFlopsInACycle = 60;
    uint64_t each = kTicksPerCycle / 4;
    if ((events & ~kCycleEvents) == 0) {
      each = kTicksPerCycle;
    } else if ((events & kFloatEvents) != 0) {
      each = kTicksPerCycle / kMostFlopsInACycle;
    } else if ((events & kSlotEvents) != 0) {
      each = slot_ticks_;
    } else if ((events & only(Event::Instructions)) != 0) {
      each = slot_ticks_ / 2;  // two can share a slot
    }
    return ticks_ + std::min(count, kNever / 2 / kTicksPerCycle) * each + 1;
  }
  [[nodiscard]] uint64_t width() const { return kTicksPerCycle / slot_ticks_; }
  /// One for each instruction, and one more for each access that a string instruction makes.
  [[nodiscard]] uint64_t ops() const {
    return (*this)[Event::Instructions] + (*this)[Event::RepeatedOps];
  }

 private:
  /// Only they move the clock.
  friend class Timing;
  friend class SlotLedger;

  void add_ticks(Cause cause, uint64_t ticks) { add(slots_of(cause), ticks); }

  uint64_t ticks_ = 0;
  uint64_t slot_ticks_ = kTicksPerCycle;
  std::array<uint64_t, static_cast<size_t>(Event::Count)> totals_{};
};

}  // namespace softpmu
