// SPDX-License-Identifier: GPL-2.0-only
#include "accuracy/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "support/process.h"

namespace softpmu::testing {
namespace {

uint64_t hex(const std::string& text) { return std::stoull(text, nullptr, 16); }

/// The offsets in the file at which its functions start.
std::set<uint64_t> function_starts(const std::string& file) {
  std::set<uint64_t> starts{0};
  uint64_t load_bias = 0;
  for (const std::string& line : lines_of(run({"readelf", "-lW", "-wNf", file}).out)) {
    const size_t range = line.find(" pc=");
    if (line.starts_with("  LOAD") && line.find("R E") != std::string::npos) {
      const Words fields = words_of(line);
      load_bias = hex(fields.at(2)) - hex(fields.at(1));
    } else if (range != std::string::npos) {
      starts.insert(hex(line.substr(range + 4)) - load_bias);
    }
  }
  return starts;
}

}  // namespace

std::vector<Function> functions_in(const std::string& recording) {
  const std::regex sample(R"( *\w+ (.*) \((/.*)\+0x(\w+)\))");
  std::map<std::string, std::set<uint64_t>> starts;
  std::map<std::string, Function> by_place;
  const char* softpmu = BUILD_DIR "/bin/softpmu";
  for (const std::string& line :
       lines_of(output_of({softpmu, "perf", "script", "-i", recording, "-Fip,sym,dso,dsoff"}))) {
    std::smatch match;
    if (!std::regex_match(line, match, sample)) {
      continue;
    }
    const std::filesystem::path file = match[2].str();
    if (!starts.contains(file)) {
      starts[file] = function_starts(file);
    }
    const uint64_t start = *std::prev(starts[file].upper_bound(hex(match[3])));
    const std::string place = fmt::format("{}+{:#x}", file.filename().string(), start);
    Function& function = by_place[place];
    function = {place, match[1], function.samples + 1};
  }
  std::vector<Function> functions;
  functions.reserve(by_place.size());
  for (const auto& entry : by_place) {
    functions.push_back(entry.second);
  }
  std::ranges::sort(functions, std::greater(), &Function::samples);
  return functions;
}

}  // namespace softpmu::testing
