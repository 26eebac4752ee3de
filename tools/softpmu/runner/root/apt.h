// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace softpmu {

/// Downloads into `scratch` those of the arm64 packages, and of their dependencies, that the root
/// lacks, and returns their files. It uses the host's apt, but needs no privilege and leaves the
/// host's lists alone. Without a `mirror`, it takes the Debian mirror that the host uses.
std::vector<std::filesystem::path> download_packages(const std::vector<std::string>& packages,
                                                     const std::filesystem::path& root,
                                                     const std::optional<std::string>& mirror,
                                                     const std::filesystem::path& scratch);

}  // namespace softpmu
