// SPDX-License-Identifier: GPL-2.0-only
// Where the host spends its time in running a guest. It samples a timer, and so needs no PMU.
#pragma once

#include <filesystem>

#include "support/process.h"

namespace softpmu::testing {

/// The command under the host's perf, which records into the working directory.
Words profiled(const Words& command);
/// Writes the last such recording as a line for each symbol, the hottest first.
void save_profile(const std::filesystem::path& file);

}  // namespace softpmu::testing
