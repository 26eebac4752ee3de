// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/bits.h"
#include "model/events/tally.h"
#include "model/pmu/event_code.h"
#include "model/presets/vendor_pmu.h"

namespace softpmu {

/// What an Intel event select counts: the sum of some of the model's events, less some others.
struct IntelEvent {
  /// The access that a PEBS record of the event describes.
  enum class Data : uint8_t { None, Load, Store };

  EventSet plus = 0;
  EventSet minus = 0;
  Data data = Data::None;
  /// Its records give the access's source and latency.
  bool measures_latency = false;
  /// It counts something that the modelled core never does, so its zero is true.
  bool never_happens = false;

  [[nodiscard]] bool is_counted() const { return plus != 0 || never_happens; }
  [[nodiscard]] uint64_t total(const Tally& tally) const {
    return tally.sum(plus) - tally.sum(minus);
  }
};

/// The registers in which some events keep a filter.
struct IntelEventFilters {
  std::array<uint64_t, 2> offcore{};
  /// The model counts none of its events.
  uint64_t front_end = 0;
  /// The load latency threshold is below that of an L1 hit.
  bool every_load_is_slow = false;
};

/// An event that the model lacks counts nothing.
IntelEvent decode_intel_event(uint64_t select, IntelCore core, const IntelEventFilters& filters);

/// Unit masks and events that the counters treat specially.
namespace intel_code {
constexpr Field kEventAndMask{15, 0};
constexpr uint16_t kPreciseInstructions = 0x01c0;
constexpr uint16_t kLoadLatency = 0x01cd;
/// Sapphire Rapids needs this beside load latency, and its count is then ignored. On its own it
/// counts loads that a store blocks, which the model does not.
constexpr uint16_t kAuxiliary = 0x8203;
}  // namespace intel_code

/// The part of an event select that says what to count, with its filter.
EventCode intel_event_code(uint64_t select, const IntelEventFilters& filters);

/// One for each row of the tables, of any generation.
std::vector<EventCode> intel_event_codes();

}  // namespace softpmu
