// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/compare/compare_options.h"
#include "runner/plan/options.h"
#include "runner/root/add_packages.h"

namespace softpmu {

enum class Action {
  Run,
  Compare,
  Perf,
  ListCpus,
  ShowCpu,
  ListEvents,
  Doctor,
  AddPackages,
  ShowVersion,
  ShowHelp
};

struct CommandLine {
  Action action = Action::ShowHelp;
  RunOptions run;
  CompareOptions compare;
  RootOptions root;
  std::vector<std::string> perf_arguments;
  std::optional<std::string> kernel_config;
  std::string help;
};

/// `arguments` lacks the program's name. Throws std::runtime_error if they make no sense.
CommandLine parse_command_line(const std::vector<std::string>& arguments);

}  // namespace softpmu
