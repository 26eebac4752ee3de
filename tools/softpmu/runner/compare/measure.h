// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <span>
#include <stdexcept>

#include "runner/compare/guest_pool.h"
#include "runner/compare/measurement.h"

namespace softpmu {

constexpr int kCommandFailed = 2;

/// A user's command failed or timed out, which is no fault of softpmu's.
struct CommandFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The guest that counts the command under the seed of this number, from 0.
RunOptions counting_guest(const std::string& command, unsigned number,
                          const CompareOptions& options, const RunOptions& machine);

/// Fills in the runs and the profile of each, from its command.
void measure(std::span<Measurement> measurements, const CompareOptions& options,
             const RunOptions& machine, const RunGuest& run);

}  // namespace softpmu
