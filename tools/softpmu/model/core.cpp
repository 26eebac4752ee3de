// SPDX-License-Identifier: GPL-2.0-only
#include "model/core.h"

#include <algorithm>

namespace softpmu {

void Core::watch_op(uint64_t number) {
  watched_op_ = number;
  watched_site_ = Site::None;
  watched_op_unwound_ = false;
}

void Core::watch_in_block() {
  const uint64_t index = watched_op_ - std::min(watched_op_, tally_.ops());
  op_ = {};
  op_.instruction = block_->instructions[index];
  op_.pc = pc_ + op_.instruction.offset;
  watched_site_ = site_at(op_.pc);
  watched_op_unwound_ = false;
}

void Core::note_access(RetiredOp& op, Access access, unsigned size, bool store) {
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

void Core::attend_to_repeat(Site site, Access access, unsigned size, bool store) {
  if (block_ == nullptr) {
    return;
  }
  if (tally_.ticks() >= alarm_) {
    monitor_.catch_up(*block_);
  }
  if (site == watched_site_ || (watched_site_ == Site::None && watched_op_ < tally_.ops())) {
    RetiredOp op;
    op.instruction = block_->last;
    op.pc = pc_ + op.instruction.offset;
    note_access(op, access, size, store);
    report(op);
  }
}

void Core::report_watched_op(uint64_t next_pc, bool mispredicted) {
  if (op_.instruction.branch != BranchKind::None) {
    op_.branch = branch_to(next_pc);
    op_.mispredicted = mispredicted;
  }
  report(op_);
}

void Core::report(const RetiredOp& op) {
  watch_op(kNever);
  monitor_.watched_op_retired(op);
}

void Core::report_watched_fetch(Access access) {
  watched_fetch_ = kNever;
  monitor_.watched_fetch_done(access);
}

void Core::unwind(uint64_t pc) {
  if (block_ == nullptr) {
    return;
  }
  const uint64_t stop = pc - pc_;
  retire_instructions(static_cast<uint64_t>(std::ranges::count_if(
      block_->instructions, [stop](const Instruction& each) { return each.offset < stop; })));
  block_ = nullptr;

  if (watched_site_ == Site::None) {
    return;
  }
  if (op_.instruction.offset < stop) {
    report(op_);
  } else {
    // QEMU also unwinds for reasons of its own, and then runs the op after all.
    watched_site_ = Site::None;
    watched_op_unwound_ = true;
  }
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
    retire_instructions(block_->count);
    if (block_->last.branch != BranchKind::None) {
      branch_log_.clear();  // or it would span the lost branch
    }
    block_ = nullptr;
    watched_site_ = Site::None;
  }
}

void Core::flush_tlbs(uint64_t first, uint64_t last) {
  memory_.flush_tlbs(first, last);
  last_fetched_line_ = kNever;
}

}  // namespace softpmu
