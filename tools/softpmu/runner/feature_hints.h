// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "model/preset.h"

namespace softpmu {

/// If perf failed with this status, and the command asks it for something that the preset lacks,
/// says what, and which preset has it. Otherwise the result is empty.
std::string missing_feature(const Preset& preset, const std::vector<std::string>& command,
                            int status);

}  // namespace softpmu
