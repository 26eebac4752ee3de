// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>

#include "model/events/access.h"
#include "model/isa/block.h"
#include "model/timing/timing.h"

namespace softpmu {

/// Everything about one op that retired.
struct RetiredOp {
  uint64_t pc = 0;
  Instruction instruction;
  /// Its first access, if it made any, and what it did at that address.
  std::optional<Access> access;
  bool loads = false;
  bool stores = false;
  unsigned bytes = 0;
  /// Of all its accesses.
  std::optional<Access> slowest_load;
  std::optional<Access> slowest_store;
  std::optional<Branch> branch;
  bool mispredicted = false;
  /// Only for a watched op.
  OpTimes times;
};

/// A PMU, as its core sees it. The core calls it only for what it asked to hear.
class Monitor {
 public:
  virtual ~Monitor() = default;

  /// The alarm is due, or `next` alerts the PMU or changes privilege. The tally is complete up to
  /// `next`, and Core::in_user_mode() still describes what ran before it.
  virtual void catch_up(const Block& next) = 0;

  // The answers to Core::track_ops() with a WatchedOp. An exception aborts the op that causes it.
  virtual void watched_op_retired(const RetiredOp& /*op*/) {}
  virtual void watched_op_aborted() {}

  virtual void watched_fetch_done(const Access& /*fetch*/) {}
  virtual void far_branch_retired(const Branch& /*branch*/) {}

  /// An op that may have reached a StepLimit is in the tally, and nothing after it has run.
  virtual void stepped_op_retired(const RetiredOp& /*op*/, uint64_t /*next_pc*/) {}
};

}  // namespace softpmu
