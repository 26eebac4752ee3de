// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "common/channel.h"

namespace softpmu {

struct Ending {
  /// As a shell would give it.
  int status;
  /// The end of what the command wrote where its errors go.
  std::string last_words;
};

/// Runs the command, and relays its streams and signals. Whatever it leaves running is killed.
Ending run_command(const Request& request, Channel& channel);

}  // namespace softpmu
