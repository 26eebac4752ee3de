// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "common/channel.h"

namespace softpmu {

/// Runs the command, relays its streams and signals, and returns its status as a shell would.
/// Whatever it leaves running is killed.
int run_command(const Request& request, Channel& channel);

}  // namespace softpmu
