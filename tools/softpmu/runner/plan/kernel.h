// SPDX-License-Identifier: GPL-2.0-only
// What --kernel names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/host/installation.h"

namespace softpmu {

struct Kernel {
  std::filesystem::path image;
  /// Those that the guest's init needs, in the order in which to load them.
  std::vector<std::filesystem::path> modules;
};

/// Throws std::runtime_error unless `choice` is a flavour, an image or a build directory.
Kernel find_kernel(const std::string& choice, const Installation& installation);

/// The bytes of the initramfs, followed by an archive of the modules and any first messages.
std::string initramfs_with(const std::filesystem::path& initramfs,
                           const std::vector<std::filesystem::path>& modules,
                           const std::string& first_messages);

}  // namespace softpmu
