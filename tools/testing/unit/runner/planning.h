// SPDX-License-Identifier: GPL-2.0-only
// From the options of softpmu run to a launch plan, for an imagined host.
#pragma once

#include <stdexcept>
#include <string>

#include "runner/command_line/command_line.h"
#include "runner/plan/launch_plan.h"
#include "support/process.h"

namespace softpmu::testing {

inline const Words kArm{"--cpu", "neoverse-v3"};

inline RunOptions parse(const Words& options) {
  return parse_command_line(Words{"run"} + options + Words{"--", "true"}).run;
}

inline LaunchPlan plan_for(const Words& options, const std::string& directory = "/home/user") {
  Host host;
  host.directory = directory;
  host.scratch_directories = {"/home/user/.cache"};
  host.environment = {"PATH=/bin", "TMPDIR=/gone", "LANG=C"};
  const RunOptions parsed = parse(options);
  return make_launch_plan(parsed, Installation("/opt/softpmu", parsed.cpu.architecture()), host);
}

inline std::string refusal(const Words& options) {
  try {
    plan_for(options);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace softpmu::testing
