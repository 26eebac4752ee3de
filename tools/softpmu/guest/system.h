// SPDX-License-Identifier: GPL-2.0-only
// Turns a freshly booted kernel into a system that looks like the host.
#pragma once

#include <vector>

#include "common/channel.h"

namespace softpmu {

Fd open_runner_port();

/// Mounts the shares and the guest's private file systems, and makes them the root.
void mount_file_systems(const std::vector<Share>& shares);

void configure_kernel();

/// Throws if anything that the guest wrote did not reach the host.
void flush_shares(const std::vector<Share>& shares);

/// Throws if the kernel has warned or oopsed.
void check_kernel_health();

}  // namespace softpmu
