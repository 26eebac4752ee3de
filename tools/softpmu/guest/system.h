// SPDX-License-Identifier: GPL-2.0-only
// Turns a freshly booted kernel into a system that looks like the host.
#pragma once

#include <string>

#include "common/channel.h"

namespace softpmu {

/// Loads those that the runner put in the initramfs.
void load_modules();

Fd open_runner_port();

void offer_perf(const std::string& program);

void configure_kernel();

/// Throws if the kernel has warned or oopsed.
void check_kernel_health();

}  // namespace softpmu
