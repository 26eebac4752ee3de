// SPDX-License-Identifier: GPL-2.0-only
// Feeds the guest's blocks and accesses to the modelled cores.
#pragma once

#include "model/core/core.h"
#include "model/pmu/emulator.h"
#include "plugin/target.h"

namespace softpmu {

Emulator& emulator();
void attach_core(const PluginArguments& arguments, unsigned vcpu, Core& core);
/// While the feed is in full detail, blocks can call Core::step() after these instructions, at a
/// small cost.
void feed_steps(Steps steps);
/// Of the whole process. Call it only while every vCPU is stopped.
uint64_t peak_heap_bytes();

/// The processor, with its counts up to date. Whatever its PMU does must go through this.
template <typename Cpu>
Cpu& current(Cpu* cpu) {
  cpu->core().collect_counts();
  return *cpu;
}

/// Adds the feed's own callbacks to the target's.
void start_feed(qemu_plugin_id_t id, const Preset& preset, Target& target);

}  // namespace softpmu
