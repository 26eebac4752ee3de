// SPDX-License-Identifier: GPL-2.0-only
#include "runner/feature_hints.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "model/ibs_traits.h"

namespace softpmu {
namespace {

/// perf's statuses for an event that it cannot parse, and for one that it cannot open.
constexpr std::array kPerfFailures{129, 255};

struct Feature {
  const char* name;
  /// An extended glob for the arguments that follow "perf", each with a space on both sides.
  const char* request;
  bool (*is_in)(const Preset& preset);
};

constexpr std::array kFeatures{
    Feature{"IBS", "*ibs_@(op|fetch)*", [](const Preset& cpu) { return cpu.zen != 0; }},
    Feature{"L3 miss filter", "*l3missonly*",
            [](const Preset& cpu) { return IbsTraits(cpu, {}).has_zen4_extensions(); }},
    Feature{"load latency filter in IBS", "*ibs_op/*ldlat=*",
            [](const Preset& cpu) { return IbsTraits(cpu, {}).has_latency_filter(); }},
    Feature{"LBR call stacks", "* --call-graph[ =]lbr *",
            [](const Preset& cpu) { return cpu.intel.lbr_entries != 0; }},
    Feature{"branch records", "* -@(b|j|-branch-any|-branch-filter)[ =]*",
            [](const Preset& cpu) { return cpu.intel.lbr_entries + cpu.branch_records != 0; }},
    Feature{"memory sampling", "* @(mem|c2c) *record *",
            [](const Preset& cpu) { return cpu.zen + cpu.intel.pebs_format != 0; }},
    Feature{"precise events", "*[:/]*([uk])+(p)*([uk])[ ,]*",
            [](const Preset& cpu) { return cpu.zen + cpu.intel.pebs_format != 0; }}};

}  // namespace

std::string missing_feature(const Preset& preset, const std::vector<std::string>& command,
                            int status) {
  // Joined, so that a perf command inside "sh -c" counts too.
  const std::string line = fmt::format("{} ", fmt::join(command, " "));
  const size_t perf = line.find("perf ");
  if (perf == std::string::npos || std::ranges::count(kPerfFailures, status) == 0) {
    return "";
  }
  const std::string arguments = line.substr(perf, line.find(" -- ", perf) - perf) + " ";
  for (const Feature& feature : kFeatures) {
    if (!feature.is_in(preset) && fnmatch(feature.request, arguments.c_str(), FNM_EXTMATCH) == 0) {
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
