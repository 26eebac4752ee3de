// SPDX-License-Identifier: GPL-2.0-only
// How long a user waits for the model, by the host's clock.
#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "bench/cases.h"

namespace softpmu::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kPlainQemu = BUILD_DIR "/tests/x86_64/without_model";
constexpr const char* kMemRecord = "perf mem record -o /tmp/perf.data -- ";
constexpr const char* kBranchRecord = "perf record -b -o /tmp/perf.data -- ";
constexpr const char* kCachegrind =
    "valgrind --tool=cachegrind --cache-sim=yes --branch-sim=yes --cachegrind-out-file=/dev/null ";
/// The host has these files in its page cache, and so should the guest.
constexpr const char* kWarmUp = "perf --version; xz --version";
constexpr const char* kTotal = "whole";
constexpr const char* kProgram = "program";
constexpr const char* kHeap = "heap";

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
  for (const Program& program : list) {
    const Clock::time_point now = time_of(program.name);
    seconds[program.name] = seconds_between(std::exchange(last, now), now);
  }
  seconds[kTotal] = seconds_between(start, time_of("end"));
  if (const Result result = shell.wait(); result.status != 0) {
    throw std::runtime_error(result.err);
  }
  return seconds;
}

Run in_model(const std::string& name, const std::string& cpu, const std::string& tool,
             const std::vector<Program>& list, unsigned cpus = 1) {
  return {name + " on " + cpu, [=] {
            Figures figures =
                time_programs(Words{kRunner, "run", "--cpu", cpu, "--smp", std::to_string(cpus),
                                    "--stats", "stats.json", "--"} +
                                  guest_script(tool, list),
                              list);
            const auto stats = nlohmann::json::parse(read_file("stats.json"));
            if (!tool.empty() && stats.at("samples") == 0) {
              throw std::runtime_error(tool + "took no samples on " + cpu);
            }
            figures[kHeap] = stats.at("host_heap_bytes").get<double>() / (1 << 20) / cpus;
            return figures;
          }};
}

Run in_plain_qemu(const std::string& cpu, const std::vector<Program>& list) {
  return {"plain QEMU as " + cpu, [=] {
            return time_programs(
                Words{kPlainQemu, "run", "--cpu", cpu, "--"} + guest_script("", list), list);
          }};
}

Side boot(const std::string& name, const char* launcher) {
  return {{name,
           [launcher] {
             const Clock::time_point start = Clock::now();
             output_of({launcher, "run", "--", "true"});
             return Figures{{kTotal, seconds_between(start, Clock::now())}};
           }},
          kTotal};
}

std::vector<Comparison> scaling(double scale) {
  const std::string workload = own_program("zen4", "workload");
  const auto record = [&](const std::string& name, const std::string& arguments, unsigned cpus) {
    return in_model(name, "zen4", kMemRecord, {{kProgram, workload + " " + arguments}}, cpus);
  };
  const std::string threads = fmt::format("sort {:.0f} 2", 1500 * scale);
  const Run base = record("base run", fmt::format("hash 16384 {:.0f}", 2e6 * scale), 1);
  const Run longer = record("10 times the work", fmt::format("hash 16384 {:.0f}", 20e6 * scale), 1);
  const Run wider = record("10 times the data", fmt::format("hash 163840 {:.0f}", 2e6 * scale), 1);
  // Throughput is the inverse of time, so the sides change places.
  return {{"scale/two-vcpus/speed-up",
           "s",
           {record("two threads on one vCPU", threads, 1), kProgram},
           {record("two threads on two vCPUs", threads, 2), kProgram},
           1.7,
           true},
          {"scale/work-x10/time", "s", {longer, kProgram}, {base, kProgram}, 11},
          {"scale/work-x10/memory", "MiB", {longer, kHeap}, {base, kHeap}, 1.1},
          {"scale/data-x10/memory", "MiB", {wider, kHeap}, {base, kHeap}, 1.1},
          {"scale/data-x10/memory-limit", "MiB", {wider, kHeap}, bound(100), 1}};
}

std::vector<Comparison> clocks(double scale) {
  const auto on_clock = [](const char* clock, unsigned cpus, const std::string& tool,
                           const std::vector<Program>& list) {
    const Words command =
        Words{kRunner, "run", "--clock", clock, "--smp", std::to_string(cpus), "--"} +
        guest_script(tool, list);
    return Side{{fmt::format("{}{} on {} with the {}'s clock", tool, list[0].name, cpus, clock),
                 [=] { return time_programs(command, list); }},
                kTotal};
  };
  const std::vector<Program> list = programs("zen4", scale);
  const std::vector<Program> threads{
      {"threads", fmt::format("{} threads {:.0f}", own_program("zen4", "workload"), 5000 * scale)}};
  const std::string counting = "perf stat -o /dev/null ";
  return {
      {"clock/idle-pmu", "s", on_clock("model", 1, "", list), on_clock("host", 1, "", list), 1.1},
      {"clock/counting", "s", on_clock("model", 1, counting, list),
       on_clock("host", 1, counting, list), 1.1},
      {"clock/threads/host", "s", on_clock("host", 4, "", threads),
       on_clock("host", 1, "", threads), 2},
      {"clock/threads/model", "s", on_clock("model", 4, "", threads),
       on_clock("model", 1, "", threads), 2},
      {"clock/sleep", "s", on_clock("model", 1, "", {{"sleep", "sleep 60"}}), bound(10), 1}};
}

}  // namespace

std::vector<Comparison> model_speed(double scale) {
  std::vector<Comparison> all;
  const auto add = [&](const std::string& name, const std::string& cpu, const std::string& tool,
                       const Run& rival, double target) {
    const std::vector<Program> list = programs(cpu, scale);
    const Run ours = in_model(name, cpu, tool, list);
    for (const std::string& part : {list[0].name, list[1].name, list[2].name, {kTotal}}) {
      all.push_back(
          {fmt::format("{}/{}/{}", name, cpu, part), "s", {ours, part}, {rival, part}, target});
    }
  };
  const Run cachegrind{
      "Cachegrind", [list = programs("zen4", scale)] {
        return time_programs(
            {"sh", "-c", "echo '[start]'; " + marked_script(kCachegrind, list) + "; echo '[end]'"},
            list);
      }};
  for (const char* cpu : {"zen4", "skylake-server"}) {
    add("mem-record", cpu, kMemRecord, cachegrind, 1.0);
  }
  for (const char* cpu : {"skylake", "neoverse-v3"}) {
    add("branch-record", cpu, kBranchRecord, in_plain_qemu(cpu, programs(cpu, scale)), 2.0);
  }
  add("no-event", "skylake", "", in_plain_qemu("skylake", programs("skylake", scale)), 1.15);
  std::ranges::move(scaling(scale), std::back_inserter(all));
  std::ranges::move(clocks(scale), std::back_inserter(all));
  all.push_back({"boot", "s", boot("boot", kRunner), boot("boot in plain QEMU", kPlainQemu), 1.2});
  return all;
}

}  // namespace softpmu::testing
