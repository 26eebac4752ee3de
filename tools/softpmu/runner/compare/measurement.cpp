// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/measurement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace softpmu {
namespace {

constexpr size_t kMostFunctions = 8;
constexpr double kLeastSamples = 25;

struct Spread {
  double mean = 0;
  /// Of the mean, and not of one run.
  double variance = 0;
  double freedom = 0;
};

Spread spread_of(const Measurement& measurement, Metric metric) {
  std::vector<double> values;
  for (const Run& run : measurement.runs) {
    if (const auto found = run.readings.find(metric.count); found != run.readings.end()) {
      const auto [user, kernel] = found->second;
      values.push_back((metric.mode != Mode::Kernel ? static_cast<double>(user) : 0) +
                       (metric.mode != Mode::User ? static_cast<double>(kernel) : 0));
    }
  }
  const auto count = static_cast<double>(values.size());
  Spread spread{.mean = std::reduce(values.begin(), values.end()) / count, .freedom = count - 1};
  for (const double value : values) {
    spread.variance += std::pow(value - spread.mean, 2) / (count * spread.freedom);
  }
  return spread;
}

/// Student's t for 95% on both sides. Part of a degree of freedom counts for none.
double student_t(double freedom) {
  constexpr std::array kFew{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
  const size_t whole = std::max<size_t>(1, static_cast<size_t>(freedom + 1e-9));
  return whole <= kFew.size() ? kFew.at(whole - 1) : 1.96 + 2.6 / static_cast<double>(whole);
}

}  // namespace

Estimate mean_of(const Measurement& measurement, Metric metric) {
  const Spread spread = spread_of(measurement, metric);
  return {spread.mean, student_t(spread.freedom) * std::sqrt(spread.variance)};
}

std::optional<Estimate> Change::in_percent() const {
  if (before == 0) {
    return after == 0 ? std::optional(Estimate{0, 0}) : std::nullopt;
  }
  return Estimate{100 * growth.value / before, 100 * growth.margin / before};
}

// Welch's interval, since the two commands need not vary alike.
Change change_in(Metric metric, const Measurement& before, const Measurement& after) {
  const Spread first = spread_of(before, metric);
  const Spread second = spread_of(after, metric);
  const double variance = first.variance + second.variance;
  const double scale =
      std::pow(first.variance, 2) / first.freedom + std::pow(second.variance, 2) / second.freedom;
  const double margin =
      variance == 0 ? 0 : student_t(variance * variance / scale) * std::sqrt(variance);
  return {.before = first.mean, .after = second.mean, .growth = {second.mean - first.mean, margin}};
}

std::vector<FunctionChange> functions_that_changed(const Profile& before, const Profile& after) {
  const auto old_period = static_cast<double>(before.period);
  const auto new_period = static_cast<double>(after.period);
  std::map<std::string, FunctionChange> all;
  for (const auto& [name, samples] : before.samples) {
    all[name].before = old_period * static_cast<double>(samples);
  }
  for (const auto& [name, samples] : after.samples) {
    all[name].after = new_period * static_cast<double>(samples);
  }
  std::vector<FunctionChange> changes;
  for (const auto& [name, each] : all) {
    // A fixed period is steadier than samples at random, so one of their deviations is enough.
    const double luck = std::sqrt(each.before * old_period + each.after * new_period);
    const double least = kLeastSamples * std::max(old_period, new_period);
    if (std::abs(each.after - each.before) > std::max(luck, least)) {
      changes.push_back({name, each.before, each.after});
    }
  }
  std::ranges::sort(changes, std::greater(),
                    [](const FunctionChange& each) { return std::abs(each.after - each.before); });
  changes.resize(std::min(changes.size(), kMostFunctions));
  return changes;
}

}  // namespace softpmu
