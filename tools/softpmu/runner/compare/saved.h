// SPDX-License-Identifier: GPL-2.0-only
// The file that `softpmu compare --json` writes, and that can stand for OLD.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner/compare/comparison.h"

namespace softpmu {

constexpr size_t kMaxSavedBytes = 16 * kMiB;

std::string saved_json(const Comparison& comparison);

struct Saved {
  /// The file's newer side.
  Measurement measurement;
  /// What else was not as it is now, such as "kernel". That may be the point of the comparison.
  std::vector<std::string> differences;
};

/// Throws std::runtime_error if the file is damaged, or is from another preset or model than `now`.
Saved parse_saved(std::string_view text, const Comparison& now);

}  // namespace softpmu
