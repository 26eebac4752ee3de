// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/host/installation.h"

namespace softpmu {

/// The command line of `softpmu root add`.
struct RootOptions {
  std::optional<std::string> root;
  std::optional<std::string> mirror;
  std::vector<std::string> packages;
};

/// Adds to the named root, or to the user's own, which starts as a copy of the installed one.
/// Returns a line that says what it did.
std::string add_packages(const RootOptions& options, const Installation& installation);

}  // namespace softpmu
