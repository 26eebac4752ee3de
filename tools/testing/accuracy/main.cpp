// SPDX-License-Identifier: GPL-2.0-only
// Runs the same binaries on this host and in the model, and compares their cycles.
#include <fmt/core.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <fstream>
#include <map>

#include "accuracy/host_clock.h"
#include "accuracy/host_preset.h"
#include "accuracy/kernels.h"
#include "accuracy/programs.h"
#include "accuracy/report.h"
#include "support/working_directory.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSoftpmu = BUILD_DIR "/bin/softpmu";
constexpr const char* kKernels = BUILD_DIR "/tests/x86_64/kernels";
constexpr const char* kPresetFile = "host.json";
/// No guest has AVX-512 or fast string moves, so the C library must not choose them on the host.
constexpr const char* kSameCode =
    "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD,-ERMS,-FSRM";
constexpr int kHostRuns = 25;
constexpr double kPeriod = 100'003;

struct Options {
  std::string half = "both";
  std::string only;
  bool built_in_memory = false;
  fs::path changes;
  fs::path json = BUILD_DIR "/accuracy.json";
};

using Halves = std::map<std::string, Half>;

Words on_host(const Words& command) { return Words{"env", "-i", kSameCode} + command; }

Words in_model(const Words& command) {
  return Words{kSoftpmu, "run", "--cpu", kPresetFile, "--"} + command;
}

/// Memory belongs to the machine and its hypervisor, and not to the core. Two pairs measure it.
void use_host_memory(nlohmann::ordered_json& preset) {
  const auto cycles_for_a_line = [](const char* name) {
    const Words fields = words_of(output_of({kKernels, "clock", name}));
    return std::pair{std::stod(fields.at(2)) / kLinesInACall,
                     std::stod(fields.at(3)) / kLinesInACall};
  };
  const auto [latency, overlapped] = cycles_for_a_line("indices-for-list");
  preset["latency"]["dram"] = std::lround(latency);
  preset["core"]["misses"] = std::lround(latency / overlapped);
  preset["core"]["dram_line"] = std::lround(cycles_for_a_line("lines-in-order").second);
}

void measure_kernels(const std::string& half, Halves& halves) {
  fmt::print(stderr, "Running the kernels\n");
  fs::copy(kKernels, ".");
  const Words host = lines_of(output_of(on_host({"./kernels", "clock", half})));
  const Words model = lines_of(output_of(in_model({"./kernels", "counter", half})));
  for (size_t index = 0; index < host.size(); ++index) {
    const Words ours = words_of(model.at(index));
    const Words theirs = words_of(host[index]);
    const auto cycles = [&](size_t field) {
      return Cycles{std::stod(theirs.at(field)), std::stod(ours.at(field))};
    };
    halves[theirs.at(1)].pairs.push_back({theirs.at(0), cycles(2), cycles(3)});
  }
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

/// In user mode. The kernel knows a run's time exactly, but its share only over many ticks.
double host_cycles(const Words& command) {
  std::vector<double> tries;
  double user = 0;
  double all = 0;
  while (tries.size() < kHostRuns) {
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_CHILDREN, &before);
    output_of(on_host(command));
    getrusage(RUSAGE_CHILDREN, &after);
    const double in_user = seconds_of(after.ru_utime) - seconds_of(before.ru_utime);
    const double seconds = in_user + seconds_of(after.ru_stime) - seconds_of(before.ru_stime);
    tries.push_back(seconds * cycles_in_a_second());
    user += in_user;
    all += seconds;
  }
  return undisturbed(tries) * user / all;
}

ProgramResult measure_program(const Words& command) {
  ProgramResult result{.name = fs::path(command.front()).filename(),
                       .cycles = {host_cycles(command), 0},
                       .on_host = {},
                       .in_model = {}};
  fmt::print(stderr, "Running {}\n", result.name);
  const Words record{"perf", "record", "-B", "-N", "--no-bpf-event"};
  // Several runs, because the host's timer gives few samples.
  const Words repeated{"sh", "-c", R"(for run in 1 2 3 4 5 6 7 8 9; do "$@"; done)", "sh"};
  output_of(Words{kSoftpmu} + record + Words{"-o", "host.data", "-e", "cpu-clock:u", "--"} +
            on_host(repeated + command));
  result.on_host = functions_in("host.data");

  output_of(in_model(
      record + Words{"-o", "model.data", "-e", "cycles:u", "-c", fmt::format("{}", kPeriod), "--"} +
      on_host(command)));
  result.in_model = functions_in("model.data");
  for (const Function& function : result.in_model) {
    result.cycles.model += kPeriod * static_cast<double>(function.samples);
  }
  return result;
}

void compare(const Options& options) {
  const fs::path json = fs::absolute(options.json);
  // A bad path should fail before the run, not after it.
  check(std::ofstream(json, std::ios::app) ? 0 : -1, "cannot write " + json.string());
  nlohmann::ordered_json preset = with_host_caches(nearest_preset());
  if (!options.built_in_memory) {
    use_host_memory(preset);
  }
  if (!options.changes.empty()) {
    preset.merge_patch(nlohmann::ordered_json::parse(read_file(options.changes)));
  }
  const TemporaryWorkingDirectory directory;
  write_file(kPresetFile, preset.dump());

  Halves halves;
  if (options.only != "programs") {
    measure_kernels(options.half, halves);
  }
  for (const auto& [held_out, command] : prepare_programs()) {
    const std::string half = held_out ? "held-out" : "tuning";
    if (options.only != "kernels" && (options.half == half || options.half == "both")) {
      halves[half].programs.push_back(measure_program(command));
    }
  }

  nlohmann::ordered_json document{{"host", host_description()}, {"preset", preset}};
  fmt::print("{}, against\n{}\n", host_description(), preset.dump());
  for (const char* half : {"tuning", "held-out"}) {
    if (halves.contains(half)) {
      document[half] = judge(halves[half]);
      fmt::print("\nThe {} half\n\n{}", half, table_of(document[half]));
    }
  }
  write_file(json, document.dump(2) + "\n");
  fmt::print("\nJSON: {}\n", json.string());
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    softpmu::testing::Options options;
    CLI::App app("Compares the model's cycles with this host's.", "accuracy");
    app.add_option("--half", options.half, "Only one half of the cases")
        ->check(CLI::IsMember({"tuning", "held-out", "both"}));
    app.add_option("--only", options.only, "Only one kind of case")
        ->check(CLI::IsMember({"kernels", "programs"}));
    app.add_flag("--built-in-memory", options.built_in_memory,
                 "Keep the preset's DRAM latency and bandwidth");
    app.add_option("--changes", options.changes, "A preset file whose values replace the host's")
        ->check(CLI::ExistingFile);
    app.add_option("--json", options.json, "Where to write the figures (build/accuracy.json)");
    CLI11_PARSE(app, argc, argv);
    softpmu::testing::compare(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "accuracy: %s\n", error.what());
    return 1;
  }
}
