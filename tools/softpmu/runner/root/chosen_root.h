// SPDX-License-Identifier: GPL-2.0-only
// Which tree an arm64 guest has as its root: the installed one, the user's copy of it with
// packages added, or one that the user names.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runner/host/installation.h"

namespace softpmu {

/// Where the user's copy is, or would be.
std::filesystem::path users_root();

/// The Debian release of a root that softpmu made. It is empty for any other.
std::string release_of_root(const std::filesystem::path& root);

/// The root to use in place of the installed one, if any. Throws if --root `named` a bad one.
std::optional<std::string> other_root(const std::optional<std::string>& named,
                                      const Installation& installation);

}  // namespace softpmu
