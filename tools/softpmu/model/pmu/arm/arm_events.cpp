// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/arm/arm_events.h"

#include <algorithm>
#include <array>

namespace softpmu {
namespace {

struct EventRow {
  uint16_t number;
  EventSet events;
};

constexpr EventSet kDataRefills = events_from(Event::DataFromL2, Event::DataFromDram);
constexpr EventSet kAccesses = events_from(Event::Loads, Event::Stores);

/// Arm's counters see the first cycles of a misprediction as stalls, and each core's metrics move
/// them back.
constexpr EventSet kRestartSlots = slots_from(Cause::Flush, Cause::Recovery);
constexpr uint16_t kBackEndStalls = 0x3d;
constexpr uint16_t kFrontEndStalls = 0x3e;

constexpr auto kEvents = std::to_array<EventRow>({
    {kArmSoftwareIncrement, 0},
    {0x01, events_from(Event::CodeFromL2, Event::CodeFromDram)},   // L1I_CACHE_REFILL
    {0x02, events_from(Event::ItlbL2Hits, Event::ItlbWalks1G)},    // L1I_TLB_REFILL
    {0x03, kDataRefills | only(Event::Prefetches)},                // L1D_CACHE_REFILL
    {0x04, kAccesses | only(Event::Prefetches)},                   // L1D_CACHE
    {0x05, events_from(Event::DtlbL2Hits4K, Event::DtlbWalks1G)},  // L1D_TLB_REFILL
    {0x06, only(Event::Loads)},
    {0x07, only(Event::Stores)},
    {0x08, only(Event::Instructions)},
    {0x0c, only(Event::TakenBranches)},
    {0x0e, only(Event::Returns)},
    {0x10, only(Event::Mispredicts)},
    {0x11, only(Event::Cycles)},
    {0x12, only(Event::Branches)},
    {0x14, only(Event::Fetches)},
    {0x16, kDataRefills},                                         // L2D_CACHE
    {0x17, events_from(Event::DataFromL3, Event::DataFromDram)},  // L2D_CACHE_REFILL
    {0x21, only(Event::Branches)},
    {0x22, only(Event::Mispredicts)},
    {0x23, cycles_from(Cause::Flush, Cause::Recovery) |
               cycles_from(Cause::FetchLatency, Cause::FetchBandwidth)},
    {0x24, cycles_from(Cause::L1Wait, Cause::Core)},
    {0x25, kAccesses},             // L1D_TLB
    {0x26, only(Event::Fetches)},  // L1I_TLB
    {0x2a, only(Event::DataFromDram)},
    {0x34, events_from(Event::DtlbWalks4K, Event::DtlbWalks1G)},
    {0x35, events_from(Event::ItlbWalks4K, Event::ItlbWalks1G)},
    {0x36, events_from(Event::DataFromL3, Event::DataFromDram)},  // LL_CACHE_RD
    {0x37, only(Event::DataFromDram)},
    {0x3a, only(slots_of(Cause::Retiring))},
    {0x3b, only(slots_of(Cause::Retiring)) | only(slots_of(Cause::WrongPath))},
    {kBackEndStalls, kBackEndSlots},
    {kFrontEndStalls, kFrontEndSlots | kRestartSlots},
    {0x3f, kFrontEndSlots | kBackEndSlots | kRestartSlots},
    {0x4005, only(cycles_of(Cause::DramWait))},  // STALL_BACKEND_MEM
    {0x811f, only(Event::LoggedBranches)},
    {0x8162, cycles_from(Cause::Flush, Cause::Recovery)},
});

}  // namespace

std::optional<EventSet> decode_arm_event(uint64_t number, bool is_neoverse_n2) {
  const auto* row = std::ranges::find(kEvents, number, &EventRow::number);
  if (row == kEvents.end()) {
    return std::nullopt;
  }
  // The N2's metrics expect the recovery in the back end, and not in the front.
  const bool moves = is_neoverse_n2 && (number == kBackEndStalls || number == kFrontEndStalls);
  return row->events ^ (moves ? only(slots_of(Cause::Recovery)) : 0);
}

std::vector<EventCode> arm_event_codes() {
  std::vector<EventCode> codes;
  codes.reserve(kEvents.size());
  for (const EventRow& row : kEvents) {
    codes.push_back({.config = row.number});
  }
  return codes;
}

}  // namespace softpmu
