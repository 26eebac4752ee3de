// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/arm/arm_cpu.h"

#include <algorithm>

#include "common/bits.h"
#include "model/presets/qemu_cpu.h"

namespace softpmu {
namespace {

constexpr uint32_t kDebugFeatures = sysreg(3, 0, 0, 5, 0);
constexpr Field kSpeVersion{35, 32};
constexpr Field kHasBrbe{55, 52};

constexpr uint32_t kHypervisorControl = sysreg(3, 4, 1, 1, 0);
constexpr Field kTrapGeneralExceptions{27};
constexpr Field kEl2IsHost{34};

constexpr uint32_t kHypervisorDebugControl = sysreg(3, 4, 1, 1, 1);
constexpr Field kFirstEl2Counter{4, 0};
constexpr Field kEl2CountersEnabled{7};
constexpr Field kEl1MayUseSpeBuffer{12};
constexpr Field kEl1OwnsSpeBuffer{13};
constexpr Field kTrapSpeSampling{14};

/// PPI 7, as Arm's Base System Architecture recommends.
constexpr unsigned kPmuInterruptId = 23;

}  // namespace

ArmCpu::ArmCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               ArmMachine& machine, Emulator& emulator)
    : Processor(preset, options, index, fabric, emulator),
      machine_(machine),
      context_{.has_el2 = options.has_el2},
      counters_(core_.tally(), parse_qemu_cpu(preset.qemu_cpu).arm_part == kNeoverseN2Part,
                context_, statistics_.uncounted),
      brbe_(options.branch_records_of(index, std::get<ArmPmu>(preset.pmu)), core_.branch_log(),
            context_, machine, random_),
      spe_(std::get<ArmPmu>(preset.pmu).spe_version, core_, context_, machine, random_) {
  reset();
}

void ArmCpu::reset() {
  core_.release_block();
  counters_.reset();
  brbe_.reset();
  spe_.reset();
  interrupt_.cancel();
  line_asserted_ = spe_line_asserted_ = false;
  storm_length_ = no_interrupt_before_ = 0;
  meter_.leave();
  handler_hold_.release();
}

bool ArmCpu::owns(uint32_t reg) {
  return reg == kDebugFeatures || ArmCounters::owns(reg) || needs_check(reg);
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
    context_.el1_owns_spe_buffer = kEl1OwnsSpeBuffer.test(debug_control);
    context_.traps_spe_buffer = !kEl1MayUseSpeBuffer.test(debug_control);
    context_.traps_spe_sampling = kTrapSpeSampling.test(debug_control);
  }
}

RegisterAccess ArmCpu::check(uint32_t reg, bool is_read) {
  refresh_context(machine_.exception_level());
  if (Spe::owns(reg)) {
    return spe_.check(reg, is_read);
  }
  ++statistics_.branch_register_accesses;
  return brbe_.check(reg, is_read);
}

void ArmCpu::begin_register_access() {
  meter_.count_register_access();
  refresh_context(machine_.exception_level());
}

void ArmCpu::read(uint32_t reg, uint64_t& value) {
  if (reg == kDebugFeatures) {
    value |= kHasBrbe.put(brbe_.present() ? 1 : 0) | kSpeVersion.put(spe_.version());
    return;
  }
  if (Brbe::owns(reg)) {
    meter_.count_register_access();  // check() has refreshed the context
    value = brbe_.read(reg);
    return;
  }
  begin_register_access();
  advance_counters();
  settle();
  value = Spe::owns(reg) ? spe_.read(reg) : counters_.read(reg);
}

void ArmCpu::write(uint32_t reg, uint64_t value) {
  begin_register_access();
  advance_counters();
  settle();
  if (Brbe::owns(reg)) {
    brbe_.write(reg, value);
  } else if (Spe::owns(reg)) {
    spe_.write(reg, value);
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
  // The PMU's exception takes about as long to enter and leave as its handler takes to run.
  if (transfer.cause == ArmTransfer::Cause::Irq && line_asserted_) {
    hide_handler();
  } else if (is_return && !meter_.inside()) {
    handler_hold_.release();
  }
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
  advance_counters();
  if (active) {
    meter_.enter();
    hide_handler();
  } else {
    meter_.leave();
    pace_storm();
  }
  settle();
}

// A counter that counts the kernel also counts the return from its own interrupt. With a tiny
// period it overflows again on the way, and the interrupted code never runs. On silicon the kernel
// then throttles the event, after so many interrupts in one tick. Here ticks follow the host's
// clock, and the next one comes first. The architecture lets an interrupt be late, so make it wait.
void ArmCpu::pace_storm() {
  const uint64_t pause_end = now() + kStormPauseCycles * kTicksPerCycle;
  const bool imminent = counters_.wants_interrupt() || counters_.earliest_overflow() < pause_end;
  storm_length_ = imminent ? storm_length_ + 1 : 0;
  no_interrupt_before_ = storm_length_ > kLongestStorm ? pause_end : 0;
}

void ArmCpu::advance_counters() { statistics_.counter_overflows += counters_.advance(); }

void ArmCpu::settle_spe() {
  spe_.settle();
  if (spe_line_asserted_ != spe_.wants_interrupt()) {
    spe_line_asserted_ = !spe_line_asserted_;
    machine_.set_spe_interrupt(spe_line_asserted_);
  }
}

void ArmCpu::watched_op_retired(const RetiredOp& op) {
  statistics_.spe_records += spe_.on_retired(op) ? 1 : 0;
  settle_spe();
}

void ArmCpu::settle(bool halting) {
  settle_spe();
  brbe_.settle(counters_.el1_overflowed(), counters_.el2_overflowed());
  handler_hold_.catch_up(now(), halting);

  if (!counters_.wants_interrupt()) {
    interrupt_.cancel();
  } else if (!interrupt_.on_its_way()) {
    send(interrupt_);
  }
  interrupt_.arrive_not_before(no_interrupt_before_);
  if (halting && interrupt_.on_its_way()) {  // see horizon()
    interrupt_.arrive_by(now());
    no_interrupt_before_ = 0;
  }
  if (line_asserted_ != (interrupt_.due() <= now())) {
    line_asserted_ = !line_asserted_;
    machine_.set_pmu_interrupt(line_asserted_);
  }
  wake_at(std::min(counters_.earliest_overflow(), line_asserted_ ? kNever : interrupt_.due()),
          brbe_.enabled() || spe_.enabled() ? Detail::Full : counters_.needed_detail());
}

void ArmCpu::catch_up(const Block& next) {
  advance_counters();
  settle(next.last.halts);
}

}  // namespace softpmu
