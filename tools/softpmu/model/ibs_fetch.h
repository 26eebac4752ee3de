// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/core.h"
#include "model/random.h"
#include "model/registers.h"

namespace softpmu {

/// The fetch unit of AMD's Instruction-Based Sampling, as on Zen 4. Each cache line of each block
/// that runs is one fetch. Not modelled: the op cache, and fetches that abort.
class IbsFetchUnit {
 public:
  IbsFetchUnit(Core& core, Random& random) : core_(core), random_(random) {}

  [[nodiscard]] static bool owns(uint32_t msr);
  RegisterAccess read(uint32_t msr, uint64_t& value) const;
  RegisterAccess write(uint32_t msr, uint64_t value);
  [[nodiscard]] bool running() const;

  /// Says whether the fetch became a sample.
  bool on_fetch(const Access& fetch);

 private:
  [[nodiscard]] uint64_t period() const;
  void count_from(uint64_t count);

  Core& core_;
  Random& random_;

  /// The control register without its count, which is derived while the unit runs.
  uint64_t control_ = 0;
  uint64_t count_ = 0;
  uint64_t fetches_at_count_ = 0;

  uint64_t linear_address_ = 0;
  uint64_t physical_address_ = 0;
  uint64_t itlb_refill_latency_ = 0;
};

}  // namespace softpmu
