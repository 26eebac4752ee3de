// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "common/channel.h"

namespace softpmu {

void mount_devices();

/// Mounts the shares and the guest's private file systems, and makes them the root.
void mount_file_systems(const std::vector<Share>& shares);

/// Throws if anything that the guest wrote did not reach the host.
void flush_shares(const std::vector<Share>& shares);

}  // namespace softpmu
