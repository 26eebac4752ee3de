// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string_view>

#include "model/presets/preset.h"

namespace softpmu {

/// Such a name is safe in QEMU's options, in JSON and on a terminal.
bool is_preset_name(std::string_view name);

/// Throws std::runtime_error, naming the key, unless the model can hold these caches, TLBs and
/// latencies, and can describe the caches to the guest.
void check_limits(const Preset& preset);
/// The same for its core.
void check_pipeline(const Preset& preset);

}  // namespace softpmu
