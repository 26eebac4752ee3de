// SPDX-License-Identifier: GPL-2.0-only
// For tests that use the softpmu command as its users do.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "support/process.h"
#include "support/scratch.h"

namespace softpmu::testing {

constexpr const char* kSoftpmu = BUILD_DIR "/bin/softpmu";
constexpr const char* kWorkload = BUILD_DIR "/tests/x86_64/workload";
/// Shared with each guest, which would not see it on arm64, or under /tmp.
constexpr const char* kPrograms = BUILD_DIR "/tests";
constexpr const char* kArmWorkload = BUILD_DIR "/tests/arm64/workload";

inline Words in_guest(const Words& options, const Words& command) {
  return Words{kSoftpmu, "run", "--timeout", "600", "--rw", kPrograms} + options + Words{"--"} +
         command;
}

/// Runs the matching perf on the host.
inline std::string perf(const Words& arguments) {
  return output_of(Words{kSoftpmu, "perf"} + arguments);
}

/// The first count in a file from `perf stat -x, -o FILE`.
inline double count_in(const std::string& file) {
  for (const std::string& line : lines_of(read_file(file))) {
    if (!line.empty() && line[0] != '#') {
      return std::stod(line);
    }
  }
  throw std::runtime_error(file + " has no count");
}

inline std::string name_from_parameter(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

/// Keeps perf's build-id cache and configuration, and any arm64 root, apart from the user's.
class SystemTest : public InScratchDirectory {
 protected:
  void SetUp() override {
    InScratchDirectory::SetUp();
    setenv("HOME", directory().c_str(), 1);
    unsetenv("XDG_DATA_HOME");
  }
};

}  // namespace softpmu::testing
