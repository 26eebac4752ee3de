// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>

#include "model/events/tally.h"
#include "model/pmu/emulator.h"
#include "model/pmu/event_code.h"
#include "model/pmu/registers.h"
#include "model/presets/vendor_pmu.h"

namespace softpmu {

/// AMD's core counters, with PerfMonV2 (AMD64 Architecture Programmer's Manual, volume 2,
/// section 13.2). An event that the model lacks counts zero, and is noted. Not modelled: edge
/// detection, count masks, inversion and counter pairs.
class AmdCounters {
 public:
  static constexpr unsigned kCount = 6;

  AmdCounters(const AmdPmu& pmu, const Tally& tally, UncountedEvents& uncounted)
      : pmu_(pmu), tally_(tally), uncounted_(uncounted) {}

  /// Counts what has happened since the last call, all of it in the given mode, and returns the
  /// number of overflows that want an interrupt. Call it before any register access.
  unsigned advance(bool user);
  /// No counter can overflow before this tick.
  [[nodiscard]] uint64_t earliest_overflow() const;
  [[nodiscard]] Detail needed_detail() const;
  /// The global status has a bit that stops the LBR, and one that stops the counters.
  void freeze(bool lbr, bool counters);
  [[nodiscard]] bool lbr_frozen() const;

  [[nodiscard]] static bool owns(uint32_t msr);
  /// Such a register has no enable, so only a read shows that software wants it.
  [[nodiscard]] static bool totals_cycles(uint32_t msr);
  RegisterAccess read(uint32_t msr, uint64_t& value) const;
  RegisterAccess write(uint32_t msr, uint64_t value);
  RegisterAccess read_by_index(uint32_t index, uint64_t& value) const;

 private:
  struct Counter {
    uint64_t control = 0;
    uint64_t value = 0;
    /// How far from overflow it was last set.
    uint64_t period = kNever;
    /// The selected events, and their total when last seen.
    EventSet events = 0;
    uint64_t seen = 0;
  };

  [[nodiscard]] bool running(unsigned index) const;

  AmdPmu pmu_;
  const Tally& tally_;
  UncountedEvents& uncounted_;
  std::array<Counter, kCount> counters_{};
  /// All set at reset, for drivers that know nothing of PerfMonV2.
  uint64_t global_enable_ = (1U << kCount) - 1;
  uint64_t global_status_ = 0;
};

}  // namespace softpmu
