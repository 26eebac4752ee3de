// SPDX-License-Identifier: GPL-2.0-only
#include "bench/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace softpmu::testing {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kColumns = "{:<46}{:>9}{:>9}  {:<13}{:>6}  {:<12}{:<8}{}";

Json described(const std::vector<double>& values) {
  const Summary summary = summarise(values);
  return {{"median", summary.median},
          {"least", summary.least},
          {"most", summary.most},
          {"rounds", values}};
}

std::string rounded(const Json& number) {
  const auto value = number.get<double>();
  return fmt::format("{:.{}f}", value, value < 100 ? 2 : 0);
}

}  // namespace

Side bound(double value) {
  return {{fmt::format("a bound of {}", value), [value] { return Figures{{"", value}}; }}, ""};
}

Summary summarise(std::vector<double> values) {
  std::ranges::sort(values);
  const size_t count = values.size();
  return {.median = (values.at((count - 1) / 2) + values.at(count / 2)) / 2,
          .least = values.front(),
          .most = values.back()};
}

void Rounds::add(const std::vector<Comparison>& comparisons) {
  std::map<std::string, Figures>& round = rounds_.emplace_back();
  for (const Comparison& comparison : comparisons) {
    for (const Run* run : {&comparison.ours.run, &comparison.theirs.run}) {
      if (!round.contains(run->name)) {
        fmt::print(stderr, "round {}: {}\n", rounds_.size(), run->name);
        round[run->name] = run->measure();
      }
    }
  }
}

std::vector<double> Rounds::values(const Run& run, const std::string& figure) const {
  std::vector<double> values(rounds_.size());
  std::ranges::transform(rounds_, values.begin(),
                         [&](const auto& round) { return round.at(run.name).at(figure); });
  return values;
}

Json Rounds::report(const Comparison& comparison) const {
  const std::vector<double> ours = values(comparison.ours.run, comparison.ours.figure);
  const std::vector<double> theirs = values(comparison.theirs.run, comparison.theirs.figure);
  std::vector<double> ratios(ours.size());
  std::ranges::transform(ours, theirs, ratios.begin(), std::divides());
  const double ratio = summarise(ratios).median;
  Json remarks = Json::object();
  for (const std::string& figure : comparison.remarks) {
    remarks[figure] = summarise(values(comparison.ours.run, figure)).median;
  }
  Json target;
  Json met;
  if (const std::optional<double> bound = comparison.target) {
    target = *bound;
    met = comparison.higher_is_better ? ratio >= *bound : ratio <= *bound;
  }
  return {{"name", comparison.name},
          {"unit", comparison.unit},
          {"against", comparison.theirs.run.name},
          {"ours", described(ours)},
          {"theirs", described(theirs)},
          {"ratio", described(ratios)},
          {"target", target},
          {"higher_is_better", comparison.higher_is_better},
          {"met", met},
          {"remarks", remarks}};
}

std::string table_heading() {
  return fmt::format(fmt::runtime(kColumns), "Case", "Ours", "Theirs", "Unit", "Ratio", "Spread",
                     "Target", "Verdict");
}

std::string table_row(const Json& report) {
  const Json& ratio = report["ratio"];
  std::string target;
  std::string verdict;
  if (!report["target"].is_null()) {
    target = (report["higher_is_better"] ? ">=" : "<=") + rounded(report["target"]);
    verdict = report["met"] ? "met" : "MISSED";
  }
  for (const auto& remark : report["remarks"].items()) {
    verdict += fmt::format("; {} {}", remark.key(), rounded(remark.value()));
  }
  return fmt::format(fmt::runtime(kColumns), report["name"].get<std::string>(),
                     rounded(report["ours"]["median"]), rounded(report["theirs"]["median"]),
                     report["unit"].get<std::string>(), rounded(ratio["median"]),
                     rounded(ratio["least"]) + "-" + rounded(ratio["most"]), target, verdict);
}

}  // namespace softpmu::testing
