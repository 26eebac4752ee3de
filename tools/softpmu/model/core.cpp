// SPDX-License-Identifier: GPL-2.0-only
#include "model/core.h"

#include <algorithm>

namespace softpmu {

CoreInterior Core::interior() const {
  return {.shortcuts = &memory_.data_shortcuts(),
          .counts = {&tally_.stored(Event::Loads), &tally_.stored(Event::Stores)},
          .limits = {&plain_until_.front(), &plain_until_.back()},
          .mode = &attention_,
          .stepping_mode = static_cast<uint8_t>(Attention::Stepping)};
}

void Core::watch_op(uint64_t number) {
  watched_op_ = number;
  watched_op_unwound_ = false;
  set_attention(Attention::None);
  update_quiet_until();
}

void Core::watch_fetch(uint64_t number) {
  watched_fetch_ = number;
  update_quiet_until();
}

void Core::set_alarm(uint64_t tick) {
  alarm_ = tick;
  update_quiet_until();
}

void Core::set_step_limits(const StepLimits& limits) {
  limits_ = limits;
  update_plain_until();
  update_quiet_until();
}

void Core::update_quiet_until() {
  // Each op takes its ticks, and brings at most two fetches.
  const auto soonest = [this](uint64_t watched, uint64_t total, uint64_t ticks_each) {
    return watched == kNever ? kNever
                             : tally_.ticks() + (watched - std::min(watched, total)) * ticks_each;
  };
  quiet_until_ = std::min({alarm_, limits_.ticks, soonest(watched_op_, tally_.ops(), kTicksPerOp),
                           soonest(watched_fetch_, tally_[Event::Fetches], kTicksPerOp / 2)});
}

void Core::update_plain_until() {
  if (attention_ == Attention::None) {
    plain_until_ = {limits_.loads - 1, limits_.stores - 1};
  } else {
    plain_until_ = {0, 0};
  }
}

void Core::set_attention(Attention attention) {
  attention_ = attention;
  update_plain_until();
}

void Core::begin_op(size_t index) {
  op_ = {};
  op_.instruction = block_->instructions[index];
  op_.pc = pc_ + op_.instruction.offset;
}

size_t Core::instructions_before(uint64_t offset) const {
  return std::ranges::count_if(block_->instructions,
                               [offset](const Instruction& each) { return each.offset < offset; });
}

void Core::attend_to_block() {
  const bool watching = tally_.ops() + outline_.count > watched_op_;
  if (!watching && !block_may_reach_limit()) {
    return;
  }
  begin_op(watching ? watched_op_ - std::min(watched_op_, tally_.ops()) : 0);
  watched_op_unwound_ = false;
  set_attention(watching ? Attention::Watching : Attention::Stepping);
}

void Core::attend_to_access(Site site, const Access& access, unsigned size, bool store) {
  if (attention_ == Attention::None && block_ != nullptr) {
    const size_t index = instructions_before(offset_of(site, pc_));
    if (index < block_->count && block_->count - index <= unretired_) {
      retire_instructions(unretired_ - (block_->count - index));
      unretired_ = block_->count - index;
      begin_op(index);
      set_attention(Attention::Stepping);
    }
  }
  if (attention_ != Attention::None && site == site_at(op_.pc)) {
    note_access(op_, access, size, store);
  }
}

void Core::note_access(RetiredOp& op, const Access& access, unsigned size, bool store) const {
  std::optional<Access>& slowest = store ? op.slowest_store : op.slowest_load;
  if (!slowest || memory_.latency(access) > memory_.latency(*slowest)) {
    slowest = access;
  }

  if (!op.access) {
    op.access = access;
    op.bytes = size;
  } else if (access.addr == op.access->addr + op.bytes) {
    op.bytes += size;  // QEMU makes a wide vector access in parts
  } else if (access.addr != op.access->addr) {
    return;  // hardware would give this access to another op of the same instruction
  }
  (store ? op.stores : op.loads) = true;
}

void Core::attend_to_repeat(Site site, const Access& access, unsigned size, bool store) {
  if (block_ == nullptr) {
    return;
  }
  if (tally_.ticks() >= alarm_) {
    monitor_.catch_up(*block_);
  }
  const bool watched =
      attention_ == Attention::Watching ? site == site_at(op_.pc) : watched_op_ < tally_.ops();
  if (!watched && !access_reached_limit() && tally_.ticks() < limits_.ticks) {
    update_quiet_until();
    return;
  }
  RetiredOp op;
  op.instruction = block_->last;
  op.pc = pc_ + op.instruction.offset;
  note_access(op, access, size, store);
  if (watched) {
    report_watched(op);
  } else {
    monitor_.stepped_op_retired(op, op.pc);
  }
}

void Core::step() {
  if (attention_ != Attention::Stepping || unretired_ < 2) {
    return;
  }
  retire_instructions(1);
  --unretired_;
  monitor_.stepped_op_retired(op_, op_.pc + op_.instruction.length);
  if (block_may_reach_limit()) {
    begin_op(block_->count - unretired_);
  } else {
    set_attention(Attention::None);
  }
}

void Core::report_at_block_end(uint64_t next_pc, bool mispredicted) {
  if (op_.instruction.branch != BranchKind::None) {
    op_.branch = branch_to(next_pc);
    op_.mispredicted = mispredicted;
  }
  if (attention_ == Attention::Watching) {
    report_watched(op_);
    return;
  }
  set_attention(Attention::None);
  // If the emulator could not step this block, the op's registers are gone.
  if (unretired_ == 1) {
    monitor_.stepped_op_retired(op_, next_pc);
  }
}

void Core::report_watched(const RetiredOp& op) {
  watch_op(kNever);
  monitor_.watched_op_retired(op);
}

void Core::unwind(uint64_t pc) {
  if (block_ == nullptr) {
    return;
  }
  const uint64_t stop = pc - pc_;
  const uint64_t never_ran = block_->count - instructions_before(stop);
  retire_instructions(unretired_ - std::min(unretired_, never_ran));
  block_ = nullptr;

  if (attention_ == Attention::Watching && op_.instruction.offset < stop) {
    report_watched(op_);
    return;
  }
  // QEMU also unwinds for reasons of its own, and then runs the op after all.
  watched_op_unwound_ |= attention_ == Attention::Watching;
  set_attention(Attention::None);
}

void Core::take_exception(uint64_t pc) {
  retire_block(pc);
  tally_.stall(latency_.privilege_change);
  if (watched_op_unwound_) {
    watch_op(kNever);
    monitor_.watched_op_aborted();
  }
}

void Core::release_block() {
  if (block_ != nullptr) {
    retire_instructions(unretired_);
    if (block_->last.branch != BranchKind::None) {
      branch_log_.clear();  // or it would span the lost branch
    }
    block_ = nullptr;
    set_attention(Attention::None);
  }
}

}  // namespace softpmu
