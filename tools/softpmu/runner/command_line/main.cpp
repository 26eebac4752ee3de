// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "model/presets/preset_json.h"
#include "runner/command_line/command_line.h"
#include "runner/command_line/doctor.h"
#include "runner/command_line/feature_hints.h"
#include "runner/compare/compare.h"
#include "runner/events/event_report.h"
#include "runner/plan/kernel.h"
#include "runner/root/chosen_root.h"
#include "runner/session/origin.h"
#include "runner/session/session.h"

namespace softpmu {
namespace {

/// Otherwise one of our sockets could take the number of a closed standard stream.
void occupy_closed_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) {
      check(open("/dev/null", O_RDWR), "cannot open /dev/null");
    }
  }
}

void write_statistics(const std::string& file, const std::string& text, std::ios::openmode mode) {
  std::ofstream stream(file, mode);
  check((stream << text).flush() ? 0 : -1, fmt::format("--stats: cannot write '{}'", file));
}

constexpr const char* kStarved =
    "the host had too few free cores for the guest's CPUs, which distorts locks and sharing; "
    "use --clock model";

int run(RunOptions options) {
  const Installation installation = Installation::of_this_program(options.cpu.architecture());
  options.root = other_root(options.root, installation);
  const Host host = inspect_host(!options.dry_run);
  LaunchPlan plan = make_launch_plan(options, installation, host);
  if (options.dry_run) {
    fmt::print("{}", describe(plan));
    return 0;
  }

  if (options.stats) {
    // A bad path should fail before the run, not after it.
    write_statistics(*options.stats, "", std::ios::app);
  }
  for (const Installation::Part& part : installation.parts()) {
    installation.require(part.file);
  }
  if (Installation::is_kernel_flavour(options.kernel)) {
    installation.provide_kernel(options.kernel);
    plan.modules = find_kernel(options.kernel, installation).modules;  // known only now
  }
  ask_for_identity(plan.request, options, installation, host);
  if (options.verbose) {
    fmt::print(stderr, "{}", describe(plan));
  }
  if (options.gdb) {
    fmt::print(stderr,
               "softpmu: waiting for gdb; give it the kernel's vmlinux, and 'target remote {}'\n",
               *options.gdb);
  }

  Outcome outcome = run_guest(plan, options);
  const Preset& preset = options.cpu;
  for (const std::string& line : {outcome.warning, std::string(outcome.was_starved ? kStarved : ""),
                                  missing_feature(preset, options.command, outcome.status),
                                  missing_privilege(options, outcome.status),
                                  missing_from_own_root(options.root.value_or(installation.root()),
                                                        options.command, outcome.status),
                                  name_uncounted_events(outcome.statistics, preset, options.command,
                                                        installation.event_tables())}) {
    if (!line.empty()) {
      fmt::print(stderr, "softpmu: {}\n", line);
    }
  }
  if (!outcome.problem.empty()) {
    fmt::print(stderr, "{}softpmu: {}\n", outcome.console, outcome.problem);
  }
  if (!outcome.problem.empty() && outcome.status == kOwnFailure) {
    fmt::print(stderr, "({})\n", installation.versions());
  }
  if (options.stats && !outcome.statistics.empty()) {
    write_statistics(*options.stats, outcome.statistics, std::ios::trunc);
  }
  return outcome.status;
}

int run_perf(std::vector<std::string> arguments, const Installation& installation) {
  installation.require(installation.perf());
  arguments.insert(arguments.begin(), installation.perf());
  setenv("PERF_EXEC_PATH", installation.perf_exec_path().c_str(), 1);
  setenv("PERF_ORIGIN_HELPER", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  return check(execv(arguments[0].c_str(), c_strings(arguments).data()), "cannot run perf");
}

void list_cpus() {
  for (const Preset& preset : presets()) {
    fmt::print("{:<17}{}\n", preset.name, preset.processor);
    fmt::print("{:<17}{}\n", "", preset.features);
    fmt::print("{:<17}L1I {}K, L1D {}K, L2 {}K, L3 {}M for each {}\n", "", preset.memory.l1i.kib,
               preset.memory.l1d.kib, preset.memory.l2.kib, preset.memory.l3.kib / 1024,
               preset.memory.cores_per_l3 == kMaxCpus
                   ? "node"
                   : fmt::format("{} cores", preset.memory.cores_per_l3));
  }
  fmt::print(
      "\nFor one of your own, edit what 'softpmu cpus NAME' prints, and give --cpu the file.\n");
  fmt::print("QEMU runs no AVX-512 or AMX: compile with -march=x86-64-v3 or lower.\n");
}

void list_events(const Preset& preset) {
  const Installation installation = Installation::of_this_program(preset.architecture());
  installation.require(installation.event_tables());
  fmt::print("{}", list_counted_events(preset, installation.event_tables()));
}

int examine(const std::optional<std::string>& kernel_config, const Installation& installation) {
  const Diagnosis diagnosis = kernel_config
                                  ? examine_kernel_config(*kernel_config, installation.directory())
                                  : examine_installation(installation.directory());
  fmt::print("{}", diagnosis.report);
  return diagnosis.healthy ? 0 : 1;
}

int dispatch(const CommandLine& line) {
  const Installation installation = Installation::of_this_program();
  switch (line.action) {
    case Action::Run:
      return run(line.run);
    case Action::Compare:
      return compare(line.compare, line.run, run);
    case Action::Perf:
      return run_perf(line.perf_arguments, installation);
    case Action::Doctor:
      return examine(line.kernel_config, installation);
    case Action::AddPackages:
      fmt::print("{}", add_packages(line.root, Installation::of_this_program(Architecture::Arm64)));
      break;
    case Action::ListCpus:
      list_cpus();
      break;
    case Action::ShowCpu:
      fmt::print("{}", preset_json(line.run.cpu));
      break;
    case Action::ListEvents:
      list_events(line.run.cpu);
      break;
    case Action::ShowVersion:
      fmt::print("{}\n", installation.versions());
      break;
    case Action::ShowHelp:
      fmt::print("{}", line.help);
      break;
  }
  return 0;
}

}  // namespace
}  // namespace softpmu

int main(int argc, char** argv) {
  try {
    softpmu::occupy_closed_streams();
    if (argc == 5 && argv[1] == softpmu::kDescribeOrigin) {
      fmt::print("{}", softpmu::describe_origin(
                           {.host_name = argv[2], .machine = argv[3], .recording = argv[4]},
                           softpmu::Installation::of_this_program().directory()));
      return 0;
    }
    return softpmu::dispatch(softpmu::parse_command_line({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "softpmu: %s\n", error.what());
    return softpmu::kOwnFailure;
  }
}
