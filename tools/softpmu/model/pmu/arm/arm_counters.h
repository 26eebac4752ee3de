// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/events/tally.h"
#include "model/pmu/arm/arm_events.h"
#include "model/pmu/arm/arm_machine.h"
#include "model/pmu/emulator.h"
#include "model/pmu/event_code.h"

namespace softpmu {

/// The counters of PMUv3p5 (Arm Architecture Reference Manual, "The Performance Monitors
/// Extension"). An event that the model lacks counts zero, and is noted. Not modelled: chaining,
/// the cycle counter's divider, and MDCR_EL2's controls other than HPMN and HPME.
class ArmCounters {
 public:
  /// QEMU decides which counter registers exist, and has this many.
  static constexpr unsigned kEventCounters = 6;

  ArmCounters(const Tally& tally, bool is_neoverse_n2, const ArmContext& context,
              UncountedEvents& uncounted)
      : tally_(tally), is_neoverse_n2_(is_neoverse_n2), context_(context), uncounted_(uncounted) {}

  void reset();
  /// Counts what has happened since the last call, all of it in the present context, and returns
  /// the number of overflows that want an interrupt. Call it before any register access.
  unsigned advance();
  /// No counter can overflow before this tick.
  [[nodiscard]] uint64_t earliest_overflow() const;
  [[nodiscard]] Detail needed_detail() const;
  [[nodiscard]] bool wants_interrupt() const;
  /// Whether an event counter of EL1's, or of EL2's, has its overflow flag set.
  [[nodiscard]] bool el1_overflowed() const { return (overflowed_ & el1_event_counters()) != 0; }
  [[nodiscard]] bool el2_overflowed() const { return (overflowed_ & el2_counters()) != 0; }

  [[nodiscard]] static bool owns(uint32_t reg);
  [[nodiscard]] uint64_t read(uint32_t reg) const;
  void write(uint32_t reg, uint64_t value);

 private:
  struct Counter {
    uint64_t type = 0;
    uint64_t value = 0;
    /// How far from overflow it was last set.
    uint64_t period = kNever;
    /// Nothing, if the model lacks it.
    std::optional<EventSet> event = 0;
    uint64_t seen = 0;
  };

  [[nodiscard]] uint64_t total_of(const Counter& counter) const;
  [[nodiscard]] uint32_t el1_event_counters() const;
  [[nodiscard]] uint32_t el2_counters() const;
  /// As bit masks: the counters that the present level may touch, and those that are switched on.
  [[nodiscard]] uint32_t visible() const;
  [[nodiscard]] uint32_t switched_on() const;
  [[nodiscard]] bool counts(unsigned index) const;
  [[nodiscard]] uint64_t room_left(unsigned index) const;
  bool add(unsigned index, uint64_t count);
  [[nodiscard]] uint32_t selected(uint32_t reg) const;
  void write_control(uint64_t value);
  void write_counter(uint32_t reg, uint64_t value);

  const Tally& tally_;
  bool is_neoverse_n2_;
  const ArmContext& context_;
  UncountedEvents& uncounted_;
  /// By the architecture's numbers, in which the cycle counter is the last.
  std::array<Counter, 32> counters_{};
  uint64_t control_ = 0;
  uint32_t enabled_ = 0;
  uint32_t interrupts_enabled_ = 0;
  uint32_t overflowed_ = 0;
  uint32_t selector_ = 0;
};

}  // namespace softpmu
