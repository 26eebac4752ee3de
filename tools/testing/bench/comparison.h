// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace softpmu::testing {

using Figures = std::map<std::string, double>;

/// One run gives several figures, and may serve several comparisons.
struct Run {
  std::string name;
  std::function<Figures()> measure;
};

struct Side {
  Run run;
  std::string figure;
};

/// A side that is the same in every round.
Side bound(double value);

/// A ratio, and any bound that it should keep.
struct Comparison {
  std::string name;
  std::string unit;
  Side ours;
  Side theirs;
  std::optional<double> target;
  bool higher_is_better = false;
  /// More of our run's figures, to print beside the ratio.
  std::vector<std::string> remarks{};
};

struct Summary {
  double median;
  double least;
  double most;
};

Summary summarise(std::vector<double> values);

/// The figures of each run, round by round.
class Rounds {
 public:
  /// Makes each run that the comparisons need once, so that their sides alternate.
  void add(const std::vector<Comparison>& comparisons);

  /// The ratio is taken within each round, which cancels slow changes in the host's speed.
  [[nodiscard]] nlohmann::ordered_json report(const Comparison& comparison) const;

 private:
  [[nodiscard]] std::vector<double> values(const Run& run, const std::string& figure) const;

  std::vector<std::map<std::string, Figures>> rounds_;
};

/// One report as a row of a table.
std::string table_heading();
std::string table_row(const nlohmann::ordered_json& report);

}  // namespace softpmu::testing
