// SPDX-License-Identifier: GPL-2.0-only
#include "model/arm_cpu.h"

#include <algorithm>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kDebugFeatures = sysreg(3, 0, 0, 5, 0);
constexpr Field kHasBrbe{55, 52};

constexpr uint32_t kHypervisorControl = sysreg(3, 4, 1, 1, 0);
constexpr Field kTrapGeneralExceptions{27};
constexpr Field kEl2IsHost{34};

constexpr uint32_t kHypervisorDebugControl = sysreg(3, 4, 1, 1, 1);
constexpr Field kFirstEl2Counter{4, 0};
constexpr Field kEl2CountersEnabled{7};

/// PPI 7, as Arm's Base System Architecture recommends.
constexpr unsigned kPmuInterruptId = 23;

}  // namespace

ArmCpu::ArmCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               ArmMachine& machine, Emulator& emulator)
    : core_(preset, options.prefetch, fabric, index, *this),
      machine_(machine),
      hold_(emulator),
      handler_(core_.tally(), statistics_, emulator),
      random_(options.seed, index),
      context_{.has_el2 = options.has_el2},
      counters_(core_.tally(), context_),
      brbe_(options.branch_records_of(index, preset), core_.branch_log(), context_, machine,
            random_),
      skid_(options.skid) {
  reset();
}

void ArmCpu::reset() {
  core_.release_block();
  counters_.reset();
  brbe_.reset();
  interrupt_due_ = kNever;
  line_asserted_ = false;
  handler_.leave();
}

bool ArmCpu::owns(uint32_t reg) {
  return reg == kDebugFeatures || ArmCounters::owns(reg) || Brbe::owns(reg);
}

void ArmCpu::refresh_context(unsigned level) {
  context_.level = level;
  // Only EL2 can change these, and it cannot be left without a transfer.
  if (level == 2) {
    const uint64_t control = machine_.read_register(kHypervisorControl);
    const uint64_t debug_control = machine_.read_register(kHypervisorDebugControl);
    context_.el2_is_host = kEl2IsHost.test(control);
    context_.el0_is_hosts = kTrapGeneralExceptions.test(control);
    context_.first_el2_counter = kFirstEl2Counter.get(debug_control);
    context_.el2_counters_enabled = kEl2CountersEnabled.test(debug_control);
  }
}

RegisterAccess ArmCpu::check(uint32_t reg, bool is_read) {
  ++statistics_.branch_register_accesses;
  refresh_context(machine_.exception_level());
  return brbe_.check(reg, is_read);
}

void ArmCpu::begin_register_access() {
  handler_.count_register_access();
  refresh_context(machine_.exception_level());
}

void ArmCpu::read(uint32_t reg, uint64_t& value) {
  if (reg == kDebugFeatures) {
    value |= kHasBrbe.put(brbe_.present() ? 1 : 0);
    return;
  }
  if (Brbe::owns(reg)) {
    handler_.count_register_access();  // check() has refreshed the context
    value = brbe_.read(reg);
    return;
  }
  begin_register_access();
  advance_counters();
  settle();
  value = counters_.read(reg);
}

void ArmCpu::write(uint32_t reg, uint64_t value) {
  begin_register_access();
  advance_counters();
  settle();
  if (Brbe::owns(reg)) {
    brbe_.write(reg, value);
  } else {
    counters_.write(reg, value);
  }
  settle();
}

void ArmCpu::transfer(ArmTransfer transfer) {
  const bool is_return = transfer.cause == ArmTransfer::Cause::Return;
  // QEMU raises some exceptions in mid-block without unwinding it.
  const bool stopped_short =
      transfer.cause == ArmTransfer::Cause::Synchronous && core_.is_running(transfer.source);
  if (is_return) {
    transfer.source = core_.last_instruction();
  } else if (stopped_short) {
    core_.unwind(transfer.source);
  }
  core_.retire_block(is_return ? transfer.target : transfer.source);

  refresh_context(transfer.from_level);
  advance_counters();
  settle();
  brbe_.record(transfer, !stopped_short);
  refresh_context(transfer.to_level);
  settle();

  // The cost of entry comes after the record, and so is counted in the handler's first branch.
  if (!is_return) {
    core_.take_exception(transfer.target);
  }
}

void ArmCpu::interrupt_active(unsigned id, bool active) {
  if (id != kPmuInterruptId) {
    return;
  }
  if (active) {
    handler_.enter();
  } else {
    handler_.leave();
  }
  advance_counters();
  settle();
}

void ArmCpu::advance_counters() { statistics_.counter_overflows += counters_.advance(); }

void ArmCpu::settle(bool halting) {
  const uint64_t now = core_.tally().ticks();
  brbe_.settle(counters_.el1_overflowed(), counters_.el2_overflowed());
  handler_.catch_up(halting);
  hold_.update(counters_.any_enabled() || brbe_.enabled() || handler_.holds_clocks(), now);

  if (!counters_.wants_interrupt()) {
    interrupt_due_ = kNever;
  } else if (interrupt_due_ == kNever) {
    interrupt_due_ = now + random_.skid(skid_) * kTicksPerCycle;
  }
  // The clock stands still during a halt, so what is on its way must arrive first.
  if (halting && interrupt_due_ != kNever) {
    interrupt_due_ = now;
  }
  if (line_asserted_ != (interrupt_due_ <= now)) {
    line_asserted_ = !line_asserted_;
    machine_.set_pmu_interrupt(line_asserted_);
  }
  core_.set_alarm(std::min({counters_.earliest_overflow(), line_asserted_ ? kNever : interrupt_due_,
                            hold_.alarm(), handler_.alarm()}));
}

void ArmCpu::catch_up(const Block& next) {
  advance_counters();
  settle(next.last.halts);
}

Statistics ArmCpu::statistics() const {
  Statistics result = statistics_;
  result.tally = core_.tally();
  return result;
}

}  // namespace softpmu
