// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <span>

#include "model/preset.h"

namespace softpmu {

/// The NAME=VALUE pairs that follow the plugin's file on QEMU's command line.
struct PluginArguments {
  const Preset* preset = nullptr;
  ModelOptions model;
  /// As Fabric takes them.
  std::vector<uint64_t> node_ends;
  /// Where to write the statistics when QEMU exits, or -1.
  int statistics_fd = -1;
};

/// Throws std::runtime_error, naming the argument at fault.
PluginArguments parse_plugin_arguments(std::span<const char* const> arguments);

}  // namespace softpmu
