// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/amd/amd_events.h"

#include <array>

#include "common/bits.h"

namespace softpmu {
namespace {

using enum Event;

constexpr Field kSelectLow{7, 0};
constexpr Field kUnitMask{15, 8};
constexpr Field kEdge{18};
constexpr Field kInvert{23};
constexpr Field kCountMask{31, 24};
constexpr Field kSelectHigh{35, 32};
constexpr Field kGuestOnly{40};
constexpr Field kHostOnly{41};

constexpr uint64_t kMergeEvent = 0xfff;
constexpr uint16_t kFlopsEvent = 0x003;
/// From Zen 5, its unit mask can choose a type of number.
constexpr uint8_t kFlopTypeBits = 0xe0;
/// Its unit mask is one choice, and not a sum of bits.
constexpr uint16_t kNoRetireEvent = 0x0d6;
constexpr uint8_t kWaitingForLoad = 0xa2;
constexpr uint16_t kEmptySlotsEvent = 0x1a0;
constexpr EventSet kStarvedCycles = only(cycles_of(Cause::FetchLatency));
constexpr uint8_t kAnyBits = 0xff;
constexpr EventSet kCodeMisses = events_from(CodeFromL2, CodeFromDram);

/// An event select counts the sum of the rows whose `unit_mask` bits are all set.
struct Row {
  uint16_t select;
  uint8_t unit_mask;
  EventSet events;
  /// Bits that may be set beside them. What those would count is in this row already, or never
  /// happens in the modelled core.
  uint8_t covers = 0;
};

constexpr auto kRows = std::to_array<Row>({
    {kFlopsEvent, 0x01, only(flops_of(FloatKind::Add)), 0xf0},
    {kFlopsEvent, 0x02, only(flops_of(FloatKind::Multiply)), 0xf0},
    {kFlopsEvent, 0x04, only(flops_of(FloatKind::Divide)), 0xf0},
    {kFlopsEvent, 0x08, only(flops_of(FloatKind::Fused)), 0xf0},
    // Locks that committed speculatively, which the modelled core never does. rr checks for them.
    {0x025, 0x08, 0},
    {0x029, 0x01, only(Loads), 0x04},
    {0x029, 0x02, only(Stores), 0x04},
    {0x040, 0, only(Loads) | only(Stores), kAnyBits},
    {0x043, 0x01, only(DataFromL2)},
    {0x043, 0x02, only(DataFromL3)},
    {0x043, 0x08, only(DataFromDram), 0xf4},
    {0x045, 0x01, only(DtlbL2Hits4K), 0x22},
    {0x045, 0x04, only(DtlbL2Hits2M), 0x22},
    {0x045, 0x08, only(DtlbL2Hits1G), 0x22},
    {0x045, 0x10, only(DtlbWalks4K), 0x22},
    {0x045, 0x40, only(DtlbWalks2M), 0x22},
    {0x045, 0x80, only(DtlbWalks1G), 0x22},
    {0x04b, 0x07, only(SoftwarePrefetches), 0xf8},
    {0x05a, 0x0b, only(Prefetches), kAnyBits},
    {0x060, 0x10, kCodeMisses, 0x2f},
    {0x060, 0x40, only(StoreMisses), 0x2f},
    {0x060, 0x80, only(LoadMisses), 0x2f},
    {0x064, 0x01, only(CodeFromL3) | only(CodeFromDram)},
    {0x064, 0x04, only(CodeFromL2), 0x02},
    {0x064, 0x08, only(DataFromL3) | only(DataFromDram)},
    {0x064, 0x40, only(DataFromL2), 0xb0},
    {0x076, 0, only(Cycles), kAnyBits},
    {0x080, 0, only(Fetches), kAnyBits},
    {0x081, 0, kCodeMisses, kAnyBits},
    {0x084, 0, only(ItlbL2Hits), kAnyBits},
    {0x085, 0x01, only(ItlbWalks4K), 0xf8},
    {0x085, 0x02, only(ItlbWalks2M), 0xf8},
    {0x085, 0x04, only(ItlbWalks1G), 0xf8},
    // Restarts that no branch caused, which the modelled core never has.
    {0x096, 0, 0, kAnyBits},
    {0x09f, 0x01, 0},
    {0x0a9, 0, cycles_from(Cause::Flush, Cause::Recovery) | kStarvedCycles, kAnyBits},
    {0x0aa, 0x03, slots_from(Cause::Retiring, Cause::WrongPath), 0xfc},
    {0x0c0, 0, only(Instructions), kAnyBits},
    {0x0c1, 0, only(slots_of(Cause::Retiring)), kAnyBits},
    {0x0c2, 0, only(Branches), kAnyBits},
    {0x0c3, 0, only(Mispredicts), kAnyBits},
    {0x0c4, 0, only(TakenBranches), kAnyBits},
    {0x0c8, 0, only(Returns), kAnyBits},
    {0x0c9, 0, only(ReturnMispredicts), kAnyBits},
    {0x0ca, 0, only(IndirectMispredicts), kAnyBits},
    {0x0d1, 0, only(ConditionalBranches), kAnyBits},
    {kNoRetireEvent, 0x02, cycles_from(Cause::L1Wait, Cause::Core)},
    {kNoRetireEvent, kWaitingForLoad, cycles_from(Cause::L1Wait, Cause::DramWait)},
    {0x120, 0x01, only(Cycles), kAnyBits},
    {kEmptySlotsEvent, 0x01, kFrontEndSlots},
    {kEmptySlotsEvent, 0x1e, kBackEndSlots},
    // Those that the core's other thread took, of which it has none.
    {kEmptySlotsEvent, 0x60, 0},
    {0x1c2, 0, only(RepeatedOps), kAnyBits},
});

uint64_t select_of(uint64_t control) {
  return kSelectHigh.get(control) << 8 | kSelectLow.get(control);
}

/// The model cannot tell a nested guest from its host, and calls everything the host's.
bool is_guest_only(uint64_t control) {
  return kGuestOnly.test(control) && !kHostOnly.test(control);
}

uint64_t modifiers_of(uint64_t control) {
  return (control & (kEdge.mask() | kInvert.mask() | kCountMask.mask())) |
         kGuestOnly.flag(is_guest_only(control));
}

}  // namespace

std::optional<EventSet> decode_amd_event(uint64_t control, const AmdPmu& pmu) {
  const uint64_t select = select_of(control);
  const uint64_t unit_mask = kUnitMask.get(control);
  std::optional<EventSet> events;
  uint64_t covered = 0;
  for (const Row& row : kRows) {
    const bool chosen =
        select == kNoRetireEvent ? row.unit_mask == unit_mask : (row.unit_mask & ~unit_mask) == 0;
    if (row.select == select && chosen) {
      events = events.value_or(0) | row.events;
      covered |= row.unit_mask | row.covers;
    }
  }
  if (select == kFlopsEvent && pmu.zen >= 5) {
    covered &= ~kFlopTypeBits;
  }
  if ((unit_mask & ~covered) != 0) {
    return std::nullopt;
  }
  if (events == kFrontEndSlots && modifiers_of(control) == kCountMask.put(pmu.top_down_width()) &&
      modifiers_of(control) != 0) {
    return kStarvedCycles;
  }
  return modifiers_of(control) == 0 ? events : std::nullopt;
}

EventCode amd_event_code(uint64_t control) {
  return {.config = (control & (kSelectLow.mask() | kUnitMask.mask() | kSelectHigh.mask())) |
                    modifiers_of(control)};
}

bool is_amd_merge_event(uint64_t control) { return select_of(control) == kMergeEvent; }

std::vector<EventCode> amd_event_codes() {
  std::vector<EventCode> codes;
  codes.reserve(kRows.size());
  for (const Row& row : kRows) {
    codes.push_back({.config = kSelectLow.put(row.select) | kSelectHigh.put(row.select >> 8) |
                               kUnitMask.put(row.unit_mask)});
  }
  return codes;
}

}  // namespace softpmu
