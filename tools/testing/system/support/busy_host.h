// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sched.h>

#include <list>
#include <string>

#include "support/process.h"

namespace softpmu::testing {

/// Runs a command on just one of the host's cores.
inline Words on_one_core(const Words& command) {
  return Words{"taskset", "-c", std::to_string(sched_getcpu())} + command;
}

/// While it lives, each core of the host runs a loop.
class BusyHost {
 public:
  BusyHost() {
    for (int cores = std::stoi(output_of({"nproc"})); cores > 0; --cores) {
      loops_.emplace_back(Words{"sh", "-c", "while :; do :; done"});
    }
  }

 private:
  std::list<Process> loops_;
};

}  // namespace softpmu::testing
