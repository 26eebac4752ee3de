// SPDX-License-Identifier: GPL-2.0-only
#include "accuracy/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace softpmu::testing {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kTypicalError = 1.25;
constexpr double kSpeedUpError = 1.5;
constexpr double kShareOfSpeedUps = 0.85;
constexpr double kClearChange = 1.2;
constexpr size_t kHottestOnHost = 5;
constexpr size_t kHottestInModel = 8;

/// How many times too high or too low.
double error_of(double ratio) { return std::max(ratio, 1 / ratio); }

double typical(const std::vector<double>& ratios) {
  double logs = 0;
  for (const double ratio : ratios) {
    logs += std::log(error_of(ratio));
  }
  return std::exp(logs / static_cast<double>(std::max<size_t>(ratios.size(), 1)));
}

Json json_of(Cycles cycles) {
  return {{"host", cycles.host}, {"model", cycles.model}, {"ratio", cycles.ratio()}};
}

/// The host's hottest, with the model's rank for each, from 1; or 0 if the model never saw it.
Json hottest(const ProgramResult& program) {
  Json functions = Json::array();
  for (const Function& function : program.on_host | std::views::take(kHottestOnHost)) {
    const auto found = std::ranges::find(program.in_model, function.place, &Function::place);
    functions.push_back(
        {{"place", function.place},
         {"symbol", function.symbol},
         {"host_samples", function.samples},
         {"model_rank",
          found == program.in_model.end() ? 0 : found - program.in_model.begin() + 1}});
  }
  return functions;
}

Json target(const char* what, double value, double bound, bool is_most) {
  return {{"what", what},
          {"value", value},
          {"bound", bound},
          {"met", is_most ? value <= bound : value >= bound}};
}

std::string row(const std::string& name, const Json& cycles) {
  return fmt::format("{:32}{:14.0f}{:14.0f}{:8.2f}", name, cycles.at("host").get<double>(),
                     cycles.at("model").get<double>(), cycles.at("ratio").get<double>());
}

}  // namespace

Json judge(const Half& half) {
  Json judged{{"kernels", Json::array()}, {"programs", Json::array()}};
  std::vector<double> ratios;
  double near = 0;
  double wrong_signs = 0;
  for (const auto& [name, before, after] : half.pairs) {
    const Cycles speed_up{before.host / after.host, before.model / after.model};
    ratios.insert(ratios.end(), {before.ratio(), after.ratio()});
    near += error_of(speed_up.ratio()) <= kSpeedUpError ? 1 : 0;
    const bool same_sign = (speed_up.host - 1) * (speed_up.model - 1) > 0;
    wrong_signs += error_of(speed_up.host) > kClearChange && !same_sign ? 1 : 0;
    judged["kernels"].push_back({{"name", name},
                                 {"before", json_of(before)},
                                 {"after", json_of(after)},
                                 {"speed_up", json_of(speed_up)}});
  }
  Json& summary = judged["summary"] = Json::array();
  if (!half.pairs.empty()) {
    summary.push_back(
        target("Kernels' typical error, times", typical(ratios), kTypicalError, true));
    summary.push_back(target("Share of speed-ups within 1.5 times",
                             near / static_cast<double>(half.pairs.size()), kShareOfSpeedUps,
                             false));
    summary.push_back(target("Speed-ups with the wrong sign", wrong_signs, 0, true));
  }

  ratios.clear();
  double missed = 0;
  for (const ProgramResult& program : half.programs) {
    ratios.push_back(program.cycles.ratio());
    const Json functions = hottest(program);
    for (const Json& function : functions) {
      const size_t rank = function.at("model_rank");
      missed += rank == 0 || rank > kHottestInModel ? 1 : 0;
    }
    judged["programs"].push_back(
        {{"name", program.name}, {"cycles", json_of(program.cycles)}, {"hottest", functions}});
  }
  if (!half.programs.empty()) {
    summary.push_back(
        target("Programs' typical error, times", typical(ratios), kTypicalError, true));
    summary.push_back(target("Of their 5 hottest, not in the model's 8", missed, 0, true));
  }
  return judged;
}

std::string table_of(const Json& judged) {
  std::string text = fmt::format("{:32}{:>14}{:>14}{:>8}\n", "Cycles", "Host", "Model", "Ratio");
  for (const Json& pair : judged.at("kernels")) {
    const std::string name = pair.at("name");
    const Json& speed_up = pair.at("speed_up");
    text += fmt::format("{}\n{}   speed-up {:.2f} on the host, {:.2f} in the model\n",
                        row(name + ", before", pair.at("before")),
                        row(name + ", after", pair.at("after")), speed_up.at("host").get<double>(),
                        speed_up.at("model").get<double>());
  }
  for (const Json& program : judged.at("programs")) {
    text += row(program.at("name"), program.at("cycles")) + "   its hottest rank";
    for (const Json& function : program.at("hottest")) {
      text += fmt::format(" {}", function.at("model_rank").get<size_t>());
    }
    text += '\n';
  }
  text += '\n';
  for (const Json& each : judged.at("summary")) {
    text += fmt::format("{:44}{:6.2f}   target {:.2f}, {}\n", each.at("what").get<std::string>(),
                        each.at("value").get<double>(), each.at("bound").get<double>(),
                        each.at("met").get<bool>() ? "met" : "MISSED");
  }
  return text;
}

}  // namespace softpmu::testing
