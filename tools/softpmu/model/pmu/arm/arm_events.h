// SPDX-License-Identifier: GPL-2.0-only
// What an Arm event number counts.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/events/tally.h"
#include "model/pmu/event_code.h"

namespace softpmu {

/// It counts writes to PMSWINC_EL0, and none of the core's events.
constexpr uint16_t kArmSoftwareIncrement = 0;

/// Nothing, for an event that the model lacks.
std::optional<EventSet> decode_arm_event(uint64_t number, bool is_neoverse_n2 = false);

std::vector<EventCode> arm_event_codes();

}  // namespace softpmu
