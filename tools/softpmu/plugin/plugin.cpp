// SPDX-License-Identifier: GPL-2.0-only
// Connects the model to QEMU. Everything about PMUs is on the other side, in model/.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "plugin/feed.h"

namespace softpmu {
namespace {

struct Plugin {
  PluginArguments arguments;
  Target target;
  Fabric fabric;
  std::vector<const Processor*> cpus{};
};

void write_statistics(qemu_plugin_id_t /*id*/, void* context) {
  const Plugin& plugin = *static_cast<const Plugin*>(context);
  std::vector<Statistics> statistics(plugin.cpus.size());
  std::ranges::transform(plugin.cpus, statistics.begin(), &Processor::statistics);
  dprintf(plugin.arguments.statistics_fd, "%s",
          statistics_json(*plugin.arguments.preset, plugin.arguments.model, statistics,
                          peak_heap_bytes())
              .c_str());
}

void install(qemu_plugin_id_t id, const qemu_info_t& info, const PluginArguments& arguments) {
  Target target = this_target(*arguments.preset);
  if (arguments.preset->architecture() != target.architecture ||
      info.target_name != target.qemu_name) {
    throw std::runtime_error(
        fmt::format("{} needs another architecture's QEMU and plugin", arguments.preset->name));
  }
  const auto cpu_count = static_cast<unsigned>(info.system.max_vcpus);
  if (cpu_count > kMaxCpus) {
    throw std::runtime_error(fmt::format("the model has at most {} CPUs", kMaxCpus));
  }
  if (cpu_count % (arguments.node_ends.size() + 1) != 0) {
    throw std::runtime_error("the nodes cannot have equal numbers of CPUs");
  }
  start_feed(id, *arguments.preset, target);
  if (!qemu_plugin_hw_register(&target.ops, sizeof target.ops)) {
    throw std::runtime_error("this QEMU has another bridge or another model; run make again");
  }

  // Never freed: vCPU threads outlive static destructors.
  static auto* const plugin = new Plugin{
      arguments, target, Fabric(arguments.preset->memory, cpu_count, arguments.node_ends)};
  for (unsigned vcpu = 0; vcpu < cpu_count; ++vcpu) {
    Processor& cpu = target.add_cpu(arguments, vcpu, plugin->fabric);
    attach_core(arguments, vcpu, cpu.core());
    plugin->cpus.push_back(&cpu);
  }
  if (arguments.statistics_fd >= 0) {
    qemu_plugin_register_atexit_cb(id, write_statistics, plugin);
  }
}

}  // namespace
}  // namespace softpmu

extern "C" {

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t* info, int argc, char** argv) {
  try {
    softpmu::install(id, *info, softpmu::parse_plugin_arguments({argv, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "softpmu: {}\n", error.what());
    return 1;
  }
}
}
