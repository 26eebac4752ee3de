// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/bits.h"
#include "model/preset.h"
#include "model/replay.h"

namespace softpmu {

/// How one processor's IBS differs from another's.
struct IbsTraits {
  IbsTraits(const Preset& preset, const ModelOptions& options)
      : zen(preset.zen),
        caps((options.replay ? options.replay->caps : std::nullopt)
                 .value_or(options.ibs_caps.value_or(preset.ibs_caps))),
        faults(options.faults),
        replay(options.replay) {}

  /// Why the model cannot present this CPUID 8000_001Bh value; otherwise nullptr.
  static const char* problem_with_caps(uint64_t value) {
    if (value >> 32 != 0) {
      return "has more than 32 bits";
    }
    if (Field{5}.test(value) && Field{10}.test(value)) {
      return "has both bits 5 and 10, which overrun a buffer in Linux's own driver";
    }
    return nullptr;
  }

  [[nodiscard]] bool has_zen4_extensions() const { return Field{11}.test(caps); }
  [[nodiscard]] bool has_latency_filter() const { return Field{12}.test(caps); }
  [[nodiscard]] bool has_second_control() const { return Field{13}.test(caps); }
  [[nodiscard]] bool reports_every_page_size() const { return Field{19}.test(caps); }
  /// Errata 1197, 1238, 1293 and 1347.
  [[nodiscard]] bool has_milan_errata() const { return zen == 3; }

  unsigned zen;
  uint32_t caps;
  FaultSet faults;
  std::shared_ptr<const Replay> replay;
};

}  // namespace softpmu
