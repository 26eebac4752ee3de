// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>

#include "runner/compare/measurement.h"
#include "runner/plan/options.h"

namespace softpmu {

/// All that `softpmu compare` reports.
struct Comparison {
  RunOptions machine;
  /// Of softpmu's parts.
  std::string versions;
  CompareOptions options;
  /// Absent if one command was only measured.
  std::optional<Measurement> before;
  Measurement after;

  [[nodiscard]] bool is_past_limit() const {
    return before && options.limit &&
           change_in(options.metric, *before, after).is_surely_above(*options.limit);
  }
  /// A saved profile is of no use if it sampled another metric.
  [[nodiscard]] bool has_both_profiles() const {
    return before && before->profile.metric.name() == options.metric.name();
  }
};

}  // namespace softpmu
