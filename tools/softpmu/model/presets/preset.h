// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "model/core/core_design.h"
#include "model/presets/vendor_pmu.h"
#include "model/timing/summariser.h"

namespace softpmu {

enum class Architecture : uint8_t { X86, Arm64 };

/// One modelled processor. preset_json.h reads and writes it as a file.
struct Preset {
  std::string name;
  std::string processor;
  std::string features;
  std::string qemu_cpu;
  /// The directory of perf's pmu-events that names its events.
  std::string perf_events;
  MemoryShape memory;
  Latencies latency;
  Pipeline pipeline;
  VendorPmu pmu;

  [[nodiscard]] Architecture architecture() const {
    return std::holds_alternative<ArmPmu>(pmu) ? Architecture::Arm64 : Architecture::X86;
  }

  /// Each is nullptr for another vendor's processor.
  [[nodiscard]] const AmdPmu* amd() const { return std::get_if<AmdPmu>(&pmu); }
  [[nodiscard]] const IntelPmu* intel() const { return std::get_if<IntelPmu>(&pmu); }
  [[nodiscard]] const ArmPmu* arm() const { return std::get_if<ArmPmu>(&pmu); }

  /// On AMD, top-down and IBS must count the same ops, and the model tags whole instructions.
  [[nodiscard]] Summariser summariser() const { return {pipeline, latency, amd() == nullptr}; }

  [[nodiscard]] CoreDesign core_design(bool prefetch) const {
    // From Skylake on, Intel's load events count instructions, and not their ops.
    return {.memory = memory,
            .latency = latency,
            .pipeline = pipeline,
            .prefetch = prefetch,
            .gather_is_one_load = intel() != nullptr && intel()->version >= 4};
  }
};

/// The built-in ones, in the order in which they are listed.
std::span<const Preset> presets();

/// Returns nullptr for an unknown name.
const Preset* find_preset(std::string_view name);

}  // namespace softpmu
