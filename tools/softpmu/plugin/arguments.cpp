// SPDX-License-Identifier: GPL-2.0-only
#include "plugin/arguments.h"

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

#include "common/files.h"
#include "common/text.h"
#include "model/presets/preset_json.h"

namespace softpmu {
namespace {

template <typename Number>
bool read_number(std::string_view text, Number& number) {
  const std::optional<Number> parsed = parse_number<Number>(text);
  number = parsed.value_or(number);
  return parsed.has_value();
}

bool apply(std::string_view name, std::string_view value, PluginArguments& parsed) {
  if (name == "preset") {
    parsed.preset = std::make_shared<Preset>(parse_preset(read_file(std::string(value)), {}));
    return true;
  }
  if (name == "prefetch" || name == "el2") {
    (name == "el2" ? parsed.model.has_el2 : parsed.model.prefetch) = value == "on";
    return value == "on" || value == "off";
  }
  if (name == "branch-records") {  // once for each CPU
    uint32_t& records = parsed.model.branch_records.emplace_back();
    return read_number(value, records) && is_branch_record_count(records);
  }
  if (name == "clock") {
    parsed.model.has_clock = value == "model";
    return value == "model" || value == "host";
  }
  if (name == "stats") {
    parsed.shows_statistics = value == "shown";
    return parsed.shows_statistics;
  }
  if (name == "twin") {
    parsed.twin_report = value;
    return !value.empty();
  }
  if (name == "replay") {
    parsed.model.replay = std::make_shared<Replay>(parse_replay(read_file(std::string(value))));
    return true;
  }
  return (name == "inject" && parsed.model.faults.add(value)) ||
         (name == "ibs-caps" && read_number(value, parsed.model.ibs_caps.emplace())) ||
         (name == "node-end" && read_number(value, parsed.node_ends.emplace_back())) ||
         (name == "seed" && read_number(value, parsed.model.seed)) ||
         (name == "skid" && read_number(value, parsed.model.skid)) ||
         (name == "stats-fd" && read_number(value, parsed.statistics_fd));
}

}  // namespace

PluginArguments parse_plugin_arguments(std::span<const char* const> arguments) {
  PluginArguments parsed;
  for (const std::string_view argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string_view::npos ||
        !apply(argument.substr(0, equals), argument.substr(equals + 1), parsed)) {
      throw std::runtime_error(fmt::format("bad plugin argument '{}'", argument));
    }
  }
  if (parsed.preset == nullptr) {
    throw std::runtime_error("the plugin needs preset=FILE");
  }
  return parsed;
}

}  // namespace softpmu
