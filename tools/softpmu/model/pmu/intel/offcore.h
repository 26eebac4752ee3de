// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/events/tally.h"
#include "model/presets/vendor_pmu.h"

namespace softpmu {

/// What an off-core response event counts with this filter. It is empty if the filter draws a
/// distinction that the model does not, as between kinds of snoop or of prefetch.
EventSet decode_offcore_filter(uint64_t filter, IntelCore core);

}  // namespace softpmu
