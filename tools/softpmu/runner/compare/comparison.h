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
  Metric metric;
  std::optional<double> limit;
  /// Absent if one command was only measured.
  std::optional<Measurement> before;
  Measurement after;

  [[nodiscard]] bool is_past_limit() const {
    return before && limit && change_in(metric, *before, after).is_surely_above(*limit);
  }
  /// A saved profile is of no use if it sampled another metric.
  [[nodiscard]] bool has_both_profiles() const {
    return before && before->profile.metric.name() == metric.name();
  }
};

}  // namespace softpmu
