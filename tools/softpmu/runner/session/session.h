// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "runner/plan/launch_plan.h"
#include "runner/plan/options.h"

namespace softpmu {

struct Outcome {
  int status = kOwnFailure;
  /// Why the status is softpmu's and not the command's; otherwise empty.
  std::string problem;
  /// Console lines that bear on the problem.
  std::string console;
  /// What went wrong without changing the status, if anything did.
  std::string warning;
  /// The host kept some of the guest's CPUs waiting while others ran.
  bool was_starved = false;
  std::string statistics;
};

/// Boots the guest, and connects its command to this process's streams and signals.
Outcome run_guest(const LaunchPlan& plan, const RunOptions& options);

}  // namespace softpmu
