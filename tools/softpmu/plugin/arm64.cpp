// SPDX-License-Identifier: GPL-2.0-only
#include <array>

#include "model/isa/arm_decode.h"
#include "model/pmu/arm/arm_cpu.h"
#include "plugin/feed.h"
#include "plugin/twin.h"

namespace softpmu {
namespace {

class Machine final : public ArmMachine {
 public:
  unsigned exception_level() override { return qemu_plugin_hw_privilege(); }
  uint64_t read_register(uint32_t reg) override { return qemu_plugin_hw_arm_sysreg(reg); }
  void set_pmu_interrupt(bool asserted) override { qemu_plugin_hw_arm_pmu_interrupt(asserted); }
  void set_spe_interrupt(bool asserted) override { qemu_plugin_hw_arm_spe_interrupt(asserted); }

  std::optional<ArmWriteFault> write_memory(unsigned level, uint64_t addr,
                                            std::span<const uint8_t> bytes) override {
    qemu_plugin_hw_arm_fault fault{};
    if (qemu_plugin_hw_arm_store(level, addr, bytes.data(), bytes.size(), &fault)) {
      return std::nullopt;
    }
    return ArmWriteFault{
        .bytes_written = fault.done, .status_code = fault.fsc, .in_stage_2 = fault.stage2};
  }
};

// Never freed: vCPU threads outlive static destructors.
Machine& machine = *new Machine;
std::array<ArmCpu*, kMaxCpus> cpus;

Processor& add_cpu(const PluginArguments& arguments, unsigned vcpu, Fabric& fabric) {
  cpus[vcpu] = new ArmCpu(*arguments.preset, arguments.model, vcpu, fabric, machine, emulator());
  return *cpus[vcpu];
}

/// What an ArmCpu does to its core, for one that has none.
void follow_transfer(Core& core, const qemu_plugin_hw_arm_transfer& transfer) {
  if (transfer.cause == QEMU_PLUGIN_HW_ARM_RETURN) {
    core.retire_block(transfer.target);
    return;
  }
  if (transfer.cause == QEMU_PLUGIN_HW_ARM_SYNC && core.is_running(transfer.elr)) {
    core.unwind(transfer.elr);
  }
  core.take_exception(transfer.elr);
}

void on_transfer(unsigned vcpu, const qemu_plugin_hw_arm_transfer* transfer) {
  using enum ArmTransfer::Cause;
  constexpr std::array kCauses{Synchronous, Irq, Fiq, SError, Return};
  current(cpus[vcpu])
      .transfer({.cause = kCauses[transfer->cause],
                 .from_level = transfer->from_el,
                 .to_level = transfer->to_el,
                 .source = transfer->elr,
                 .target = transfer->target,
                 .syndrome = transfer->esr});
  if (twin() != nullptr) {
    follow_transfer(*twin(), *transfer);
  }
}

qemu_plugin_hw_ops make_ops() {
  qemu_plugin_hw_ops ops{};
  ops.arm_claims = ArmCpu::owns;
  ops.arm_check = [](unsigned vcpu, uint32_t reg, bool is_read) {
    return to_qemu(current(cpus[vcpu]).check(reg, is_read));
  };
  ops.arm_read = [](unsigned vcpu, uint32_t reg, uint64_t* value) {
    current(cpus[vcpu]).read(reg, *value);
  };
  ops.arm_write = [](unsigned vcpu, uint32_t reg, uint64_t value) {
    current(cpus[vcpu]).write(reg, value);
  };
  ops.arm_transfer = on_transfer;
  ops.arm_interrupt = [](unsigned vcpu, unsigned id, bool active) {
    current(cpus[vcpu]).interrupt_active(id, active);
  };
  ops.arm_reset = [](unsigned vcpu) { current(cpus[vcpu]).reset(); };
  return ops;
}

}  // namespace

Target this_target(const Preset& /*preset*/) {
  return {.architecture = Architecture::Arm64,
          .qemu_name = "aarch64",
          .user_level = 0,
          .decode = decode_a64,
          .add_cpu = add_cpu,
          .ops = make_ops()};
}

}  // namespace softpmu
