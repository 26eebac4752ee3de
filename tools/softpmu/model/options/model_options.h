// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/options/faults.h"
#include "model/options/replay.h"
#include "model/presets/preset.h"

namespace softpmu {

/// What a user chooses about the hardware, beyond its preset.
struct ModelOptions {
  uint32_t seed = 1;
  /// An IBS, Intel or Arm PMU interrupt is late by between half of this many cycles and all of
  /// them.
  uint32_t skid = 64;
  bool prefetch = true;
  bool has_el2 = false;
  /// Whether the guest's time follows the model's cycles.
  bool has_clock = false;
  /// In place of the preset's.
  std::optional<uint32_t> ibs_caps{};
  FaultSet faults{};
  std::shared_ptr<const Replay> replay{};
  /// By CPU. The last stands for any further CPUs, and the preset's for all if there is none.
  std::vector<uint32_t> branch_records{};

  [[nodiscard]] uint32_t branch_records_of(size_t cpu, const ArmPmu& pmu) const {
    return branch_records.empty() ? pmu.branch_records
                                  : branch_records[std::min(cpu, branch_records.size() - 1)];
  }
};

}  // namespace softpmu
