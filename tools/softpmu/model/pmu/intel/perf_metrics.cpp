// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/intel/perf_metrics.h"

#include <algorithm>
#include <array>

namespace softpmu {
namespace {

constexpr uint64_t kWhole = 255;
constexpr uint64_t kMostSlots = (uint64_t{1} << 48) - 1;

constexpr size_t kTopLevelBytes = 4;
/// Each of the last four is a part of the one four places before it.
constexpr std::array kUseByByte{
    &SlotUse::retiring,   &SlotUse::bad_speculation, &SlotUse::front_end,     &SlotUse::back_end,
    &SlotUse::string_ops, &SlotUse::mispredicts,     &SlotUse::fetch_latency, &SlotUse::memory};

SlotUse slot_use(const Tally& tally) {
  return {.retiring = tally[slots_of(Cause::Retiring)],
          .bad_speculation = tally.sum(kBadSpeculationSlots),
          .front_end = tally.sum(kFrontEndSlots),
          .back_end = tally.sum(kBackEndSlots),
          .string_ops = tally[Event::RepeatedOps],
          .mispredicts = tally.sum(kBadSpeculationSlots),
          .fetch_latency = tally[slots_of(Cause::FetchLatency)],
          .memory = tally.sum(slots_from(Cause::L1Wait, Cause::DramWait))};
}

}  // namespace

bool PerfMetrics::advance(const Tally& tally, bool counting) {
  const SlotUse totals = slot_use(tally);
  for (const auto use : kUseByByte) {
    counted_.*use += counting ? totals.*use - seen_.*use : 0;
  }
  seen_ = totals;
  const bool overflowed = counting && counted_.all() > kMostSlots;
  if (overflowed) {
    counted_ = {};
  }
  return overflowed;
}

uint64_t PerfMetrics::read() const {
  const uint64_t slots = counted_.all();
  if (slots == 0) {
    return 0;
  }
  const auto share = [slots](uint64_t part) { return (part * kWhole + slots / 2) / slots; };

  // Rounding the running sum, and not each part, keeps the four from adding up to 254 or 256.
  uint64_t value = 0;
  uint64_t so_far = 0;
  for (size_t byte = 0; byte < kTopLevelBytes; ++byte) {
    const uint64_t part = counted_.*kUseByByte[byte];
    const uint64_t whole = share(so_far + part) - share(so_far);
    so_far += part;
    value |= whole << 8 * byte;
    if (const size_t detail = byte + kTopLevelBytes; detail < bytes_) {
      const uint64_t within = counted_.*kUseByByte[detail];
      value |= (within == part ? whole : std::min(share(within), whole)) << 8 * detail;
    }
  }
  return value;
}

void PerfMetrics::write(uint64_t value, uint64_t slots) {
  for (size_t byte = 0; byte < kUseByByte.size(); ++byte) {
    counted_.*kUseByByte[byte] = byte < bytes_ ? slots * (value >> 8 * byte & kWhole) / kWhole : 0;
  }
}

}  // namespace softpmu
