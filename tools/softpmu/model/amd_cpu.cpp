// SPDX-License-Identifier: GPL-2.0-only
#include "model/amd_cpu.h"

#include <algorithm>

namespace softpmu {
namespace {

constexpr uint32_t kExtendedFeaturesLeaf = 0x80000001;
constexpr uint32_t kIbsLeaf = 0x8000001b;
constexpr uint32_t kPerfMonLeaf = 0x80000022;
constexpr uint32_t kHasIbs = 1U << 10;
constexpr uint32_t kHasSixCounters = 1U << 23;
constexpr uint32_t kHasPerfMonV2 = 1U << 0;

constexpr uint32_t kIbsControlMsr = 0xc001103a;
constexpr uint32_t kIbsLvt = 0;
constexpr uint64_t kIbsLvtIsValid = 0x100;

constexpr uint32_t kFirstExtendedLvt = 0x500;
constexpr uint32_t kApicRegisterStride = 0x10;
constexpr uint32_t kLvtWritableBits = 0x107ff;

/// Fixed, because Linux waits only briefly for the NMI of a counter that it is stopping.
constexpr uint64_t kCounterSkid = 16;
/// Long enough for an event to be stopped and started again.
constexpr uint64_t kInjectedSkid = 20'000;

bool is_pmu_msr(uint32_t msr) {
  return IbsOpUnit::owns(msr) || IbsFetchUnit::owns(msr) || AmdCounters::owns(msr) ||
         msr == kIbsControlMsr;
}

uint32_t extended_lvt_index(uint32_t offset) {
  return (offset - kFirstExtendedLvt) / kApicRegisterStride;
}

}  // namespace

AmdCpu::AmdCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               X86Machine& machine, Emulator& emulator)
    : X86Cpu(preset, options, index, fabric, machine, emulator),
      machine_(machine),
      traits_(preset, options),
      counters_(core_.tally()),
      op_unit_(core_, random_, traits_),
      fetch_unit_(core_, random_, traits_),
      ibs_skid_(options.skid) {
  reset_apic();
}

void AmdCpu::cpuid(uint32_t leaf, uint32_t /*subleaf*/, std::span<uint32_t, 4> answer) const {
  if (leaf == kExtendedFeaturesLeaf) {
    answer[2] |= kHasIbs | kHasSixCounters;
  } else if (leaf == kIbsLeaf) {
    answer[0] = traits_.caps;
  } else if (leaf == kPerfMonLeaf && traits_.zen >= 4) {
    answer[0] = kHasPerfMonV2;
    answer[1] = AmdCounters::kCount;
  }
}

bool AmdCpu::provokes(Fault fault) { return traits_.faults.has(fault) && random_.below(2) == 0; }

template <typename Unit>
RegisterAccess AmdCpu::read_ibs(Unit& unit, uint64_t& due, uint32_t msr, uint64_t& value) {
  const RegisterAccess result = unit.read(msr, value);
  if (msr != Unit::kControlMsr) {
    return result;
  }
  if (!in_handler() && unit.running() && provokes(Fault::StopRace)) {
    unit.tag_next();  // between the driver's read and its write
  } else if (in_handler() && unit.has_sample() && due != kNever) {
    // However long the skid, a sample that a handler finds has its own NMI latched behind it.
    due = 0;
    set_alarm();
  }
  return result;
}

template <typename Unit>
RegisterAccess AmdCpu::write_ibs(Unit& unit, uint64_t& due, uint32_t msr, uint64_t value) {
  const bool was_running = unit.running();
  const RegisterAccess result = unit.write(msr, value);
  if (unit.running() || in_handler()) {
    return result;
  }
  if (due != kNever && traits_.faults.has(Fault::StopRace)) {
    due = kNever;
    raise(extended_lvts_[kIbsLvt]);  // before the driver's next instruction
  } else if (was_running) {
    if (provokes(Fault::StopRace)) {
      unit.tag_next();  // it was tagged already, and retires after the write
    } else if (provokes(Fault::EmptyNmi)) {
      schedule_ibs_interrupt(due);
    }
  }
  return result;
}

void AmdCpu::begin_register_access() {
  handler_.count_register_access();
  advance_counters();
  set_alarm();
}

RegisterAccess AmdCpu::read_msr(uint32_t msr, uint64_t& value) {
  if (!is_pmu_msr(msr)) {
    return RegisterAccess::Unclaimed;
  }
  begin_register_access();
  if (IbsOpUnit::owns(msr)) {
    return read_ibs(op_unit_, op_interrupt_due_, msr, value);
  }
  if (IbsFetchUnit::owns(msr)) {
    return read_ibs(fetch_unit_, fetch_interrupt_due_, msr, value);
  }
  if (AmdCounters::owns(msr)) {
    return counters_.read(msr, value);
  }
  value = kIbsLvtIsValid | kIbsLvt;
  return RegisterAccess::Done;
}

