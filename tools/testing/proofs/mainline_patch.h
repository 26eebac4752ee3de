// SPDX-License-Identifier: GPL-2.0-only
// What a file in patches/mainline/ says of itself.
#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace softpmu::testing {

struct MainlinePatch {
  /// Its folder, such as "2-amd".
  std::string set;
  /// Its file's stem, such as "01-ibs-count-once". The number is also that of its mail.
  std::string name;
  /// The fault that it mends, or the feature that it adds.
  std::string purpose;
  bool is_feature = false;
  /// The command in its message, for a shell in which KERNEL and PERF name what to try.
  std::string command;
  /// Where that runs, under build/.
  std::string directory;
  /// Unless the command runs guest_tests: text that it prints without the patch, and with it.
  std::string symptom;
  std::string cure;

  [[nodiscard]] std::string path() const { return set + "/" + name; }
};

/// Throws if the text lacks the command, or a "Fault:" or "Feature:" line.
MainlinePatch parse_mainline_patch(const std::string& set, const std::string& name,
                                   const std::string& text);

/// In the order of applying.
std::vector<MainlinePatch> mainline_patches();

}  // namespace softpmu::testing
