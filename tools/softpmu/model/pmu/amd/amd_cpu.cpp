// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/amd/amd_cpu.h"

#include <algorithm>

#include "common/bits.h"
#include "model/pmu/x86/cache_leaves.h"

namespace softpmu {
namespace {

constexpr uint32_t kPowerManagementLeaf = 0x80000007;
constexpr uint32_t kIbsLeaf = 0x8000001b;
constexpr uint32_t kPerfMonLeaf = 0x80000022;
constexpr uint32_t kHasIbs = 1U << 10;
constexpr uint32_t kHasSixCounters = 1U << 23;
constexpr uint32_t kHasInvariantTsc = 1U << 8;
constexpr uint32_t kHasPerfMonV2 = 1U << 0;
constexpr uint32_t kHasLbr = 1U << 1;
constexpr uint32_t kHasFreezing = 1U << 2;
constexpr Field kLbrDepth{9, 4};

constexpr uint32_t kDebugControlMsr = 0x1d9;
constexpr Field kFreezeLbr{11};
constexpr Field kFreezeCounters{12};
constexpr unsigned kDebugVector = 1;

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
/// Over a millisecond on any Zen, so that no driver can take the NMI for a late one of its own.
constexpr uint64_t kExternalNmiDelay = 6'000'000;
/// An unmasked LVT entry whose delivery mode is NMI, as that of the APIC's LINT1 pin is.
constexpr uint32_t kExternalNmiLvt = 0x400;

uint32_t extended_lvt_index(uint32_t offset) {
  return (offset - kFirstExtendedLvt) / kApicRegisterStride;
}

}  // namespace

AmdCpu::AmdCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               X86Machine& machine, Emulator& emulator)
    : X86Cpu(preset, options, index, fabric, machine, emulator),
      machine_(machine),
      emulator_(emulator),
      traits_(std::get<AmdPmu>(preset.pmu), options),
      counters_(*preset.amd(), core_.tally(), statistics_.uncounted),
      op_unit_(core_, random_, traits_),
      fetch_unit_(core_, random_, traits_),
      late_nmi_hold_(emulator),
      has_lbr_(std::get<AmdPmu>(preset.pmu).has_perfmon_v2_and_lbr()),
      lbr_(core_.branch_log()) {
  reset_apic();
}

void AmdCpu::cpuid(uint32_t leaf, uint32_t subleaf, std::span<uint32_t, 4> answer) const {
  describe_amd_caches(caches(), leaf, subleaf, answer);
  if (leaf == kExtendedFeaturesLeaf) {
    answer[2] |= kHasIbs | kHasSixCounters;
  } else if (leaf == kPowerManagementLeaf) {
    // True of every Zen, and of QEMU's counter, but QEMU hides it. Without it Linux times a delay
    // loop on each CPU in turn, which fails again and again on a busy host.
    answer[3] |= kHasInvariantTsc;
  } else if (leaf == kIbsLeaf) {
    answer[0] = traits_.caps;
  } else if (leaf == kPerfMonLeaf && has_lbr_) {
    answer[0] = kHasPerfMonV2 | kHasLbr | kHasFreezing;
    answer[1] = static_cast<uint32_t>(AmdCounters::kCount | kLbrDepth.put(AmdLbr::kDepth));
  }
}

bool AmdCpu::owns(uint32_t msr) const {
  return IbsOpUnit::owns(msr) || IbsFetchUnit::owns(msr) || AmdCounters::owns(msr) ||
         msr == kIbsControlMsr || (has_lbr_ && (AmdLbr::owns(msr) || msr == kDebugControlMsr));
}

bool AmdCpu::provokes(Fault fault) { return traits_.faults.has(fault) && random_.below(2) == 0; }

template <typename Unit>
RegisterAccess AmdCpu::read_ibs(Unit& unit, PendingInterrupt& nmi, uint32_t msr, uint64_t& value) {
  const RegisterAccess result = unit.read(msr, value);
  if (msr != Unit::kControlMsr) {
    return result;
  }
  if (!in_handler() && unit.running() && provokes(Fault::StopRace)) {
    unit.tag_next();  // between the driver's read and its write
  } else if (in_handler() && unit.has_sample() && nmi.on_its_way()) {
    // However long the skid, a sample that a handler finds has its own NMI latched behind it.
    nmi.arrive_by(now());
    settle();
  }
  return result;
}

template <typename Unit>
RegisterAccess AmdCpu::write_ibs(Unit& unit, PendingInterrupt& nmi, uint32_t msr, uint64_t value) {
  const bool was_running = unit.running();
  const RegisterAccess result = unit.write(msr, value);
  if (!unit.running() && !in_handler() && (was_running || nmi.on_its_way())) {
    follow_stop(unit, nmi, was_running);
  }
  return result;
}

template <typename Unit>
void AmdCpu::follow_stop(Unit& unit, PendingInterrupt& nmi, bool was_running) {
  if (nmi.on_its_way() && traits_.faults.has(Fault::StopRace)) {
    nmi.cancel();
    raise(extended_lvts_[kIbsLvt]);  // before the driver's next instruction
    late_nmi_hold_.expect(now());
  } else if (was_running) {
    if (provokes(Fault::StopRace)) {
      unit.tag_next();  // it was tagged already, and retires after the write
      late_nmi_hold_.expect(now() + std::max(kInjectedSkid, longest_skid()) * kTicksPerCycle);
    } else if (provokes(Fault::EmptyNmi)) {
      send_ibs_interrupt(nmi);
    }
  }
  if (nmi.on_its_way()) {
    late_nmi_hold_.expect(std::max(nmi.due(), now()));
  }
  if (traits_.faults.has(Fault::ExternalNmi)) {
    external_nmi_.cancel();  // it keeps its distance from the last stop
    external_nmi_.arrive_by(now() + kExternalNmiDelay * kTicksPerCycle);
  }
}

