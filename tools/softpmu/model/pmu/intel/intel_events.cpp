// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/intel/intel_events.h"

#include <array>
#include <span>
#include <utility>

#include "common/bits.h"
#include "model/pmu/intel/offcore.h"

namespace softpmu {
namespace {

using enum Event;

constexpr Field kEvent{7, 0};
constexpr Field kUnitMask{15, 8};
constexpr Field kEdge{18};
constexpr Field kAnyThread{21};
constexpr Field kInvert{23};
constexpr Field kCountMask{31, 24};
constexpr Field kInTransaction{33, 32};

using intel_code::kEventAndMask, intel_code::kLoadLatency;
constexpr uint16_t kStoreLatency = 0x02cd;
constexpr uint16_t kConditionalsOrTaken = 0x01c4;
/// All ops, until Ice Lake made it those of instructions that have several.
constexpr uint16_t kAllOrHeavyOps = 0x01c2;

/// Ops that were fetched and then dropped, which perf's top-down formulas subtract.
constexpr uint16_t kDroppedOpsOnIceLake = 0x100d;
constexpr uint16_t kDroppedOpsOnSapphireRapids = 0x10ad;

/// The events that go with the two off-core response registers: up to Ice Lake, and since.
constexpr std::array<std::pair<uint64_t, uint64_t>, 2> kOffcoreEvents{{{0xb7, 0xbb}, {0x2a, 0x2b}}};
constexpr uint64_t kFrontEndEvent = 0xc6;
constexpr uint64_t kL2RequestsEvent = 0x24;
/// It came with Skylake. Its last two bits are for AVX-512, which no guest can run.
constexpr uint64_t kFloatEvent = 0xc7;

constexpr EventSet loads_between(Level first, Level last) {
  return events_from(loads_from(first), loads_from(last));
}
constexpr EventSet kL1LoadMisses = loads_between(Level::L2, Level::Io);
constexpr EventSet kOps = only(Instructions) | only(RepeatedOps);
constexpr EventSet kItlbWalks = events_from(ItlbWalks4K, ItlbWalks1G);
constexpr EventSet kL1iMisses = events_from(CodeFromL2, CodeFromDram);
constexpr EventSet kL3Misses = only(DataFromDram) | only(CodeFromDram);
constexpr EventSet kRetiring = only(slots_of(Cause::Retiring));
constexpr EventSet kIssued = kRetiring | only(slots_of(Cause::WrongPath));
constexpr EventSet kRecovering = cycles_from(Cause::Flush, Cause::Recovery);
constexpr EventSet kStarved = only(cycles_of(Cause::FetchLatency));
constexpr EventSet kCodeBeyondL2 = events_from(CodeFromL3, CodeFromDram);

constexpr EventSet l2_hits(Requester requester) {
  return only(requests_of(requester, Supplier::L2));
}
constexpr EventSet l2_misses(Requester requester) {
  return requests_from(requester, Supplier::L3, Supplier::Remote);
}
constexpr EventSet waits_from(Cause nearest) { return cycles_from(nearest, Cause::DramWait); }
constexpr EventSet floats(FloatShape shape) { return only(instructions_of(shape)); }

struct Row {
  /// The unit mask, then the event.
  uint16_t code;
  EventSet plus;
  EventSet minus = 0;
};

/// A row that holds only from one generation to another. Its code includes the count mask.
struct DatedRow {
  uint32_t code;
  IntelCore first;
  IntelCore last;
  EventSet plus;
};

/// Where generations differ in an event's code, each code is here.
constexpr auto kWholeCodes = std::to_array<Row>({
    {0x003c, only(Cycles)},
    {0x013c, only(Cycles)},
    {0x023c, only(Cycles)},  // with the core's other thread idle
    {0x01a4, only(Slots)},
    {0x00c0, only(Instructions)},
    {0x01c0, only(Instructions)},
    {0x01c2, kOps},
    {0x02c2, kRetiring},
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
    {0x019c, kFrontEndSlots},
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
    {0x02cd, only(Stores)},
    {0x81d0, only(Loads)},
    {0x82d0, only(Stores)},
    {0x11d0, only(LoadWalks)},
    {0x12d0, only(StoreWalks)},
    {0x21d0, only(LockedLoads)},
    {0x41d0, only(SplitLoads)},
    {0x42d0, only(SplitStores)},
});

/// These count the sum of the rows whose bit is in the unit mask. Their other bits are for
/// sources that the modelled core never has, and add nothing.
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
    {0x01c7, floats(FloatShape::Double)},
    {0x02c7, floats(FloatShape::Single)},
    {0x04c7, floats(FloatShape::Double128)},
    {0x08c7, floats(FloatShape::Single128)},
    {0x10c7, floats(FloatShape::Double256)},
    {0x20c7, floats(FloatShape::Single256)},
});

constexpr IntelCore kHaswell = IntelCore::Haswell;
constexpr IntelCore kSkylake = IntelCore::Skylake;
constexpr IntelCore kIceLake = IntelCore::IceLake;
constexpr IntelCore kNewest = IntelCore::SapphireRapids;

