// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/arm_counters.h"
#include "model/arm_machine.h"
#include "model/brbe.h"
#include "model/core.h"
#include "model/feed_hold.h"
#include "model/handler_meter.h"
#include "model/statistics.h"

namespace softpmu {

/// One Arm processor: a core, its counters and branch record buffer, and their interrupt.
class ArmCpu final : private Monitor {
 public:
  ArmCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
         ArmMachine& machine, Emulator& emulator);

  Core& core() { return core_; }
  void reset();

  [[nodiscard]] static bool owns(uint32_t reg);
  /// Decides an access to a BRBE register. The machine decides those to the others.
  RegisterAccess check(uint32_t reg, bool is_read);
  /// For an ID register, `value` comes in as the machine's, to be edited.
  void read(uint32_t reg, uint64_t& value);
  void write(uint32_t reg, uint64_t value);

  /// For a return, the source is filled in from the running block.
  void transfer(ArmTransfer transfer);
  /// The interrupt controller made an interrupt active, or deactivated it.
  void interrupt_active(unsigned id, bool active);

  [[nodiscard]] Statistics statistics() const;

 private:
  void catch_up(const Block& next) override;

  void refresh_context(unsigned level);
  void begin_register_access();
  void advance_counters();
  void settle(bool halting = false);

  Core core_;
  ArmMachine& machine_;
  Statistics statistics_;
  FeedHold hold_;
  HandlerMeter handler_;
  Random random_;
  ArmContext context_;
  ArmCounters counters_;
  Brbe brbe_;
  uint32_t skid_;

  /// The tick at which the line follows an overflow flag up. It follows one down at once.
  uint64_t interrupt_due_ = kNever;
  bool line_asserted_ = false;
};

}  // namespace softpmu