void AmdCpu::begin_register_access() {
  meter_.count_register_access();
  advance_counters();
  settle();
}

RegisterAccess AmdCpu::read_msr(uint32_t msr, uint64_t& value) {
  if (!owns(msr)) {
    return RegisterAccess::Unclaimed;
  }
  if (AmdLbr::owns(msr)) {
    meter_.count_register_access();  // nothing in these depends on the counters
    ++statistics_.branch_register_accesses;
    value = lbr_.read(msr);
    return RegisterAccess::Done;
  }
  begin_register_access();
  if (IbsOpUnit::owns(msr)) {
    return read_ibs(op_unit_, op_nmi_, msr, value);
  }
  if (IbsFetchUnit::owns(msr)) {
    return read_ibs(fetch_unit_, fetch_nmi_, msr, value);
  }
  if (AmdCounters::owns(msr)) {
    if (AmdCounters::totals_cycles(msr)) {
      emulator_.never_only_count();
    }
    return counters_.read(msr, value);
  }
  value = msr == kDebugControlMsr ? debug_control_ : kIbsLvtIsValid | kIbsLvt;
  return RegisterAccess::Done;
}

RegisterAccess AmdCpu::write_msr(uint32_t msr, uint64_t value) {
  if (!owns(msr)) {
    return RegisterAccess::Unclaimed;
  }
  begin_register_access();
  RegisterAccess result = RegisterAccess::Fault;
  if (IbsOpUnit::owns(msr)) {
    result = write_ibs(op_unit_, op_nmi_, msr, value);
  } else if (IbsFetchUnit::owns(msr)) {
    result = write_ibs(fetch_unit_, fetch_nmi_, msr, value);
  } else if (AmdCounters::owns(msr)) {
    result = counters_.write(msr, value);
  } else if (AmdLbr::owns(msr)) {
    ++statistics_.branch_register_accesses;
    result = lbr_.write(msr, value);
  } else if (msr == kDebugControlMsr) {
    debug_control_ = value;
    result = RegisterAccess::Done;
  }
  settle();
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
  const bool entered = enters_handler(vector, pc);
  const bool recording = lbr_.enabled();
  if (vector == kDebugVector) {
    lbr_.disable();
  }
  if (entered || recording) {
    settle();
  }
}

void AmdCpu::advance_counters() {
  if (const unsigned overflows = counters_.advance(core_.in_user_mode())) {
    statistics_.counter_overflows += overflows;
    counters_.freeze(kFreezeLbr.test(debug_control_), kFreezeCounters.test(debug_control_));
    send(counter_nmi_, kCounterSkid);
  }
}

void AmdCpu::send_ibs_interrupt(PendingInterrupt& nmi) {
  const bool shared = traits_.faults.has(Fault::SharedNmi);
  if (shared && op_unit_.has_sample() && fetch_unit_.has_sample()) {
    nmi.arrive_by(now());
  } else {
    // A long skid gives another source's NMI, or a stop, the time to come first.
    const bool waits = shared || provokes(Fault::LateNmi) || provokes(Fault::StopRace);
    send(nmi, waits ? kInjectedSkid : longest_skid());
  }
}

void AmdCpu::raise_due_interrupts(uint64_t horizon) {
  bool raised = false;
  for (PendingInterrupt* nmi : {&op_nmi_, &fetch_nmi_, &counter_nmi_}) {
    if (nmi->take_if_due(horizon)) {
      raised = true;
      raise(nmi == &counter_nmi_ ? machine_.counter_lvt() : extended_lvts_[kIbsLvt]);
    }
  }
  // Either the waiting NMIs merge into this one, or they follow it with nothing left to report.
  if (raised && provokes(Fault::SharedNmi)) {
    op_nmi_.cancel();
    fetch_nmi_.cancel();
  }
}

void AmdCpu::settle() {
  lbr_.set_context({.frozen = counters_.lbr_frozen(), .user = user_});
  set_alarm(
      std::min({counters_.earliest_overflow(), op_unit_.alarm(), op_nmi_.due(), fetch_nmi_.due(),
                counter_nmi_.due(), external_nmi_.due(), late_nmi_hold_.alarm()}),
      op_unit_.running() || fetch_unit_.running() || lbr_.enabled() ? Detail::Full
                                                                    : counters_.needed_detail());
}

void AmdCpu::catch_up(const Block& next) {
  log_last_exception();
  advance_counters();
  user_ = next.user;
  if (now() >= op_unit_.alarm()) {
    op_unit_.on_alarm(next);
  }
  if (next.last.halts) {
    fetch_unit_.on_sleep();
  }
  raise_due_interrupts(horizon(next.last.halts));
  // Unlike the PMU's own NMIs, this one does not come early because the processor halts.
  if (external_nmi_.take_if_due(now())) {
    machine_.interrupt(kExternalNmiLvt);
  }
  late_nmi_hold_.catch_up(now(), in_handler(), next.last.halts);
  follow_handler(next);
  settle();
}

void AmdCpu::watched_op_retired(const RetiredOp& op) {
  if (op_unit_.on_retired(op)) {
    ++statistics_.ibs_op_samples;
    send_ibs_interrupt(op_nmi_);
  }
  settle();
}

void AmdCpu::watched_op_aborted() {
  op_unit_.restart();
  settle();
}

void AmdCpu::watched_fetch_done(const Access& fetch) {
  if (fetch_unit_.on_fetch(fetch)) {
    ++statistics_.ibs_fetch_samples;
    statistics_.ibs_kernel_fetch_samples += fetch.addr >> 63;
    send_ibs_interrupt(fetch_nmi_);
    settle();
  }
}

}  // namespace softpmu
