// SPDX-License-Identifier: GPL-2.0-only
#include <array>

#include "model/isa/x86_decode.h"
#include "model/pmu/amd/amd_cpu.h"
#include "model/pmu/intel/intel_cpu.h"
#include "plugin/feed.h"
#include "plugin/twin.h"

namespace softpmu {
namespace {

class Machine final : public IntelMachine {
 public:
  uint32_t counter_lvt() override { return qemu_plugin_hw_x86_perf_lvt(); }
  void interrupt(uint32_t lvt) override { qemu_plugin_hw_x86_interrupt(lvt); }
  void mask_counter_lvt() override { qemu_plugin_hw_x86_mask_perf_lvt(); }
  bool in_user_mode() override { return qemu_plugin_hw_privilege() != 0; }

  X86Registers registers() override {
    struct qemu_plugin_hw_x86_registers state{};
    qemu_plugin_hw_x86_registers(&state);
    return {.general = std::to_array(state.general),
            .flags = state.flags,
            .tsc = state.tsc,
            .xmm = std::to_array(state.xmm)};
  }

  bool read_memory(uint64_t addr, std::span<uint64_t> words) override {
    return qemu_plugin_hw_x86_access(addr, words.data(), words.size_bytes(), false);
  }
  bool write_memory(uint64_t addr, std::span<const uint64_t> words) override {
    return qemu_plugin_hw_x86_access(addr, const_cast<uint64_t*>(words.data()), words.size_bytes(),
                                     true);
  }

  void prepare_to_step(Steps steps) override { feed_steps(steps); }
};

// Never freed: vCPU threads outlive static destructors.
Machine& machine = *new Machine;
std::array<X86Cpu*, kMaxCpus> cpus;

template <typename Cpu>
Processor& add_cpu(const PluginArguments& arguments, unsigned vcpu, Fabric& fabric) {
  cpus[vcpu] = new Cpu(*arguments.preset, arguments.model, vcpu, fabric, machine, emulator());
  return *cpus[vcpu];
}

template <auto kRead>
qemu_plugin_hw_result on_read(unsigned vcpu, uint32_t reg, uint64_t* value) {
  return to_qemu((current(cpus[vcpu]).*kRead)(reg, *value));
}

template <auto kWrite>
qemu_plugin_hw_result on_write(unsigned vcpu, uint32_t reg, uint64_t value) {
  return to_qemu((current(cpus[vcpu]).*kWrite)(reg, value));
}

qemu_plugin_hw_ops make_ops(const Preset& preset) {
  qemu_plugin_hw_ops ops{};
  ops.x86_reads_registers = preset.intel() != nullptr && preset.intel()->pebs_format != 0;
  ops.exception = [](unsigned vcpu, unsigned number, uint64_t pc) {
    current(cpus[vcpu]).take_exception(number, pc);
    if (twin() != nullptr) {
      twin()->take_exception(pc);
    }
  };
  ops.x86_cpuid = [](unsigned vcpu, uint32_t leaf, uint32_t subleaf, uint32_t* answer) {
    current(cpus[vcpu]).cpuid(leaf, subleaf, std::span<uint32_t, 4>(answer, 4));
  };
  ops.x86_rdmsr = on_read<&X86Cpu::read_msr>;
  ops.x86_wrmsr = on_write<&X86Cpu::write_msr>;
  ops.x86_rdpmc = on_read<&X86Cpu::read_pmc>;
  ops.x86_apic_read = on_read<&X86Cpu::read_apic>;
  ops.x86_apic_write = on_write<&X86Cpu::write_apic>;
  ops.x86_apic_reset = [](unsigned vcpu) { current(cpus[vcpu]).reset_apic(); };
  return ops;
}

}  // namespace

Target this_target(const Preset& preset) {
  return {.architecture = Architecture::X86,
          .qemu_name = "x86_64",
          .user_level = 3,
          .decode = decode_x86,
          .add_cpu = preset.amd() != nullptr ? add_cpu<AmdCpu> : add_cpu<IntelCpu>,
          .ops = make_ops(preset)};
}

}  // namespace softpmu
