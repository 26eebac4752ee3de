// SPDX-License-Identifier: GPL-2.0-only
#include "bench/host_profile.h"

#include <fmt/core.h>

#include <map>

#include "common/text.h"

namespace softpmu::testing {
namespace {

constexpr const char* kPerf = BUILD_DIR "/lib/softpmu/x86_64/perf/bin/perf";
constexpr const char* kRecording = "host.data";

/// `fields` are the number of samples, the file, and the symbol after a mark such as "[.] ".
std::string place_in(const std::vector<std::string_view>& fields) {
  const std::string file = words_of(std::string(fields[1])).at(0);
  if (file == "[JIT]") {
    return "the guest's translated code";
  }
  const std::string_view symbol = fields[2].substr(fields[2].find(' ') + 1);
  return fmt::format(
      "{}: {}", file,
      symbol.starts_with("0x") ? "no symbol" : symbol.substr(0, symbol.find_last_not_of(' ') + 1));
}

}  // namespace

Words profiled(const Words& command) {
  return Words{kPerf,    "record", "--quiet",  "--no-buildid", "--event", "cpu-clock",
               "--freq", "997",    "--output", kRecording,     "--"} +
         command;
}

void save_profile(const std::filesystem::path& file) {
  std::map<std::string, double> samples;
  double total = 0;
  for (const std::string& line :
       lines_of(output_of({kPerf, "report", "--input", kRecording, "--quiet", "--stdio", "--fields",
                           "sample,dso,sym", "--field-separator", "\t"}))) {
    if (const std::vector<std::string_view> fields = split(line, '\t'); fields.size() >= 3) {
      samples[place_in(fields)] += std::stod(line);
      total += std::stod(line);
    }
  }
  std::multimap<double, std::string, std::greater<>> hottest;
  for (const auto& [place, count] : samples) {
    hottest.emplace(count, place);
  }
  std::string text;
  for (const auto& [count, place] : hottest) {
    text += fmt::format("{:6.2f}%  {}\n", 100 * count / total, place);
  }
  write_file(file, text);
}

}  // namespace softpmu::testing
