// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <memory>
#include <span>
#include <string>

#include "model/options/model_options.h"

namespace softpmu {

/// The NAME=VALUE pairs that follow the plugin's file on QEMU's command line.
struct PluginArguments {
  std::shared_ptr<const Preset> preset;
  ModelOptions model;
  /// As Fabric takes them.
  std::vector<uint64_t> node_ends;
  /// Where to write the statistics when QEMU exits, or -1.
  int statistics_fd = -1;
  /// Empty, except in the test of the fast paths; see twin.h.
  std::string twin_report;
  /// The user will see the statistics, so they must be whole whatever the guest counts.
  bool shows_statistics = false;

  [[nodiscard]] bool needs_full_detail() const {
    return model.has_clock || shows_statistics || !twin_report.empty();
  }
};

/// Throws std::runtime_error, naming the argument at fault.
PluginArguments parse_plugin_arguments(std::span<const char* const> arguments);

}  // namespace softpmu
