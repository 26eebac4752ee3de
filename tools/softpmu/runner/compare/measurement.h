// SPDX-License-Identifier: GPL-2.0-only
// What was found about one command, and how two such findings differ.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/compare/compare_options.h"

namespace softpmu {

struct Reading {
  uint64_t user;
  uint64_t kernel;
};

/// From one guest, which has too few counters for all of the counts.
struct Run {
  uint32_t seed;
  std::map<Count, Reading> readings;
};

struct Profile {
  Metric metric;
  uint64_t period = 1;
  /// By the function's name, after perf's "[.] " for user code or "[k] " for the kernel's.
  std::map<std::string, uint64_t> samples;
};

struct Measurement {
  std::string name;
  std::string command;
  std::vector<Run> runs;
  Profile profile;
};

/// A mean over the seeds, or the difference of two.
struct Estimate {
  double value;
  /// Half the width of its 95% interval.
  double margin;
};

Estimate mean_of(const Measurement& measurement, Metric metric);

struct Change {
  double before;
  double after;
  Estimate growth;

  /// Nothing, if it grew from zero.
  [[nodiscard]] std::optional<Estimate> in_percent() const;
  [[nodiscard]] bool is_surely_above(double percent) const {
    return growth.value - growth.margin > before * percent / 100;
  }
};

Change change_in(Metric metric, const Measurement& before, const Measurement& after);

struct FunctionChange {
  std::string name;
  double before;
  double after;
};

/// The largest first, and none that the luck of sampling would explain.
std::vector<FunctionChange> functions_that_changed(const Profile& before, const Profile& after);

}  // namespace softpmu
