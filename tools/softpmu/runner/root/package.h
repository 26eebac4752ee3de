// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <filesystem>
#include <vector>

namespace softpmu {

/// Adds the files of Debian packages to a root, and then records that it has them. None of their
/// scripts runs. `scratch` must be on the root's file system, and `root` must be canonical.
void unpack_packages(const std::vector<std::filesystem::path>& packages,
                     const std::filesystem::path& root, const std::filesystem::path& scratch);

}  // namespace softpmu
