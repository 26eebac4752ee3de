// SPDX-License-Identifier: GPL-2.0-only
#include "model/intel_events.h"

#include <array>

#include "model/bits.h"

namespace softpmu {
namespace {

using enum Event;

constexpr Field kEvent{7, 0};
constexpr Field kUnitMask{15, 8};
constexpr Field kEventAndMask{15, 0};
constexpr Field kEdge{18};
constexpr Field kInvert{23};
constexpr Field kCountMask{31, 24};

constexpr uint16_t kPreciseDistribution = 0x01c0;
constexpr uint16_t kLoadLatency = 0x01cd;
constexpr uint16_t kConditionalsOrTaken = 0x01c4;

constexpr EventSet loads_between(Level first, Level last) {
  return events_from(loads_from(first), loads_from(last));
}
constexpr EventSet kL1LoadMisses = loads_between(Level::L2, Level::Io);
constexpr EventSet kOps = only(Instructions) | only(RepeatedOps);
constexpr EventSet kItlbWalks = events_from(ItlbWalks4K, ItlbWalks1G);
constexpr EventSet kL1iMisses = events_from(CodeFromL2, CodeFromDram);
constexpr EventSet kL3Misses = only(DataFromDram) | only(CodeFromDram);

struct Row {
  /// The unit mask, then the event.
  uint16_t code;
  EventSet plus;
  EventSet minus = 0;
};

/// Where generations differ in an event's code, each code is here.
constexpr auto kWholeCodes = std::to_array<Row>({
    {0x003c, only(Cycles)},
    {0x013c, only(Cycles)},
    {0x01a4, only(Slots)},
    {0x00c0, only(Instructions)},
    {0x01c0, only(Instructions)},
    {0x01c2, kOps},
    {0x02c2, kOps},
    {0x00c4, only(Branches)},
    {0x04c4, only(Branches)},
    {0x01c4, only(ConditionalBranches)},
    {0x11c4, only(ConditionalBranches)},
    {0x02c4, only(Calls) | only(IndirectCalls)},
    {0x08c4, only(Returns)},
    {0x10c4, only(Branches), only(TakenBranches)},
    {0x20c4, only(TakenBranches)},
    {0x40c4, only(FarBranches) | only(InterruptReturns)},
    {0x00c5, only(Mispredicts)},
    {0x04c5, only(Mispredicts)},
    {0x4f2e, kL3Misses | only(DataFromL3) | only(CodeFromL3)},
    {0x412e, kL3Misses},
    {0x0151, only(LoadMisses) | only(StoreMisses) | only(Prefetches)},
    {0x0280, kL1iMisses},
    {0x0283, kL1iMisses},
    {0x0108, only(LoadWalks)},
    {0x0e08, only(LoadWalks)},
    {0x0e12, only(LoadWalks)},
    {0x0149, only(StoreWalks)},
    {0x0e49, only(StoreWalks)},
    {0x0e13, only(StoreWalks)},
    {0x0185, kItlbWalks},
    {0x0e85, kItlbWalks},
    {0x0e11, kItlbWalks},
    {0x2085, only(ItlbL2Hits)},
    {0x6085, only(ItlbL2Hits)},
    {0x01cd, only(SlowLoads)},
    {0x81d0, only(Loads)},
    {0x82d0, only(Stores)},
    {0x11d0, only(LoadWalks)},
    {0x12d0, only(StoreWalks)},
    {0x21d0, only(LockedLoads)},
    {0x41d0, only(SplitLoads)},
    {0x42d0, only(SplitStores)},
});

/// These count the sum of the rows whose bit is in the unit mask.
constexpr auto kCodeBits = std::to_array<Row>({
    {0x01d1, only(Loads), kL1LoadMisses},
    {0x02d1, loads_between(Level::L2, Level::L2)},
    {0x04d1, loads_between(Level::L3, Level::PeerModified)},
    {0x08d1, kL1LoadMisses},
    {0x10d1, loads_between(Level::L3, Level::Io)},
    {0x20d1, loads_between(Level::NearCache, Level::FarDram)},
    {0x02d2, only(loads_from(Level::Peer))},
    {0x04d2, only(loads_from(Level::PeerModified))},
    {0x08d2, only(loads_from(Level::L3))},
    {0x01d3, only(loads_from(Level::Dram))},
    {0x02d3, only(loads_from(Level::FarDram))},
    {0x04d3, only(loads_from(Level::FarModified))},
    {0x08d3, only(loads_from(Level::FarCache))},
});

IntelEvent::Data data_of(uint64_t select) {
  const uint64_t event = kEvent.get(select);
  if (event == 0xd0) {
    return (kUnitMask.get(select) & 2) != 0 ? IntelEvent::Data::Store : IntelEvent::Data::Load;
  }
  const bool load = kEventAndMask.get(select) == kLoadLatency || (event >= 0xd1 && event <= 0xd3);
  return load ? IntelEvent::Data::Load : IntelEvent::Data::None;
}

}  // namespace

IntelEvent decode_intel_event(uint64_t select, unsigned perfmon_version, bool every_load_is_slow) {
  const uint64_t code = kEventAndMask.get(select);
  IntelEvent event{.data = data_of(select), .precise_distribution = code == kPreciseDistribution};
  for (const Row& row : kWholeCodes) {
    if (row.code == code) {
      event.plus = row.plus;
      event.minus = row.minus;
    }
  }
  for (const Row& row : kCodeBits) {
    if (kEvent.get(row.code) == kEvent.get(code) && kUnitMask.test(row.code & code)) {
      event.plus |= row.plus;
      event.minus |= row.minus;
    }
  }

  if (code == kLoadLatency && every_load_is_slow) {
    event.plus = only(Loads);
  } else if (code == kConditionalsOrTaken && perfmon_version >= 5) {
    event.plus |= only(TakenBranches);
    event.minus = only(Branches);
  }

  if (kEdge.test(select) || kInvert.test(select) || kCountMask.test(select)) {
    // No cycle retires this many, so the inverse counts every cycle. Drivers rely on that.
    const bool every_cycle = (event.plus & only(Instructions)) != 0 && !kEdge.test(select) &&
                             kInvert.test(select) &&
                             kCountMask.get(select) > kTicksPerCycle / kTicksPerOp;
    event.plus = every_cycle ? only(Cycles) : 0;
    event.minus = 0;
  }
  return event;
}

}  // namespace softpmu
