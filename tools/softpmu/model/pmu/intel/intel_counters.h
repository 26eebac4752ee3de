// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <vector>

#include "model/core/core.h"
#include "model/pmu/emulator.h"
#include "model/pmu/intel/intel_events.h"
#include "model/pmu/intel/perf_metrics.h"
#include "model/pmu/registers.h"
#include "model/presets/vendor_pmu.h"

namespace softpmu {

/// Intel's architectural performance monitoring, versions 3 to 5 (Software Developer's Manual,
/// volume 3): general and fixed counters, the global controls, and the arming of PEBS. A counter is
/// named by its bit in the global status. Not modelled: TSX and any-thread.
class IntelCounters {
 public:
  static constexpr unsigned kFirstFixedBit = 32;
  static constexpr uint64_t kLbrFrozen = uint64_t{1} << 58;
  static constexpr uint64_t kCountersFrozen = uint64_t{1} << 59;
  static constexpr uint64_t kBufferThreshold = uint64_t{1} << 62;

  IntelCounters(const IntelPmu& pmu, Core& core, UncountedEvents& uncounted);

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
  void reload(unsigned bit, uint64_t value);
  [[nodiscard]] IntelEvent::Data data_of(unsigned bit) const;
  [[nodiscard]] bool measures_latency(unsigned bit) const;
  /// Whether any of these counters asks for more than an adaptive record's basic group.
  [[nodiscard]] bool wants_groups(uint64_t bits) const;

  [[nodiscard]] uint64_t status() const { return status_; }
  void set_status(uint64_t bits) { status_ |= bits; }
  void disable_all() { global_enable_ = 0; }
  [[nodiscard]] Detail needed_detail() const;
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
    /// How far from overflow it was last set.
    uint64_t period = kNever;
    IntelEvent event{};
    /// PEBS samples the event that overflows the counter, not the one after it.
    bool precise_distribution = false;
    /// The event's total when last seen, and whether the counter moved then.
    uint64_t seen = 0;
    bool moved = false;
    /// It has wrapped since it was last written. Unlike its status bit, this survives an
    /// acknowledge, and the toggling of the enables that every driver does.
    bool armed = false;
  };

  [[nodiscard]] bool running(const Counter& counter) const;
  [[nodiscard]] bool has_pebs_enabled(const Counter& counter) const;
  [[nodiscard]] bool runs_pebs(const Counter& counter) const;
  [[nodiscard]] bool distributes_precisely(const Counter& counter) const;
  /// Returns the number of overflows that want an interrupt.
  unsigned advance_metrics();
  void note_lone_auxiliary_event();
  [[nodiscard]] size_t index_of(unsigned bit) const;
  /// The index in `counters_` of the one whose value the register holds, or their number.
  [[nodiscard]] size_t value_index(uint32_t msr) const;
  void select(Counter& counter, uint64_t select);
  /// After a change of a filter.
  void select_again();
  void write_fixed_control(uint64_t value);

  const IntelPmu& pmu_;
  Core& core_;
  UncountedEvents& uncounted_;
  /// The general ones, then the fixed.
  std::vector<Counter> counters_;
  bool user_ = false;
  uint64_t fixed_control_ = 0;
  uint64_t global_enable_ = 0;
  uint64_t status_ = 0;
  uint64_t pebs_enable_ = 0;
  uint64_t latency_threshold_ = 0;
  IntelEventFilters filters_;
  PerfMetrics metrics_;
};

}  // namespace softpmu
