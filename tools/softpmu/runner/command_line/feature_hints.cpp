// SPDX-License-Identifier: GPL-2.0-only
#include "runner/command_line/feature_hints.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSystemDirectories{"/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"};
/// A shell's status, and ours, for a command that is not there.
constexpr int kNotFound = 127;
/// perf's statuses for an event that it cannot parse, and for one that it cannot open.
constexpr std::array kPerfFailures{129, 255};

constexpr const char* kMemoryRecording = " @(mem|c2c) *record *";

struct Feature {
  const char* name;
  /// An extended glob for PerfCommand::arguments.
  const char* request;
  bool (*is_in)(const Preset& preset);
};

bool has_ibs(const Preset& cpu) { return cpu.amd() != nullptr; }

template <const Field& kCapability>
bool has_ibs_with(const Preset& cpu) {
  return has_ibs(cpu) && kCapability.test(cpu.amd()->ibs_caps);
}

bool has_lbr_call_stacks(const Preset& cpu) { return cpu.intel() != nullptr; }

bool has_branch_records(const Preset& cpu) {
  return std::visit(ForEachVendor{[](const AmdPmu& pmu) { return pmu.has_perfmon_v2_and_lbr(); },
                                  [](const IntelPmu&) { return true; },
                                  [](const ArmPmu& pmu) { return pmu.branch_records != 0; }},
                    cpu.pmu);
}

bool has_spe(const Preset& cpu) { return cpu.arm() != nullptr && cpu.arm()->spe_version != 0; }

bool has_precise_sampling(const Preset& cpu) {
  return has_ibs(cpu) || (cpu.intel() != nullptr && cpu.intel()->pebs_format != 0);
}

bool has_memory_sampling(const Preset& cpu) { return has_precise_sampling(cpu) || has_spe(cpu); }

constexpr std::array kFeatures{
    Feature{"SPE", "*[ =,{]?(-e)arm_spe*", has_spe},
    Feature{"IBS", "*[ =,{]?(-e)ibs_@(op|fetch)[/: ]*", has_ibs},
    Feature{"L3 miss filter", "*l3missonly*", has_ibs_with<ibs_caps::kZen4Extensions>},
    Feature{"load latency filter in IBS", "*ibs_op/*ldlat=*",
            has_ibs_with<ibs_caps::kLatencyFilter>},
    Feature{"LBR call stacks", "* --call-graph[ =]lbr *", has_lbr_call_stacks},
    Feature{"branch records",
            " @(record|top) ?(* )-@(*([adgnqsvPTW])[bj]|-branch-any|-branch-filter)*",
            has_branch_records},
    Feature{"memory sampling", kMemoryRecording, has_memory_sampling},
    Feature{"precise events", "*[ =,{]+([-a-z0-9_.]):*([uk])+([pP])*([uk])[ ,}]*",
            has_precise_sampling}};

bool matches(const char* pattern, const std::string& text) {
  return fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
}

struct PerfCommand {
  /// The words from "perf" up to the program, each with a space on both sides.
  std::string arguments;
  std::string program;
};

PerfCommand perf_command_in(const std::vector<std::string>& command) {
  // Split afresh, so that a perf command inside "sh -c" counts too.
  std::istringstream words(fmt::format("{}", fmt::join(command, " ")));
  std::string word;
  while (words >> word && !matches("?(*/)perf", word)) {
  }
  std::string arguments = " ";
  for (bool is_value = false; words >> word && word != "--"; arguments += word + " ") {
    if (!is_value && !matches("@(-*|record|top|stat|mem|c2c)", word)) {
      return {arguments, word};
    }
    is_value =
        !is_value &&
        matches(
            "@(-*([a-zA-Z])[cejmoptuCDFG]|--@(event|count|freq|output|call-graph|branch-filter))",
            word);
  }
  std::string program;
  words >> program;
  return {arguments, program};
}

/// Whether a root has the program, by its name or its path, in one of the usual directories.
bool has_system_program(const fs::path& root, const fs::path& program) {
  return std::ranges::any_of(kSystemDirectories, [&](const fs::path& directory) {
    std::error_code too_long;
    return (directory / program).parent_path() == directory && program.has_filename() &&
           fs::exists(
               fs::symlink_status(root / directory.relative_path() / program.filename(), too_long));
  });
}

}  // namespace

std::string missing_feature(const Preset& preset, const std::vector<std::string>& command,
                            int status) {
  if (std::ranges::count(kPerfFailures, status) == 0) {
    return "";
  }
  const std::string arguments = perf_command_in(command).arguments;
  for (const Feature& feature : kFeatures) {
    if (!feature.is_in(preset) && matches(feature.request, arguments)) {
      std::vector<std::string_view> others;
      for (const Preset& other : presets()) {
        if (feature.is_in(other)) {
          others.push_back(other.name);
        }
      }
      return fmt::format("{} has no {}; use --cpu with {}{}", preset.name, feature.name,
                         others.size() > 1 ? "one of " : "", fmt::join(others, ", "));
    }
  }
  return "";
}

std::string missing_privilege(const RunOptions& options, int status) {
  if (options.user == 0 || !has_spe(options.cpu) ||
      std::ranges::count(kPerfFailures, status) == 0 ||
      !matches(kMemoryRecording, perf_command_in(options.command).arguments)) {
    return "";
  }
  return "on Arm, perf mem and perf c2c ask for physical addresses, which only root may see; "
         "leave out --user, or use 'perf record -e arm_spe/load_filter=1,store_filter=1/u'";
}

std::string missing_from_own_root(const fs::path& root, const std::vector<std::string>& command,
                                  int status) {
  const std::string program = perf_command_in(command).program;
  const bool perf_lacked_it = std::ranges::count(kPerfFailures, status) != 0 &&
                              has_system_program("/", program) &&
                              !has_system_program(root, program);
  if (root == "/" || (status != kNotFound && !perf_lacked_it)) {
    return "";
  }
  return fmt::format(
      "this arm64 guest has its own root, without {}; use 'softpmu root add PACKAGE', "
      "put an arm64 build in the current directory, or use an x86 --cpu",
      perf_lacked_it ? fmt::format("the host's '{}'", program) : "the host's programs");
}

}  // namespace softpmu
