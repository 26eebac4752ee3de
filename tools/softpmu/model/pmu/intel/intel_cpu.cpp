// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/intel/intel_cpu.h"

#include <algorithm>

#include "common/bits.h"
#include "model/pmu/x86/cache_leaves.h"

namespace softpmu {
namespace {

constexpr uint32_t kFeaturesLeaf = 1;
constexpr uint32_t kHas64BitStore = 1U << 2;
constexpr uint32_t kHasCapabilities = 1U << 15;
constexpr uint32_t kHasDebugStore = 1U << 21;
constexpr uint32_t kMoreFeaturesLeaf = 7;
constexpr uint32_t kHasArchitecturalLbr = 1U << 19;
constexpr uint32_t kPerfmonLeaf = 0xa;
constexpr uint32_t kCounterWidth = 48;
constexpr uint32_t kAnyThreadDeprecated = 1U << 15;
constexpr uint32_t kLbrLeaf = 0x1c;

constexpr uint32_t kMiscEnableMsr = 0x1a0;
constexpr Field kFastStrings{0};
constexpr Field kPerfmonAvailable{7};
constexpr Field kNoBts{11};
constexpr Field kNoPebs{12};

constexpr uint32_t kDebugControlMsr = 0x1d9;
constexpr Field kLbrEnable{0};
constexpr Field kFreezeLbr{11};
constexpr Field kFreezeCounters{12};

constexpr uint32_t kCapabilitiesMsr = 0x345;
constexpr Field kLbrFormat{5, 0};
constexpr Field kPebsTrapsAndSavesRegisters{7, 6};
constexpr Field kPebsFormat{11, 8};
constexpr Field kFreezesInSmm{12};
constexpr Field kFullWidthWrites{13};
constexpr Field kAdaptivePebs{14};
constexpr Field kPerfMetrics{15};

}  // namespace

IntelCpu::IntelCpu(const Preset& preset, const ModelOptions& options, unsigned index,
                   Fabric& fabric, IntelMachine& machine, Emulator& emulator)
    : X86Cpu(preset, options, index, fabric, machine, emulator),
      pmu_(std::get<IntelPmu>(preset.pmu)),
      machine_(machine),
      counters_(pmu_, core_, statistics_.uncounted),
      lbr_(pmu_, core_.branch_log()),
      pebs_(pmu_, counters_, lbr_, core_.timing(), machine, statistics_),
      misc_enable_(kFastStrings.mask()) {}

void IntelCpu::cpuid(uint32_t leaf, uint32_t subleaf, std::span<uint32_t, 4> answer) const {
  describe_intel_caches(caches(), leaf, subleaf, answer);
  const bool architectural_lbr = pmu_.lbr_format == LbrFormat::Architectural;
  if (leaf == kFeaturesLeaf) {
    answer[2] |= kHasCapabilities | (pmu_.pebs_format != 0 ? kHas64BitStore : 0);
    answer[3] |= pmu_.pebs_format != 0 ? kHasDebugStore : 0;
  } else if (leaf == kMoreFeaturesLeaf && subleaf == 0 && architectural_lbr) {
    answer[3] |= kHasArchitecturalLbr;
  } else if (leaf == kPerfmonLeaf) {
    const bool recent = pmu_.version >= 5;
    const uint32_t events = recent ? 8 : 7;
    answer[0] = events << 24 | kCounterWidth << 16 | pmu_.general_counters << 8 | pmu_.version;
    answer[1] = 0;
    answer[2] = recent ? (1U << pmu_.fixed_counters) - 1 : 0;
    answer[3] = (recent ? kAnyThreadDeprecated : 0) | kCounterWidth << 5 | pmu_.fixed_counters;
  } else if (leaf == kLbrLeaf && architectural_lbr) {
    // A Xeon w9-3475X's, from the InstLatx64 collection: 8, 16 or 32 entries, and every feature.
    std::ranges::copy(std::array<uint32_t, 4>{0x4000000b, 7, 7, 0}, answer.begin());
  }
}

std::optional<uint64_t> IntelCpu::read_own_msr(uint32_t msr) const {
  if (pebs_.owns(msr)) {
    return pebs_.read(msr);
  }
  const bool has_pebs = pmu_.pebs_format != 0;
  switch (msr) {
    case kDebugControlMsr:
      return debug_control_;
    case kCapabilitiesMsr:
      return kLbrFormat.put(static_cast<uint64_t>(pmu_.lbr_format)) |
             kPebsTrapsAndSavesRegisters.flag(has_pebs) | kPebsFormat.put(pmu_.pebs_format) |
             kFreezesInSmm.flag(has_pebs) | kFullWidthWrites.mask() |
             kAdaptivePebs.flag(pmu_.has_adaptive_pebs()) | kPerfMetrics.flag(pmu_.metrics() != 0);
    case kMiscEnableMsr:
      return (misc_enable_ & ~kNoPebs.mask()) | kPerfmonAvailable.mask() | kNoBts.mask() |
             kNoPebs.flag(!has_pebs);
    default:
      return std::nullopt;
  }
}

RegisterAccess IntelCpu::write_own_msr(uint32_t msr, uint64_t value) {
  if (pebs_.owns(msr)) {
    return pebs_.write(msr, value);
  }
  if (msr == kCapabilitiesMsr) {
    return RegisterAccess::Fault;
  }
  if (msr == kDebugControlMsr) {
    debug_control_ = value & ~kLbrEnable.flag(pmu_.lbr_format == LbrFormat::Architectural);
  } else {
    misc_enable_ = value;
  }
  return RegisterAccess::Done;
}

RegisterAccess IntelCpu::read_msr(uint32_t msr, uint64_t& value) {
  if (lbr_.owns(msr)) {
    ++statistics_.branch_register_accesses;
    value = lbr_.read(msr);
  } else if (counters_.owns(msr)) {
    advance_counters();
    settle();
    value = counters_.read(msr);
  } else if (const std::optional<uint64_t> own = read_own_msr(msr)) {
    value = *own;
  } else {
    return RegisterAccess::Unclaimed;
  }
  meter_.count_register_access();
  return RegisterAccess::Done;
}

RegisterAccess IntelCpu::write_msr(uint32_t msr, uint64_t value) {
  if (!lbr_.owns(msr) && !counters_.owns(msr) && !read_own_msr(msr)) {
    return RegisterAccess::Unclaimed;
  }
  meter_.count_register_access();
  advance_counters();
  RegisterAccess result = RegisterAccess::Done;
  if (lbr_.owns(msr)) {
    ++statistics_.branch_register_accesses;
    result = lbr_.write(msr, value);
  } else {
    result = counters_.owns(msr) ? counters_.write(msr, value) : write_own_msr(msr, value);
  }
  settle();
  machine_.prepare_to_step(counters_.pebs_steps());
  return result;
}

RegisterAccess IntelCpu::read_pmc(uint32_t index, uint64_t& value) {
  meter_.count_register_access();
  advance_counters();
  settle();
  return counters_.read_by_index(index, value);
}

void IntelCpu::advance_counters() {
  if (const unsigned overflows = counters_.advance()) {
    statistics_.counter_overflows += overflows;
    request_interrupt();
  }
}

void IntelCpu::request_interrupt() {
  const bool freeze_lbr = kFreezeLbr.test(debug_control_);
  const bool freeze_counters = kFreezeCounters.test(debug_control_);
  if (pmu_.version >= 4) {
    counters_.set_status((freeze_lbr ? IntelCounters::kLbrFrozen : 0) |
                         (freeze_counters ? IntelCounters::kCountersFrozen : 0));
  } else {
    debug_control_ &= ~kLbrEnable.flag(freeze_lbr);
    if (freeze_counters) {
      counters_.disable_all();
    }
  }
  if ((machine_.counter_lvt() & kLvtMasked) == 0) {
    send(interrupt_);
  }
}

void IntelCpu::settle() {
  lbr_.set_context({.debug_enable = kLbrEnable.test(debug_control_),
                    .frozen = (counters_.status() & IntelCounters::kLbrFrozen) != 0,
                    .user = user_});
  core_.track_ops(counters_.pebs_limits());
  set_alarm(std::min(counters_.earliest_overflow(), interrupt_.due()),
            lbr_.enabled() ? Detail::Full : counters_.needed_detail());
}

void IntelCpu::catch_up(const Block& next) {
  log_last_exception();
  advance_counters();
  user_ = next.user;
  counters_.set_user_mode(user_);
  if (interrupt_.take_if_due(horizon(next.last.halts))) {
    raise(machine_.counter_lvt());
    machine_.mask_counter_lvt();
  }
  follow_handler(next);
  settle();
}

void IntelCpu::stepped_op_retired(const RetiredOp& op, uint64_t next_pc) {
  advance_counters();
  const uint64_t triggers = counters_.pebs_triggers(op);
  if (triggers != 0 && pebs_.assist(triggers, op, next_pc)) {
    counters_.set_status(IntelCounters::kBufferThreshold);
    request_interrupt();
  }
  settle();
}

void IntelCpu::take_exception(unsigned vector, uint64_t pc) {
  const bool entered = enters_handler(vector, pc);
  if (entered && (counters_.status() & IntelCounters::kBufferThreshold) != 0) {
    statistics_.pebs_records_at_interrupts += pebs_.records_in_buffer();
  }
  advance_counters();
  settle();
}

}  // namespace softpmu
