// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/core.h"
#include "model/random.h"
#include "model/registers.h"

namespace softpmu {

/// The op unit of AMD's Instruction-Based Sampling, as on Zen 4 (AMD64 Architecture Programmer's
/// Manual, volume 2, section 13.3). Not modelled: fused branches, software prefetches, misses
/// that join one in flight, and ops on a wrong path.
class IbsOpUnit {
 public:
  /// How far dispatch, where ops are tagged, runs ahead of the op that is stalling.
  static constexpr uint64_t kDispatchWindow = 64;

  IbsOpUnit(Core& core, Random& random) : core_(core), random_(random) {}

  [[nodiscard]] static bool owns(uint32_t msr);
  RegisterAccess read(uint32_t msr, uint64_t& value);
  RegisterAccess write(uint32_t msr, uint64_t value);
  [[nodiscard]] bool running() const;

  /// The tick at which the cycle count runs out.
  [[nodiscard]] uint64_t alarm() const { return alarm_; }
  void on_alarm(const Block& next);
  /// Says whether the op became a sample.
  bool on_retired(const RetiredOp& op);
  /// After an op that gave no sample, the count starts again from random low bits.
  void restart();

 private:
  [[nodiscard]] uint64_t period() const;
  [[nodiscard]] uint64_t clock() const;
  uint64_t* data_register(uint32_t msr);
  void count_from(uint64_t count);
  void record_access(const RetiredOp& op, const Access& access);

  Core& core_;
  Random& random_;

  /// The control register without its count, which is derived while the unit runs.
  uint64_t control_ = 0;
  uint64_t count_ = 0;
  uint64_t clock_at_count_ = 0;
  uint64_t alarm_ = kNever;

  // As in hardware, each keeps its old value through samples that it does not apply to.
  uint64_t rip_ = 0;
  uint64_t data_ = 0;
  uint64_t data2_ = 0;
  uint64_t data3_ = 0;
  uint64_t linear_address_ = 0;
  uint64_t physical_address_ = 0;
  uint64_t branch_target_ = 0;
};

}  // namespace softpmu