RegisterAccess AmdCpu::write_msr(uint32_t msr, uint64_t value) {
  if (!is_pmu_msr(msr)) {
    return RegisterAccess::Unclaimed;
  }
  begin_register_access();
  RegisterAccess result = RegisterAccess::Fault;
  if (IbsOpUnit::owns(msr)) {
    result = write_ibs(op_unit_, op_interrupt_due_, msr, value);
  } else if (IbsFetchUnit::owns(msr)) {
    result = write_ibs(fetch_unit_, fetch_interrupt_due_, msr, value);
  } else if (AmdCounters::owns(msr)) {
    result = counters_.write(msr, value);
  }
  set_alarm();
  return result;
}

RegisterAccess AmdCpu::read_pmc(uint32_t index, uint64_t& value) {
  begin_register_access();
  return counters_.read_by_index(index, value);
}

RegisterAccess AmdCpu::read_apic(uint32_t offset, uint64_t& value) const {
  if (extended_lvt_index(offset) >= extended_lvts_.size()) {
    return RegisterAccess::Unclaimed;
  }
  value = extended_lvts_[extended_lvt_index(offset)];
  return RegisterAccess::Done;
}

RegisterAccess AmdCpu::write_apic(uint32_t offset, uint64_t value) {
  if (extended_lvt_index(offset) >= extended_lvts_.size()) {
    return RegisterAccess::Unclaimed;
  }
  extended_lvts_[extended_lvt_index(offset)] = value & kLvtWritableBits;
  return RegisterAccess::Done;
}

void AmdCpu::reset_apic() { extended_lvts_.fill(kLvtMasked); }

void AmdCpu::take_exception(unsigned vector, uint64_t pc) {
  if (enters_handler(vector, pc)) {
    set_alarm();
  }
}

void AmdCpu::advance_counters() {
  if (const unsigned overflows = counters_.advance(core_.in_user_mode())) {
    statistics_.counter_overflows += overflows;
    schedule_interrupt(counter_interrupt_due_, kCounterSkid);
  }
}

void AmdCpu::schedule_interrupt(uint64_t& due, uint64_t skid) {
  due = std::min(due, core_.tally().ticks() + random_.skid(skid) * kTicksPerCycle);
}

void AmdCpu::schedule_ibs_interrupt(uint64_t& due) {
  const bool shared = traits_.faults.has(Fault::SharedNmi);
  if (shared && op_unit_.has_sample() && fetch_unit_.has_sample()) {
    due = 0;
  } else {
    // An NMI may also wait for another source's, or for a stop.
    const bool waits = shared || provokes(Fault::LateNmi) || provokes(Fault::StopRace);
    schedule_interrupt(due, waits ? kInjectedSkid : ibs_skid_);
  }
}

void AmdCpu::raise_due_interrupts(uint64_t horizon) {
  bool raised = false;
  for (uint64_t* due : {&op_interrupt_due_, &fetch_interrupt_due_, &counter_interrupt_due_}) {
    if (*due <= horizon) {
      *due = kNever;
      raised = true;
      raise(due == &counter_interrupt_due_ ? machine_.counter_lvt() : extended_lvts_[kIbsLvt]);
    }
  }
  // Either the waiting NMIs merge into this one, or they follow it with nothing left to report.
  if (raised && provokes(Fault::SharedNmi)) {
    op_interrupt_due_ = kNever;
    fetch_interrupt_due_ = kNever;
  }
}

void AmdCpu::set_alarm() {
  wake_at(std::min({counters_.earliest_overflow(), op_unit_.alarm(), op_interrupt_due_,
                    fetch_interrupt_due_, counter_interrupt_due_}),
          op_unit_.running() || fetch_unit_.running() || counters_.any_enabled());
}

void AmdCpu::catch_up(const Block& next) {
  advance_counters();
  if (core_.tally().ticks() >= op_unit_.alarm()) {
    op_unit_.on_alarm(next);
  }
  if (next.last.halts) {
    fetch_unit_.on_sleep();
  }
  raise_due_interrupts(horizon(next));
  follow_handler(next);
  set_alarm();
}

void AmdCpu::watched_op_retired(const RetiredOp& op) {
  if (op_unit_.on_retired(op)) {
    ++statistics_.ibs_op_samples;
    schedule_ibs_interrupt(op_interrupt_due_);
  }
  set_alarm();
}

void AmdCpu::watched_op_aborted() {
  op_unit_.restart();
  set_alarm();
}

void AmdCpu::watched_fetch_done(const Access& fetch) {
  if (fetch_unit_.on_fetch(fetch)) {
    ++statistics_.ibs_fetch_samples;
    statistics_.ibs_kernel_fetch_samples += fetch.addr >> 63;
    schedule_ibs_interrupt(fetch_interrupt_due_);
    set_alarm();
  }
}

}  // namespace softpmu
