// SPDX-License-Identifier: GPL-2.0-only
// Takes the arguments of `softpmu`, and runs the same guest in plain QEMU.
#include <algorithm>
#include <cstdio>

#include "runner/command_line.h"
#include "runner/session.h"

int main(int argc, char** argv) {
  using namespace softpmu;
  try {
    const RunOptions options = parse_command_line({argv + 1, argv + argc}).run;
    const Installation installation(BUILD_DIR "/lib/softpmu",
                                    preset_named(options.cpu).architecture);
    LaunchPlan plan = make_launch_plan(options, installation, inspect_host(true));
    const auto plugin = std::ranges::find(plan.qemu, "-plugin");
    plan.qemu.erase(plugin, plugin + 2);
    const Outcome outcome = run_guest(plan, options);
    std::fputs((outcome.console + outcome.problem).c_str(), stderr);
    return outcome.status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "without_model: %s\n", error.what());
    return kOwnFailure;
  }
}
