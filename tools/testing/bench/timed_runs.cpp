// SPDX-License-Identifier: GPL-2.0-only
#include "bench/timed_runs.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/host_profile.h"
#include "model/presets/preset.h"

namespace softpmu::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kArmRoot = BUILD_DIR "/tests/arm64-root";
/// The host has these files in its page cache, and so should the guest.
constexpr const char* kWarmUp =
    "perf --version; cat /usr/bin/xz /usr/bin/sqlite3 /usr/bin/python3 "
    "$(g++ -print-prog-name=cc1plus) >/dev/null";

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

std::string marked_script(const std::string& prefix, const std::vector<Program>& list) {
  std::string script = "set -e; echo '[first]'";
  for (const Program& program : list) {
    script += fmt::format("; {}{} >/dev/null; echo '[{}]'", prefix, program.command, program.name);
  }
  return script;
}

/// A shell's command, which runs the programs under one perf, if `tool` names it.
Words guest_script(const std::string& tool, const std::vector<Program>& list) {
  return {"sh", "-c",
          fmt::format(R"(set -e; {}; echo '[start]'; {}sh -c "$0"; echo '[end]')", kWarmUp, tool),
          marked_script("", list)};
}

/// Times each program, and the whole with perf's start and finish, between the marks that the
/// command prints. A guest's own clock will not do, since the model holds it during interrupts.
Figures time_programs(const Words& command, const std::vector<Program>& list) {
  Process shell(command);
  const auto time_of = [&shell](const std::string& mark) {
    shell.wait_for_output("[" + mark + "]");
    return Clock::now();
  };
  const Clock::time_point start = time_of("start");
  Clock::time_point last = time_of("first");
  Figures seconds;
  seconds[kMean] = 1;
  for (const Program& program : list) {
    const Clock::time_point now = time_of(program.name);
    seconds[program.name] = seconds_between(std::exchange(last, now), now);
    seconds[kMean] *= std::pow(seconds[program.name], 1.0 / static_cast<double>(list.size()));
  }
  seconds[kTotal] = seconds_between(start, time_of("end"));
  if (const Result result = shell.wait(); result.status != 0) {
    throw std::runtime_error(result.err);
  }
  return seconds;
}

/// The installed arm64 root has no compiler, so the benchmark has one of its own.
Words root_options(const std::string& cpu) {
  if (find_preset(cpu)->architecture() != Architecture::Arm64) {
    return {};
  }
  if (!std::filesystem::exists(std::filesystem::path(kArmRoot) / "usr/bin/g++")) {
    output_of({kRunner, "root", "add", "--root", kArmRoot, "g++"});
  }
  return {"--root", kArmRoot};
}

void add_statistics(Figures& figures) {
  const auto stats = nlohmann::json::parse(read_file("stats.json"));
  figures[kSamples] = stats.at("samples");
  figures[kHeap] = stats.at("host_heap_bytes").get<double>() / (1 << 20) /
                   static_cast<double>(stats.at("cpus").size());
}

}  // namespace

Run in_guest(const std::string& name, const TimedGuest& guest, const std::vector<Program>& list) {
  return {name, [=] {
            const Words command =
                Words{guest.launcher, "run", "--cpu", guest.cpu} + guest.options +
                root_options(guest.cpu) +
                (guest.has_statistics ? Words{"--stats", "stats.json"} : Words{}) + Words{"--"} +
                guest_script(guest.tool, list);
            const bool is_profiled = !guest.profiles.empty();
            Figures figures = time_programs(is_profiled ? profiled(command) : command, list);
            if (is_profiled) {
              save_profile(guest.profiles / (name + ".txt"));
            }
            if (guest.has_statistics) {
              add_statistics(figures);
            }
            if (guest.has_statistics && figures[kSamples] == 0) {
              throw std::runtime_error(name + " took no samples");
            }
            return figures;
          }};
}

Run on_host(const std::string& name, const std::string& tool, const std::vector<Program>& list) {
  const std::string script = "echo '[start]'; " + marked_script(tool, list) + "; echo '[end]'";
  return {name, [=] { return time_programs({"sh", "-c", script}, list); }};
}

Run whole_command(const std::string& name, const Words& command) {
  return {name, [command] {
            const Clock::time_point start = Clock::now();
            output_of(command);
            return Figures{{kTotal, seconds_between(start, Clock::now())}};
          }};
}

}  // namespace softpmu::testing
