// SPDX-License-Identifier: GPL-2.0-only
// How long a user waits for the model, by the host's clock.
#include <fmt/core.h>

#include "bench/timed_runs.h"

namespace softpmu::testing {
namespace {

constexpr const char* kPlainQemu = BUILD_DIR "/tests/x86_64/without_model";
constexpr const char* kStockQemu = BUILD_DIR "/tests/x86_64/in_stock_qemu";
constexpr const char* kMemRecord = "perf mem record -o /tmp/perf.data -- ";
constexpr const char* kBranchRecord = "perf record -b -o /tmp/perf.data -- ";
constexpr const char* kProgram = "program";

struct Target {
  /// For the geometric mean of the programs.
  double mean;
  /// For each of them, and for the whole run.
  double each = 1.5 * mean;
};

std::vector<Program> all_programs(const std::string& cpu, double scale) {
  std::vector<Program> list = programs(cpu, scale);
  std::ranges::move(large_programs(scale), std::back_inserter(list));
  return list;
}

class RealPrograms {
 public:
  explicit RealPrograms(Settings settings) : settings_(std::move(settings)) {}

  std::vector<Comparison> comparisons() {
    const Run simulating = cachegrind("Cachegrind", "yes");
    add("count/zen4", in_model("count", "zen4", "perf stat -e instructions -o /dev/null "),
        cachegrind("Cachegrind without simulation", "no"), {1});
    for (const std::string cpu : {"zen4", "skylake-server", "neoverse-v3"}) {
      add("detailed-stat/" + cpu, in_model("detailed-stat", cpu, "perf stat -d -o /dev/null "),
          simulating, {1});
      add("mem-record/" + cpu, in_model("mem-record", cpu, kMemRecord), simulating, {1},
          {kSamples});
    }
    for (const std::string cpu : {"zen4", "skylake", "neoverse-v3"}) {
      const Run ours = in_model("branch-record", cpu, kBranchRecord);
      add("branch-record/" + cpu + "/cachegrind", ours, simulating, {1}, {kSamples});
      if (cpu != "zen4") {
        add("branch-record/" + cpu, ours, in_other("plain QEMU", kPlainQemu, cpu), {2, 2},
            {kSamples});
      }
    }
    const Run idle = in_model("no-event", "skylake", "");
    add("no-event/skylake", idle, in_other("plain QEMU", kPlainQemu, "skylake"), {1.15, 1.15});
    add("no-event/skylake/stock", idle, in_other("stock QEMU", kStockQemu, "skylake"), {0.8});
    const Run native = on_host("native", "", all_programs("zen4", settings_.scale));
    all_.push_back({"native/no-event", "s", {idle, kMean}, {native, kMean}, std::nullopt});
    all_.push_back({"native/cachegrind", "s", {simulating, kMean}, {native, kMean}, std::nullopt});
    return std::move(all_);
  }

 private:
  [[nodiscard]] Run cachegrind(const std::string& name, const char* simulates) const {
    return on_host(name,
                   fmt::format("valgrind --tool=cachegrind --cache-sim={0} --branch-sim={0} "
                               "--trace-children=yes --cachegrind-out-file=/dev/null ",
                               simulates),
                   all_programs("zen4", settings_.scale));
  }

  [[nodiscard]] Run in_model(const std::string& name, const std::string& cpu,
                             const std::string& tool) const {
    return in_guest(name + " on " + cpu,
                    {.cpu = cpu,
                     .tool = tool,
                     .has_statistics = tool == kMemRecord || tool == kBranchRecord,
                     .profiles = settings_.profiles},
                    all_programs(cpu, settings_.scale));
  }

  [[nodiscard]] Run in_other(const std::string& name, const char* launcher,
                             const std::string& cpu) const {
    return in_guest(name + " as " + cpu, {.launcher = launcher, .cpu = cpu},
                    all_programs(cpu, settings_.scale));
  }

  void add(const std::string& name, const Run& ours, const Run& rival, Target target,
           const Words& remarks = {}) {
    const auto add_part = [&](const std::string& part, double bound) -> Comparison& {
      all_.push_back({name + "/" + part, "s", {ours, part}, {rival, part}, bound});
      return all_.back();
    };
    for (const Program& program : all_programs("zen4", settings_.scale)) {
      add_part(program.name, target.each);
    }
    add_part(kTotal, target.each);
    add_part(kMean, target.mean).remarks = remarks;
  }

  Settings settings_;
  std::vector<Comparison> all_;
};

std::vector<Comparison> scaling(double scale) {
  const std::string workload = own_program("zen4", "workload");
  const auto record = [&](const std::string& name, const std::string& arguments, unsigned cpus) {
    return in_guest(name + " on zen4",
                    {.cpu = "zen4",
                     .options = {"--smp", std::to_string(cpus)},
                     .tool = kMemRecord,
                     .has_statistics = true},
                    {{kProgram, workload + " " + arguments}});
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
    const TimedGuest guest{
        .cpu = "zen4", .options = {"--clock", clock, "--smp", std::to_string(cpus)}, .tool = tool};
    const std::string name =
        fmt::format("{}{} on {} with the {}'s clock", tool, list[0].name, cpus, clock);
    return Side{in_guest(name, guest, list), kTotal};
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

Side boot(const std::string& name, const std::string& launcher, const Words& command) {
  return {whole_command(name, Words{launcher, "run", "--"} + command), kTotal};
}

}  // namespace

std::vector<Comparison> model_speed(const Settings& settings) {
  std::vector<Comparison> all = RealPrograms(settings).comparisons();
  std::ranges::move(scaling(settings.scale), std::back_inserter(all));
  std::ranges::move(clocks(settings.scale), std::back_inserter(all));
  all.push_back({"boot", "s", boot("boot", kRunner, {"true"}),
                 boot("boot in plain QEMU", kPlainQemu, {"true"}), 1.2});
  if (!settings.baseline.empty()) {
    const Words stat{"perf", "stat", "true"};
    all.push_back({"start-up", "s", boot("start-up", kRunner, stat),
                   boot("the baseline's start-up", settings.baseline, stat), 0.7});
  }
  return all;
}

}  // namespace softpmu::testing
