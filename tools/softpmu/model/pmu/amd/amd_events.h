// SPDX-License-Identifier: GPL-2.0-only
// What an AMD event select counts.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/events/tally.h"
#include "model/pmu/event_code.h"
#include "model/presets/vendor_pmu.h"

namespace softpmu {

/// The model's events that a control register selects. There is no answer unless the model counts
/// the event, every bit of its unit mask, and its modifiers.
std::optional<EventSet> decode_amd_event(uint64_t control, const AmdPmu& pmu);

/// The part of a control register that says what to count.
EventCode amd_event_code(uint64_t control);

/// Whether the counter only lends its bits to its neighbour, and has no event of its own.
bool is_amd_merge_event(uint64_t control);

/// One for each row of the table.
std::vector<EventCode> amd_event_codes();

}  // namespace softpmu
