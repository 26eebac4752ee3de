// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/saved.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/options/model_version.h"
#include "model/presets/preset_json.h"

namespace softpmu {
namespace {

using Json = nlohmann::ordered_json;

constexpr unsigned kFormat = 1;
constexpr int kDeepestNesting = 8;

Json surroundings_of(const Comparison& comparison) {
  const RunOptions& machine = comparison.machine;
  return {{"versions", comparison.versions},
          {"kernel", machine.kernel},
          {"append", machine.append},
          {"perf", machine.perf.value_or("")},
          {"root", machine.root.value_or("")},
          {"boot", machine.boot.value_or(Boot::El1)},
          {"smp", machine.smp},
          {"nodes", machine.nodes},
          {"memory", machine.memory},
          {"user", machine.user},
          {"prefetch", machine.model.prefetch},
          {"warmup", comparison.options.warmups},
          {"prepare", comparison.options.prepare}};
}

Json json_of(const Measurement& measurement) {
  Json runs = Json::array();
  for (const Run& run : measurement.runs) {
    Json& each = runs.emplace_back(Json{{"seed", run.seed}});
    for (const auto& [count, reading] : run.readings) {
      each[name_of(count)] = {{"user", reading.user}, {"kernel", reading.kernel}};
    }
  }
  const Profile& profile = measurement.profile;
  return {{"name", measurement.name},
          {"command", measurement.command},
          {"runs", runs},
          {"profile",
           {{"metric", profile.metric.name()},
            {"period", profile.period},
            {"samples", profile.samples}}}};
}

void add_changes(const Comparison& comparison, const Measurement& before, Json& document) {
  for (const Count count : kCounts) {
    for (const Mode mode : kModes) {
      const Change change = change_in({count, mode}, before, comparison.after);
      const std::optional<Estimate> growth = change.in_percent();
      document["changes"][name_of(count)][name_of(mode)] = {
          {"old", change.before},
          {"new", change.after},
          {"percent", growth ? Json(growth->value) : Json()},
          {"margin_percent", growth ? Json(growth->margin) : Json()}};
    }
  }
  document["functions"] = Json::array();
  if (comparison.has_both_profiles()) {
    for (const FunctionChange& each :
         functions_that_changed(before.profile, comparison.after.profile)) {
      document["functions"].push_back(
          {{"name", each.name}, {"old", each.before}, {"new", each.after}});
    }
  }
}

/// The library would turn -1 or 0.5 into some other number.
uint64_t whole(const Json& value) {
  if (!value.is_number_unsigned()) {
    throw std::runtime_error("it is damaged: a count is not a whole number");
  }
  return value.get<uint64_t>();
}

Measurement measurement_from(const Json& side) {
  const Json& profile = side.at("profile");
  Measurement measurement{
      .name = side.at("name"),
      .command = side.at("command"),
      .runs = {},
      .profile = {parse_metric(profile.at("metric")), whole(profile.at("period")), {}}};
  for (const auto& function : profile.at("samples").items()) {
    measurement.profile.samples[function.key()] = whole(function.value());
  }
  for (const Json& each : side.at("runs")) {
    Run& run = measurement.runs.emplace_back(Run{each.at("seed"), {}});
    for (const Count count : kCounts) {
      if (const auto reading = each.find(name_of(count)); reading != each.end()) {
        run.readings[count] = {whole(reading->at("user")), whole(reading->at("kernel"))};
      }
    }
  }
  for (const Count count : kCounts) {
    if (std::ranges::count_if(measurement.runs, [count](const Run& run) {
          return run.readings.contains(count);
        }) < 2) {
      throw std::runtime_error(
          fmt::format("it is damaged: fewer than two runs have {}", name_of(count)));
    }
  }
  return measurement;
}

void check_comparable(const Json& document, const Preset& preset) {
  if (!document.contains("format") || !document.contains("model_version")) {
    throw std::runtime_error("it was not written by 'softpmu compare --json'");
  }
  if (document["format"] != kFormat) {
    throw std::runtime_error(fmt::format("its format is {:.20}, and this softpmu reads format {}",
                                         document["format"].dump(), kFormat));
  }
  if (document["model_version"] != kModelVersion) {
    throw std::runtime_error(
        fmt::format("it is from version {:.20} of the model, and this is version {}; measure the "
                    "old command again",
                    document["model_version"].dump(), kModelVersion));
  }
  // Tools that edit JSON may sort its keys.
  if (nlohmann::json::parse(document.at("preset").dump()) !=
      nlohmann::json::parse(preset_json(preset))) {
    throw std::runtime_error(
        fmt::format("its preset, {:.60}, differs from this run's, \"{}\"; give the same --cpu",
                    document["preset"].at("name").dump(), preset.name));
  }
}

}  // namespace

std::string saved_json(const Comparison& comparison) {
  Json document{
      {"format", kFormat},
      {"model_version", kModelVersion},
      {"metric", comparison.options.metric.name()},
      {"fail_above_percent", comparison.options.limit ? Json(*comparison.options.limit) : Json()},
      {"failed", comparison.is_past_limit()}};
  if (comparison.before) {
    add_changes(comparison, *comparison.before, document);
    document["old"] = json_of(*comparison.before);
  }
  document["new"] = json_of(comparison.after);
  document["surroundings"] = surroundings_of(comparison);
  document["preset"] = Json::parse(preset_json(comparison.machine.cpu));
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Saved parse_saved(std::string_view text, const Comparison& now) {
  if (text.size() > kMaxSavedBytes) {
    throw std::runtime_error(fmt::format("it is larger than {} MiB", kMaxSavedBytes / kMiB));
  }
  try {
    const Json document = Json::parse(
        text, [](int depth, Json::parse_event_t, const Json&) { return depth <= kDeepestNesting; });
    check_comparable(document, now.machine.cpu);
    Saved saved{measurement_from(document.at("new")), {}};
    const Json surroundings = surroundings_of(now);
    for (const auto& each : surroundings.items()) {
      if (document.at("surroundings").at(each.key()) != each.value()) {
        saved.differences.push_back(each.key());
      }
    }
    return saved;
  } catch (const Json::exception& error) {
    throw std::runtime_error("it is damaged: " + reason_of_json_error(error.what()));
  }
}

}  // namespace softpmu
