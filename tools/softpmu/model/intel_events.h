// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/tally.h"

namespace softpmu {

/// What an Intel event select counts: the sum of some of the model's events, less some others.
struct IntelEvent {
  /// The access that a PEBS record of the event describes.
  enum class Data : uint8_t { None, Load, Store };

  EventSet plus = 0;
  EventSet minus = 0;
  Data data = Data::None;
  /// PEBS samples the event that overflows the counter, not the one after it.
  bool precise_distribution = false;

  [[nodiscard]] uint64_t total(const Tally& tally) const {
    return tally.sum(plus) - tally.sum(minus);
  }
};

/// An event that the model lacks counts nothing. `every_load_is_slow` says that the load latency
/// threshold is below that of an L1 hit.
IntelEvent decode_intel_event(uint64_t select, unsigned perfmon_version, bool every_load_is_slow);

}  // namespace softpmu
