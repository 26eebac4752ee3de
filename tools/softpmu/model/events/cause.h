// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/events/level.h"

namespace softpmu {

/// What became of a slot, which is a chance to dispatch and retire an op. Each has exactly one.
enum class Cause : uint8_t {
  Retiring,

  // Bad speculation. Vendors differ in where they count the first two.
  /// The front end is emptied.
  Flush,
  /// The back end returns to the branch.
  Recovery,
  WrongPath,

  // The front end.
  FetchLatency,
  FetchBandwidth,

  // The back end: data that comes from each distance, or anything else.
  L1Wait,
  L2Wait,
  L3Wait,
  DramWait,
  Core,
};

constexpr size_t kCauses = static_cast<size_t>(Cause::Core) + 1;

constexpr Cause wait_for(Level level) {
  return static_cast<Cause>(static_cast<unsigned>(Cause::L1Wait) + distance_of(level));
}

}  // namespace softpmu
