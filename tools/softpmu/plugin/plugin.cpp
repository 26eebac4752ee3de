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
  std::vector<Processor*> cpus{};
};

// Never freed: vCPU threads outlive static destructors.
Plugin* plugin;

void offer_clock(const Preset& preset, qemu_plugin_hw_ops& ops) {
  ops.clock_mhz = preset.pipeline.mhz;
  ops.cycles = [](unsigned vcpu) { return plugin->cpus[vcpu]->core().tally()[Event::Cycles]; };
  ops.begin_turn = [](unsigned vcpu, uint64_t cycles) {
    plugin->cpus[vcpu]->begin_turn(cycles, qemu_plugin_hw_end_turn);
  };
}

void write_statistics(qemu_plugin_id_t /*id*/, void* /*context*/) {
  std::vector<Statistics> statistics(plugin->cpus.size());
  std::ranges::transform(plugin->cpus, statistics.begin(), &Processor::statistics);
  dprintf(plugin->arguments.statistics_fd, "%s",
          statistics_json(*plugin->arguments.preset, plugin->arguments.model, statistics,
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
  if (arguments.model.has_clock) {
    offer_clock(*arguments.preset, target.ops);
  }
  if (!qemu_plugin_hw_register(&target.ops, sizeof target.ops)) {
    throw std::runtime_error("this QEMU has another bridge or another model; run make again");
  }

  plugin = new Plugin{arguments, target,
                      Fabric(arguments.preset->memory, cpu_count, arguments.node_ends)};
  for (unsigned vcpu = 0; vcpu < cpu_count; ++vcpu) {
    Processor& cpu = target.add_cpu(arguments, vcpu, plugin->fabric);
    attach_core(arguments, vcpu, cpu.core());
    plugin->cpus.push_back(&cpu);
  }
  if (arguments.statistics_fd >= 0) {
    qemu_plugin_register_atexit_cb(id, write_statistics, nullptr);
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
