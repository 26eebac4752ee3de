// SPDX-License-Identifier: GPL-2.0-only
#include "model/core/op_tracker.h"

#include <algorithm>

namespace softpmu {

void OpTracker::track(const OpRequest& request) {
  requests_.set_ops(request);
  watched_op_unwound_ = false;
  // A PMU renews its limits after each step, and that must not end the stepping.
  const bool steps_on = mode_ == Mode::Stepping && std::holds_alternative<StepLimits>(request);
  set_mode(steps_on ? Mode::Stepping : Mode::Idle);
}

void OpTracker::set_mode(Mode mode) {
  mode_ = mode;
  if (mode == Mode::Idle) {
    // The access that brings a total up to its limit is the first of interest.
    ignores_hits_below_ = {requests_.limits().loads - 1, requests_.limits().stores - 1};
  } else {
    ignores_hits_below_ = {0, 0};
  }
}

RetiredOp OpTracker::op_at(size_t index) const {
  RetiredOp op;
  op.instruction = running_.block->instructions[index];
  op.pc = running_.pc + op.instruction.offset;
  return op;
}

void OpTracker::follow(size_t index) {
  op_ = op_at(index);
  site_ = site_at(index);
}

void OpTracker::look_at_block() {
  const uint64_t watched = requests_.watched_op();
  const bool watching = tally_.ops() + running_.outline.count > watched;
  if (!watching && !block_may_reach_limit()) {
    return;
  }
  follow(watching ? watched - std::min(watched, tally_.ops()) : 0);
  if (watching) {
    timing_.watch(site_);
  }
  watched_op_unwound_ = false;
  set_mode(watching ? Mode::Watching : Mode::Stepping);
}

void OpTracker::look_at_access(Site site, const Access& access, unsigned size, bool store) {
  if (mode_ == Mode::Idle && running_.block != nullptr) {
    start_stepping_at(site);
  }
  if (mode_ != Mode::Idle && site == site_) {
    note_access(op_, access, size, store);
  }
}

void OpTracker::start_stepping_at(Site site) {
  const auto index = static_cast<size_t>(site);
  if (index >= running_.outline.count || index < running_.retired()) {
    return;  // the site is not in this block, or has retired already
  }
  running_.retire(index - running_.retired(), tally_, timing_);
  follow(index);
  set_mode(Mode::Stepping);
}

void OpTracker::note_access(RetiredOp& op, const Access& access, unsigned size, bool store) const {
  std::optional<Access>& slowest = store ? op.slowest_store : op.slowest_load;
  if (!slowest || timing_.latency(access) > timing_.latency(*slowest)) {
    slowest = access;
  }

  if (!op.access) {
    op.access = access;
    op.bytes = size;
  } else if (access.addr != op.access->addr) {
    return;  // hardware would give this access to another op of the same instruction
  }
  (store ? op.stores : op.loads) = true;
}

void OpTracker::after_repeated_access(Site site, const Access& access, unsigned size, bool store) {
  const bool watched =
      mode_ == Mode::Watching ? site == site_ : requests_.watched_op() < tally_.ops();
  const StepLimits& limits = requests_.limits();
  if (!watched && !access_reached_limit() && tally_.ticks() < limits.ticks &&
      tally_.ops() < limits.ops) {
    return;
  }
  RetiredOp op = op_at(std::min<size_t>(static_cast<size_t>(site), running_.block->count - 1));
  note_access(op, access, size, store);
  op.times.retired = op.times.completed = timing_.op_latency(access, store);
  if (watched) {
    report_watched(op);
  } else {
    monitor_.stepped_op_retired(op, op.pc);
  }
}

void OpTracker::after_instruction() {
  // The block's last instruction retires with the block, when its branch's outcome is known.
  if (mode_ != Mode::Stepping || running_.unretired < 2) {
    return;
  }
  running_.retire(1, tally_, timing_);
  monitor_.stepped_op_retired(op_, op_.pc + op_.instruction.length);
  if (block_may_reach_limit()) {
    follow(running_.retired());
  } else {
    set_mode(Mode::Idle);
  }
}

void OpTracker::after_block(uint64_t next_pc, bool mispredicted, bool was_stepped) {
  if (op_.instruction.branch != BranchKind::None) {
    op_.branch = running_.branch_to(next_pc);
    op_.mispredicted = mispredicted;
  }
  if (mode_ == Mode::Watching) {
    report_followed();
    return;
  }
  set_mode(Mode::Idle);
  // Otherwise later instructions have overwritten the op's registers, so it gives no sample.
  if (was_stepped) {
    monitor_.stepped_op_retired(op_, next_pc);
  }
}

void OpTracker::after_unwinding(uint64_t offset) {
  if (mode_ == Mode::Watching && op_.instruction.offset < offset) {
    report_followed();
    return;
  }
  // Not yet an abort: QEMU also unwinds for reasons of its own, and then runs the op after all.
  watched_op_unwound_ |= mode_ == Mode::Watching;
  set_mode(Mode::Idle);
}

void OpTracker::after_exception() {
  if (watched_op_unwound_) {
    track(WatchedOp{});
    monitor_.watched_op_aborted();
  }
}

void OpTracker::report_followed() {
  op_.times = timing_.watched_times();
  report_watched(op_);
}

void OpTracker::report_watched(const RetiredOp& op) {
  track(WatchedOp{});
  monitor_.watched_op_retired(op);
}

}  // namespace softpmu
