// SPDX-License-Identifier: GPL-2.0-only
#include <array>

#include "model/arm_cpu.h"
#include "model/arm_decode.h"
#include "plugin/feed.h"

namespace softpmu {
namespace {

class Machine final : public ArmMachine {
 public:
  unsigned exception_level() override { return qemu_plugin_hw_privilege(); }
  uint64_t read_register(uint32_t reg) override { return qemu_plugin_hw_arm_sysreg(reg); }
  void set_pmu_interrupt(bool asserted) override { qemu_plugin_hw_arm_pmu_interrupt(asserted); }
};

// Never freed: vCPU threads outlive static destructors.
Machine& machine = *new Machine;
std::array<ArmCpu*, kMaxCpus> cpus;

void add_cpu(const PluginArguments& arguments, unsigned vcpu, Fabric& fabric) {
  cpus[vcpu] = new ArmCpu(*arguments.preset, arguments.model, vcpu, fabric, machine, emulator());
  attach_core(vcpu, cpus[vcpu]->core());
}

void on_transfer(unsigned vcpu, const qemu_plugin_hw_arm_transfer* transfer) {
  using enum ArmTransfer::Cause;
  constexpr std::array kCauses{Synchronous, Irq, Fiq, SError, Return};
  cpus[vcpu]->transfer({.cause = kCauses[transfer->cause],
                        .from_level = transfer->from_el,
                        .to_level = transfer->to_el,
                        .source = transfer->elr,
                        .target = transfer->target,
                        .syndrome = transfer->esr});
}

qemu_plugin_hw_ops make_ops() {
  qemu_plugin_hw_ops ops{};
  ops.arm_claims = ArmCpu::owns;
  ops.arm_check = [](unsigned vcpu, uint32_t reg, bool is_read) {
    return to_qemu(cpus[vcpu]->check(reg, is_read));
  };
  ops.arm_read = [](unsigned vcpu, uint32_t reg, uint64_t* value) {
    cpus[vcpu]->read(reg, *value);
  };
  ops.arm_write = [](unsigned vcpu, uint32_t reg, uint64_t value) {
    cpus[vcpu]->write(reg, value);
  };
  ops.arm_transfer = on_transfer;
  ops.arm_interrupt = [](unsigned vcpu, unsigned id, bool active) {
    cpus[vcpu]->interrupt_active(id, active);
  };
  ops.arm_reset = [](unsigned vcpu) { cpus[vcpu]->reset(); };
  return ops;
}

}  // namespace

Target this_target(const Preset& /*preset*/) {
  return {.architecture = Architecture::Arm64,
          .qemu_name = "aarch64",
          .user_level = 0,
          .decode = decode_a64,
          .add_cpu = add_cpu,
          .statistics = [](unsigned vcpu) { return cpus[vcpu]->statistics(); },
          .ops = make_ops()};
}

}  // namespace softpmu
