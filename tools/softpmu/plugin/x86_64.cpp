// SPDX-License-Identifier: GPL-2.0-only
#include <array>

#include "model/amd_cpu.h"
#include "model/x86_decode.h"
#include "plugin/feed.h"

namespace softpmu {
namespace {

class Machine final : public X86Machine {
 public:
  uint32_t counter_lvt() override { return qemu_plugin_hw_x86_perf_lvt(); }
  void interrupt(uint32_t lvt) override { qemu_plugin_hw_x86_interrupt(lvt); }
};

// Never freed: vCPU threads outlive static destructors.
Machine& machine = *new Machine;
std::array<AmdCpu*, kMaxCpus> cpus;

void add_cpu(const PluginArguments& arguments, unsigned vcpu, Cache& l3) {
  cpus[vcpu] = new AmdCpu(*arguments.preset, arguments.model, vcpu, l3, machine, emulator());
  attach_core(vcpu, cpus[vcpu]->core());
}

template <auto kRead>
qemu_plugin_hw_result on_read(unsigned vcpu, uint32_t reg, uint64_t* value) {
  return to_qemu((cpus[vcpu]->*kRead)(reg, *value));
}

template <auto kWrite>
qemu_plugin_hw_result on_write(unsigned vcpu, uint32_t reg, uint64_t value) {
  return to_qemu((cpus[vcpu]->*kWrite)(reg, value));
}

qemu_plugin_hw_ops make_ops() {
  qemu_plugin_hw_ops ops{};
  ops.exception = [](unsigned vcpu, unsigned number, uint64_t pc) {
    cpus[vcpu]->take_exception(number, pc);
  };
  ops.x86_cpuid = [](unsigned vcpu, uint32_t leaf, uint32_t /*subleaf*/, uint32_t* answer) {
    cpus[vcpu]->cpuid(leaf, std::span<uint32_t, 4>(answer, 4));
  };
  ops.x86_rdmsr = on_read<&AmdCpu::read_msr>;
  ops.x86_wrmsr = on_write<&AmdCpu::write_msr>;
  ops.x86_rdpmc = on_read<&AmdCpu::read_pmc>;
  ops.x86_apic_read = on_read<&AmdCpu::read_apic>;
  ops.x86_apic_write = on_write<&AmdCpu::write_apic>;
  ops.x86_apic_reset = [](unsigned vcpu) { cpus[vcpu]->reset_apic(); };
  return ops;
}

}  // namespace

Target this_target() {
  return {.architecture = Architecture::X86,
          .qemu_name = "x86_64",
          .user_level = 3,
          .decode = decode_x86,
          .add_cpu = add_cpu,
          .statistics = [](unsigned vcpu) { return cpus[vcpu]->statistics(); },
          .ops = make_ops()};
}

}  // namespace softpmu
