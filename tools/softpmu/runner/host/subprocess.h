// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

namespace softpmu {

/// Runs a program from PATH, with all that it prints on our standard error. Says if it succeeded.
[[nodiscard]] bool succeeds(const std::vector<std::string>& command);

/// Returns what a program prints on its standard output. Throws if it fails.
std::string captured_output(const std::vector<std::string>& command);

}  // namespace softpmu
