// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/x86/x86_cpu.h"

#include <utility>

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr Field kLvtMode{10, 8};
constexpr uint64_t kModeNmi = 4;
constexpr unsigned kNmiVector = 2;

}  // namespace

X86Cpu::X86Cpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               X86Machine& machine, Emulator& emulator)
    : Processor(preset, options, index, fabric, emulator),
      machine_(machine),
      caches_(preset.memory) {
  caches_.cores_per_l3 = fabric.cores_per_l3();
}

void X86Cpu::raise(uint32_t lvt) {
  nmi_raised_ |= (lvt & kLvtMasked) == 0 && kLvtMode.get(lvt) == kModeNmi;
  machine_.interrupt(lvt);
}

void X86Cpu::far_branch_retired(const Branch& branch) {
  if (lbr_enabled()) {
    log_far_branch(branch.source, branch.target, machine_.in_user_mode());
  }
}

void X86Cpu::log_exception_to(uint64_t handler_pc) {
  if (exception_source_) {
    log_far_branch(*exception_source_, handler_pc, false);
    exception_source_.reset();
  }
}

bool X86Cpu::enters_handler(unsigned vector, uint64_t pc) {
  log_exception_to(pc);
  core_.take_exception(pc);
  if (lbr_enabled()) {
    exception_source_ = pc;
  }
  follow_last_return(pc);
  const bool is_ours = vector == kNmiVector && std::exchange(nmi_raised_, false);
  if (handler_depth_ > 0) {
    ++handler_depth_;
    nmi_nested_ |= is_ours;
    return false;
  }
  if (is_ours) {
    interrupted_pc_ = pc;
    begin_handler();
  }
  return is_ours;
}

void X86Cpu::begin_handler() {
  handler_depth_ = 1;
  const bool soon = now() < storm_ends_at_ && core_.tally().ops() < storm_ends_at_op_;
  storm_length_ = soon ? storm_length_ + 1 : 0;
  meter_.enter();
  hide_handler();
}

// With a tiny period, the return from one NMI brings on the next, until the kernel throttles the
// event for the rest of the tick. If the clocks ran between such handlers, the host's slowness
// would leave no rest in which the program could run. But frequency mode always begins with a
// short storm, and lengthens its period only if it sees time pass between the samples. Another
// processor may hold the clocks for all of that short storm, so a long one has a few free gaps too.
void X86Cpu::restart_clocks() {
  storm_ends_at_ = now() + kStormGapCycles * kTicksPerCycle;
  storm_ends_at_op_ = core_.tally().ops() + kStormGapOps;
  if (storm_length_ < kLongestStorm || storm_length_ % kFreeGapEvery == 0) {
    handler_hold_.release();
  } else {
    handler_hold_.hold_until(storm_ends_at_);
  }
}

void X86Cpu::follow_last_return(uint64_t pc) {
  if (std::exchange(handler_may_repeat_, false) && pc != interrupted_pc_) {
    begin_handler();
  }
}

void X86Cpu::follow_handler(const Block& next) {
  follow_last_return(core_.block_pc());
  if (next.last.branch == BranchKind::InterruptReturn && handler_depth_ > 0) {
    --handler_depth_;
    if (handler_depth_ == 0) {
      meter_.leave(next.count);
      restart_clocks();
      handler_may_repeat_ = std::exchange(nmi_nested_, false);
    }
  }
  handler_hold_.catch_up(now(), next.last.halts);
}

void X86Cpu::set_alarm(uint64_t tick, Detail needed) {
  wake_at(handler_may_repeat_ || exception_source_ ? 0 : tick, needed);
}

}  // namespace softpmu
