// SPDX-License-Identifier: GPL-2.0-only
#include "model/amd_cpu.h"

#include <algorithm>

#include "model/bits.h"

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
constexpr Field kLvtMode{10, 8};
constexpr Field kLvtMasked{16};
constexpr uint32_t kLvtWritableBits = 0x107ff;
constexpr uint64_t kModeNmi = 4;
constexpr unsigned kNmiVector = 2;

/// Fixed, because Linux waits only briefly for the NMI of a counter that it is stopping.
constexpr uint64_t kCounterSkid = 16;

bool is_pmu_msr(uint32_t msr) {
  return IbsOpUnit::owns(msr) || IbsFetchUnit::owns(msr) || AmdCounters::owns(msr) ||
         msr == kIbsControlMsr;
}

uint32_t extended_lvt_index(uint32_t offset) {
  return (offset - kFirstExtendedLvt) / kApicRegisterStride;
}

}  // namespace

AmdCpu::AmdCpu(const Preset& preset, const ModelOptions& options, unsigned index, Cache& l3,
               X86Machine& machine, Emulator& emulator)
    : core_(preset, options.prefetch, l3, *this),
      machine_(machine),
      hold_(emulator),
      handler_(core_.tally(), statistics_, emulator),
      random_(options.seed, index),
      counters_(core_.tally()),
      op_unit_(core_, random_),
      fetch_unit_(core_, random_),
      ibs_caps_(preset.ibs_caps),
      ibs_skid_(options.skid) {
  reset_apic();
}

void AmdCpu::cpuid(uint32_t leaf, std::span<uint32_t, 4> answer) const {
  if (leaf == kExtendedFeaturesLeaf) {
    answer[2] |= kHasIbs | kHasSixCounters;
  } else if (leaf == kIbsLeaf) {
    answer[0] = ibs_caps_;
  } else if (leaf == kPerfMonLeaf) {
    answer[0] = kHasPerfMonV2;
    answer[1] = AmdCounters::kCount;
  }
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
    return op_unit_.read(msr, value);
  }
  if (IbsFetchUnit::owns(msr)) {
    return fetch_unit_.read(msr, value);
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
    result = op_unit_.write(msr, value);
  } else if (IbsFetchUnit::owns(msr)) {
    result = fetch_unit_.write(msr, value);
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

void AmdCpu::reset_apic() { extended_lvts_.fill(kLvtMasked.mask()); }

void AmdCpu::take_exception(unsigned vector, uint64_t pc) {
  core_.take_exception(pc);
  if (handler_depth_ > 0) {
    ++handler_depth_;
  } else if (vector == kNmiVector && nmi_raised_) {
    nmi_raised_ = false;
    handler_depth_ = 1;
    handler_.enter();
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

void AmdCpu::raise(uint32_t lvt) {
  nmi_raised_ |= !kLvtMasked.test(lvt) && kLvtMode.get(lvt) == kModeNmi;
  machine_.interrupt(lvt);
}

void AmdCpu::set_alarm() {
  hold_.update(op_unit_.running() || fetch_unit_.running() || counters_.any_enabled(),
               core_.tally().ticks());
  core_.set_alarm(std::min({counters_.earliest_overflow(), op_unit_.alarm(), ibs_interrupt_due_,
                            counter_interrupt_due_, hold_.alarm(), handler_.alarm()}));
}

void AmdCpu::catch_up(const Block& next) {
  const uint64_t now = core_.tally().ticks();
  advance_counters();
  if (now >= op_unit_.alarm()) {
    op_unit_.on_alarm(next);
  }

  // The clock stands still during a halt, so what is on its way must arrive first.
  const uint64_t horizon = next.last.halts ? kNever - 1 : now;
  if (ibs_interrupt_due_ <= horizon) {
    ibs_interrupt_due_ = kNever;
    raise(extended_lvts_[kIbsLvt]);
  }
  if (counter_interrupt_due_ <= horizon) {
    counter_interrupt_due_ = kNever;
    raise(machine_.counter_lvt());
  }

  if (next.last.branch == BranchKind::InterruptReturn && handler_depth_ > 0 &&
      --handler_depth_ == 0) {
    handler_.leave(next.count);
  }
  handler_.catch_up(next.last.halts);
  set_alarm();
}

void AmdCpu::watched_op_retired(const RetiredOp& op) {
  if (op_unit_.on_retired(op)) {
    ++statistics_.ibs_op_samples;
    schedule_interrupt(ibs_interrupt_due_, ibs_skid_);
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
    schedule_interrupt(ibs_interrupt_due_, ibs_skid_);
    set_alarm();
  }
}

Statistics AmdCpu::statistics() const {
  Statistics result = statistics_;
  result.tally = core_.tally();
  return result;
}

}  // namespace softpmu
