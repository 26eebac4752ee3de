// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/posix.h"

namespace softpmu::testing {

/// An empty one, while this lives.
class TemporaryWorkingDirectory {
 public:
  TemporaryWorkingDirectory() {
    check(mkdtemp(path_.data()) == nullptr ? -1 : 0, "cannot make a directory in /tmp");
    std::filesystem::current_path(path_);
    setenv("HOME", path_.c_str(), 1);  // for perf's build-id cache and configuration
  }
  TemporaryWorkingDirectory(const TemporaryWorkingDirectory&) = delete;
  TemporaryWorkingDirectory& operator=(const TemporaryWorkingDirectory&) = delete;
  ~TemporaryWorkingDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

 private:
  std::string path_ = "/tmp/softpmu-bench-XXXXXX";
};

}  // namespace softpmu::testing
