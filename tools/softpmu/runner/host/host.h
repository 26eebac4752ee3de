// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace softpmu {

/// What a launch plan takes from the caller's surroundings.
struct Host {
  std::string directory;
  std::vector<std::string> environment;
  /// perf's build-id cache, through which the host later finds the guest's symbols.
  std::optional<std::string> build_id_cache;
  /// Where programs expect to be able to write, though nobody needs what they leave there.
  std::vector<std::string> scratch_directories;
  bool stdin_is_pipe = false;
  bool stdout_is_pipe = false;
  bool stderr_is_stdout = false;
  bool has_terminal = false;
  uint64_t tsc_khz = 0;
};

/// With `may_create`, makes ~/.debug and ~/.cache if they are missing, as their users would.
Host inspect_host(bool may_create);

}  // namespace softpmu