constexpr auto kDatedCodes = std::to_array<DatedRow>({
    {0x010e, kHaswell, kIceLake, kIssued},
    {0x01ae, kNewest, kNewest, kIssued},
    {0x0100'030d, kHaswell, kHaswell, kRecovering},
    {0x010d, kSkylake, kIceLake, kRecovering},
    {0x01ad, kNewest, kNewest, kRecovering},
    {0x02a4, kIceLake, kNewest, kBackEndSlots},
    {0x04a4, kNewest, kNewest, kBadSpeculationSlots},
    {0x08a4, kIceLake, kNewest, kBadSpeculationSlots},
    {0x10a4, kNewest, kNewest, slots_from(Cause::L1Wait, Cause::DramWait)},
    // Cycles in which the front end delivered nothing: the count mask is the width.
    {0x0400'019c, kHaswell, kSkylake, kStarved},
    {0x0500'019c, kIceLake, kIceLake, kStarved},
    {0x0600'019c, kNewest, kNewest, kStarved},
    // CYCLE_ACTIVITY's and MEMORY_ACTIVITY's stalls
    {0x0600'06a3, kHaswell, kHaswell, waits_from(Cause::L1Wait)},
    {0x1400'14a3, kSkylake, kIceLake, waits_from(Cause::L1Wait)},
    {0x0c00'0ca3, kHaswell, kNewest, waits_from(Cause::L2Wait)},
    {0x0500'05a3, kHaswell, kNewest, waits_from(Cause::L3Wait)},
    {0x0600'06a3, kSkylake, kNewest, waits_from(Cause::DramWait)},
    {0x0300'0347, kNewest, kNewest, waits_from(Cause::L2Wait)},
    {0x0500'0547, kNewest, kNewest, waits_from(Cause::L3Wait)},
    {0x0900'0947, kNewest, kNewest, waits_from(Cause::DramWait)},
    {0x04c2, kSkylake, kSkylake, only(FusedBranches)},
    {0x10c0, kNewest, kNewest, only(FusedBranches)},
    {0x3079, kHaswell, kIceLake, only(RepeatedOps)},  // from the microcode sequencer
    {0x01c5, kHaswell, kSkylake, only(ConditionMispredicts)},
    {0x11c5, kIceLake, kNewest, only(ConditionMispredicts)},
    {0x08c5, kIceLake, kNewest, only(ReturnMispredicts)},
    {0x80c5, kIceLake, kNewest, only(IndirectMispredicts)},
    {0x0f32, kSkylake, kIceLake, only(SoftwarePrefetches)},
    {0x0f40, kNewest, kNewest, only(SoftwarePrefetches)},
    // L2_TRANS
    {0x01f0, kHaswell, kHaswell, l2_hits(Requester::Load) | l2_misses(Requester::Load)},
    {0x02f0, kHaswell, kHaswell, l2_hits(Requester::Store) | l2_misses(Requester::Store)},
    // OFFCORE_REQUESTS
    {0x01b0, kHaswell, kIceLake, l2_misses(Requester::Load)},
    {0x02b0, kHaswell, kIceLake, kCodeBeyondL2},
    {0x04b0, kHaswell, kIceLake, l2_misses(Requester::Store)},
    {0x0121, kNewest, kNewest, l2_misses(Requester::Load)},
    {0x0221, kNewest, kNewest, kCodeBeyondL2},
    {0x0421, kNewest, kNewest, l2_misses(Requester::Store)},
});

/// L2_RQSTS, whose unit mask has a bit for each kind of request, and others for hits and misses.
EventSet l2_requests(uint64_t unit_mask) {
  constexpr Field kMisses{5};
  constexpr Field kHits{7, 6};
  // Software's prefetches have one of the two bits, but the model keeps them with the hardware's.
  constexpr Field kPrefetches{4};
  struct Kind {
    Field bit;
    EventSet hits;
    EventSet misses;
  };
  EventSet events = 0;
  for (const Kind& kind :
       {Kind{Field{0}, l2_hits(Requester::Load), l2_misses(Requester::Load)},
        Kind{Field{1}, l2_hits(Requester::Store), l2_misses(Requester::Store)},
        Kind{Field{2}, only(CodeFromL2), kCodeBeyondL2},
        Kind{kPrefetches, l2_hits(Requester::Prefetch), l2_misses(Requester::Prefetch)}}) {
    if (kind.bit.test(unit_mask)) {
      events |=
          (kHits.test(unit_mask) ? kind.hits : 0) | (kMisses.test(unit_mask) ? kind.misses : 0);
    }
  }
  return events;
}

/// For the events whose unit mask, or filter, is more than a sum of bits.
EventSet decode_matrix(uint64_t code, IntelCore core, const IntelEventFilters& filters) {
  const uint64_t event = kEvent.get(code);
  const auto [first, second] = kOffcoreEvents[core == IntelCore::SapphireRapids ? 1 : 0];
  if ((event == first || event == second) && kUnitMask.get(code) == 1) {
    return decode_offcore_filter(filters.offcore[event == first ? 0 : 1], core);
  }
  return event == kL2RequestsEvent ? l2_requests(kUnitMask.get(code)) : 0;
}

IntelEvent::Data data_of(uint64_t select) {
  const uint64_t event = kEvent.get(select);
  if (event == 0xd0) {
    return (kUnitMask.get(select) & 2) != 0 ? IntelEvent::Data::Store : IntelEvent::Data::Load;
  }
  if (kEventAndMask.get(select) == kStoreLatency) {
    return IntelEvent::Data::Store;
  }
  const bool load = kEventAndMask.get(select) == kLoadLatency || (event >= 0xd1 && event <= 0xd3);
  return load ? IntelEvent::Data::Load : IntelEvent::Data::None;
}

/// What is counted with edge detection, inversion or a count mask, where `plain` would be without.
EventSet with_modifiers(uint64_t modifiers, EventSet plain) {
  constexpr uint64_t kMoreThanAnyWidth = 9;
  const uint64_t least = kCountMask.get(modifiers);
  if (kInvert.test(modifiers)) {
    // No cycle retires this many, so the inverse counts every cycle. Drivers rely on that.
    const bool every_cycle = (plain & (only(Instructions) | kRetiring)) != 0 &&
                             least >= kMoreThanAnyWidth && !kEdge.test(modifiers);
    return every_cycle ? only(Cycles) : 0;
  }
  if (kEdge.test(modifiers)) {
    return plain == kRecovering && least <= 1 ? only(Mispredicts) : 0;
  }
  // What counts cycles happens at most once in each.
  return least == 1 && (plain & ~kCycleEvents) == 0 ? plain : 0;
}

/// As the tables that hold for every core have it.
IntelEvent look_up(uint64_t select, IntelCore core, const IntelEventFilters& filters) {
  const uint64_t code = kEventAndMask.get(select);
  IntelEvent event{.plus = decode_matrix(code, core, filters),
                   .data = data_of(select),
                   .measures_latency = code == kLoadLatency || code == kStoreLatency};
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
  return event;
}

}  // namespace

IntelEvent decode_intel_event(uint64_t select, IntelCore core, const IntelEventFilters& filters) {
  const uint64_t code = kEventAndMask.get(select);
  IntelEvent event = look_up(select, core, filters);
  if (code == kLoadLatency && filters.every_load_is_slow) {
    event.plus = only(Loads);
  } else if (code == kConditionalsOrTaken && core >= IntelCore::IceLake) {
    event.plus |= only(TakenBranches);
    event.minus = only(Branches);
  }
  if ((code == kAllOrHeavyOps && core >= IntelCore::IceLake) ||
      (code == kStoreLatency && core < IntelCore::SapphireRapids) ||
      (kEvent.get(code) == kFloatEvent && core == kHaswell) || kInTransaction.test(select)) {
    return {};
  }

  // A row may have the count mask as a part of its code, which then modifies nothing more.
  uint64_t modifiers = select & (kEdge.mask() | kInvert.mask() | kCountMask.mask());
  for (const DatedRow& row : kDatedCodes) {
    const bool matches = row.code == code || row.code == (code | (select & kCountMask.mask()));
    if (matches && core >= row.first && core <= row.last) {
      event.plus = row.plus;
      modifiers &= ~uint64_t{row.code};
    }
  }

  if (modifiers != 0) {
    event.plus = with_modifiers(modifiers, event.plus);
    event.minus = 0;
  } else {
    event.never_happens =
        (kEvent.get(code) == kFloatEvent && kUnitMask.test(code) && event.plus == 0) ||
        (code == kDroppedOpsOnIceLake && core == IntelCore::IceLake) ||
        (code == kDroppedOpsOnSapphireRapids && core == IntelCore::SapphireRapids);
  }
  return event;
}

EventCode intel_event_code(uint64_t select, const IntelEventFilters& filters) {
  const uint64_t config = select & (kEventAndMask.mask() | kEdge.mask() | kAnyThread.mask() |
                                    kInvert.mask() | kCountMask.mask() | kInTransaction.mask());
  const uint64_t event = kEvent.get(select);
  for (const auto& [first, second] : kOffcoreEvents) {
    if (event == first || event == second) {
      // The driver takes whichever of the two is free, and perf names only the first.
      return {.config = config - event + first, .config1 = filters.offcore[event == first ? 0 : 1]};
    }
  }
  return {.config = config, .config1 = event == kFrontEndEvent ? filters.front_end : 0};
}

std::vector<EventCode> intel_event_codes() {
  std::vector<EventCode> codes{{.config = kDroppedOpsOnIceLake},
                               {.config = kDroppedOpsOnSapphireRapids},
                               {.config = 0x010d | kEdge.mask() | kCountMask.put(1)}};
  for (const DatedRow& row : kDatedCodes) {
    codes.push_back({.config = row.code});
  }
  for (const std::span<const Row> rows : {std::span<const Row>(kWholeCodes), {kCodeBits}}) {
    for (const Row& row : rows) {
      codes.push_back({.config = row.code});
    }
  }
  return codes;
}

}  // namespace softpmu
