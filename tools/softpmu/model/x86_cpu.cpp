// SPDX-License-Identifier: GPL-2.0-only
#include "model/x86_cpu.h"

#include <algorithm>
#include <utility>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr Field kLvtMode{10, 8};
constexpr uint64_t kModeNmi = 4;
constexpr unsigned kNmiVector = 2;

}  // namespace

X86Cpu::X86Cpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
               X86Machine& machine, Emulator& emulator)
    : core_(preset, options.prefetch, fabric, index, *this),
      handler_(core_.tally(), statistics_, emulator),
      random_(options.seed, index),
      machine_(machine),
      hold_(emulator) {}

void X86Cpu::raise(uint32_t lvt) {
  nmi_raised_ |= (lvt & kLvtMasked) == 0 && kLvtMode.get(lvt) == kModeNmi;
  machine_.interrupt(lvt);
}

bool X86Cpu::enters_handler(unsigned vector, uint64_t pc) {
  core_.take_exception(pc);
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
  handler_.enter();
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
      handler_.leave(next.count);
      handler_may_repeat_ = std::exchange(nmi_nested_, false);
    }
  }
  handler_.catch_up(next.last.halts);
}

uint64_t X86Cpu::horizon(const Block& next) const {
  // The clock stands still during a halt, so what is on its way must arrive first.
  return next.last.halts ? kNever - 1 : core_.tally().ticks();
}

void X86Cpu::wake_at(uint64_t tick, bool any_unit_enabled) {
  hold_.update(any_unit_enabled, core_.tally().ticks());
  core_.set_alarm(handler_may_repeat_ ? 0 : std::min({tick, hold_.alarm(), handler_.alarm()}));
}

Statistics X86Cpu::statistics() const {
  Statistics result = statistics_;
  result.tally = core_.tally();
  return result;
}

}  // namespace softpmu
