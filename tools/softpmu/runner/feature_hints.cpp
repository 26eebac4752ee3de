// SPDX-License-Identifier: GPL-2.0-only
#include "runner/feature_hints.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "model/ibs_traits.h"

namespace softpmu {
namespace {

/// perf's statuses for an event that it cannot parse, and for one that it cannot open.
constexpr std::array kPerfFailures{129, 255};

struct Feature {
  const char* name;
  /// An extended glob for what perfs_own_arguments() returns.
  const char* request;
  bool (*is_in)(const Preset& preset);
};

constexpr std::array kFeatures{
    Feature{"IBS", "*[ =,{]?(-e)ibs_@(op|fetch)[/: ]*",
            [](const Preset& cpu) { return cpu.zen != 0; }},
    Feature{"L3 miss filter", "*l3missonly*",
            [](const Preset& cpu) { return IbsTraits(cpu, {}).has_zen4_extensions(); }},
    Feature{"load latency filter in IBS", "*ibs_op/*ldlat=*",
            [](const Preset& cpu) { return IbsTraits(cpu, {}).has_latency_filter(); }},
    Feature{"LBR call stacks", "* --call-graph[ =]lbr *",
            [](const Preset& cpu) { return cpu.intel.lbr_entries != 0; }},
    Feature{"branch records",
            " @(record|top) ?(* )-@(*([adgnqsvPTW])[bj]|-branch-any|-branch-filter)*",
            [](const Preset& cpu) { return cpu.intel.lbr_entries + cpu.branch_records != 0; }},
    Feature{"memory sampling", " @(mem|c2c) *record *",
            [](const Preset& cpu) { return cpu.zen + cpu.intel.pebs_format != 0; }},
    Feature{"precise events", "*[ =,{]+([-a-z0-9_.]):*([uk])+([pP])*([uk])[ ,}]*",
            [](const Preset& cpu) { return cpu.zen + cpu.intel.pebs_format != 0; }}};

bool matches(const char* pattern, const std::string& text) {
  return fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
}

/// The words from "perf" up to the program that it runs, each with a space on both sides.
std::string perfs_own_arguments(const std::vector<std::string>& command) {
  // Split afresh, so that a perf command inside "sh -c" counts too.
  std::istringstream words(fmt::format("{}", fmt::join(command, " ")));
  std::string word;
  while (words >> word && !matches("?(*/)perf", word)) {
  }
  std::string arguments = " ";
  for (bool is_value = false; words >> word && word != "--"; arguments += word + " ") {
    if (!is_value && !matches("@(-*|record|top|stat|mem|c2c)", word)) {
      break;
    }
    is_value =
        !is_value &&
        matches(
            "@(-*([a-zA-Z])[cejmoptuCDFG]|--@(event|count|freq|output|call-graph|branch-filter))",
            word);
  }
  return arguments;
}

}  // namespace

std::string missing_feature(const Preset& preset, const std::vector<std::string>& command,
                            int status) {
  if (std::ranges::count(kPerfFailures, status) == 0) {
    return "";
  }
  const std::string arguments = perfs_own_arguments(command);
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

}  // namespace softpmu
