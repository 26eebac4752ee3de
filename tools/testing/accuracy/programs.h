// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace softpmu::testing {

/// Somebody else's, with a job that takes it about a tenth of a second.
struct Program {
  bool held_out;
  Words command;
};

/// Writes their input to the working directory.
std::vector<Program> prepare_programs();

}  // namespace softpmu::testing
