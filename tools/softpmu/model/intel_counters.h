// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <vector>

#include "model/core.h"
#include "model/emulator.h"
#include "model/intel_events.h"
#include "model/registers.h"

namespace softpmu {

/// Intel's architectural performance monitoring, versions 3 to 5 (Software Developer's Manual,
/// volume 3): general and fixed counters, the global controls, and the arming of PEBS. Sets of
/// counters are bits of the global status. Not modelled: TSX, any-thread and top-down metrics.
class IntelCounters {
 public:
  static constexpr uint64_t kLbrFrozen = uint64_t{1} << 58;
  static constexpr uint64_t kCountersFrozen = uint64_t{1} << 59;
  static constexpr uint64_t kBufferThreshold = uint64_t{1} << 62;

  IntelCounters(const IntelPmu& pmu, Core& core);

  /// Counts what has happened since the last call, and returns the number of overflows that want
  /// an interrupt. Call it before any register access, and before a change of mode.
  unsigned advance();
  void set_user_mode(bool user) { user_ = user; }

  /// No counter can want an interrupt before this tick.
  [[nodiscard]] uint64_t earliest_overflow() const;
  /// No op can trigger PEBS without reaching one of these.
  [[nodiscard]] StepLimits pebs_limits() const;
  /// The counters whose PEBS the op triggers. Call it just after the advance() that counts it.
  [[nodiscard]] uint64_t pebs_triggers(const RetiredOp& op) const;
  /// Ends a counter's part in a PEBS assist.
  void reload(unsigned index, uint64_t value);
  [[nodiscard]] IntelEvent::Data data_of(unsigned index) const;
  [[nodiscard]] bool measures_latency(unsigned index) const;

  [[nodiscard]] uint64_t status() const { return status_; }
  void set_status(uint64_t bits) { status_ |= bits; }
  void disable_all() { global_enable_ = 0; }
  [[nodiscard]] bool any_enabled() const;
  [[nodiscard]] Steps pebs_steps() const;

  [[nodiscard]] bool owns(uint32_t msr) const;
  [[nodiscard]] uint64_t read(uint32_t msr) const;
  RegisterAccess write(uint32_t msr, uint64_t value);
  RegisterAccess read_by_index(uint32_t index, uint64_t& value) const;

 private:
  struct Counter {
    uint64_t bit = 0;
    /// A fixed counter's is made up to match its controls.
    uint64_t select = 0;
    uint64_t value = 0;
    IntelEvent event{};
    /// The event's total when last seen, and whether the counter moved then.
    uint64_t seen = 0;
    bool moved = false;
    /// It has wrapped since it was last written. Unlike its status bit, this survives an
    /// acknowledge, and the toggling of the enables that every driver does.
    bool armed = false;
  };

  [[nodiscard]] bool running(const Counter& counter) const;
  [[nodiscard]] bool runs_pebs(const Counter& counter) const;
  /// The index in `counters_` of the one whose value the register holds, or their number.
  [[nodiscard]] size_t value_index(uint32_t msr) const;
  void select(Counter& counter, uint64_t select);
  void write_fixed_control(uint64_t value);

  const IntelPmu& pmu_;
  Core& core_;
  /// The general ones, then the fixed.
  std::vector<Counter> counters_;
  bool user_ = false;
  uint64_t fixed_control_ = 0;
  uint64_t global_enable_ = 0;
  uint64_t status_ = 0;
  uint64_t pebs_enable_ = 0;
  uint64_t latency_threshold_ = 0;
};

}  // namespace softpmu
