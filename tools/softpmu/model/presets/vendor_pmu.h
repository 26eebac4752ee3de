// SPDX-License-Identifier: GPL-2.0-only
// What a preset says of its PMU, in each vendor's terms.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "common/bits.h"

namespace softpmu {

/// Bits of CPUID 8000_001Bh, EAX.
namespace ibs_caps {
constexpr Field kValid{0};
constexpr Field kBranchTarget{5};
constexpr Field kOpData4{10};
constexpr Field kZen4Extensions{11};
constexpr Field kLatencyFilter{12};
constexpr Field kSecondControl{13};
constexpr Field kZen6Filters{16, 14};
constexpr Field kEveryPageSize{19};

/// Why the model cannot present this value; otherwise nullptr.
constexpr const char* problem_with(uint64_t caps) {
  if (caps >> 32 != 0) {
    return "has more than 32 bits";
  }
  if (kBranchTarget.test(caps) && kOpData4.test(caps)) {
    return "has both bits 5 and 10, which overrun a buffer in Linux's own driver";
  }
  return nullptr;
}
}  // namespace ibs_caps

struct AmdPmu {
  /// CPUID gives the size of the L3 in these.
  static constexpr uint32_t kL3UnitKib = 512;

  /// The generation, such as 4 for Zen 4.
  uint32_t zen;
  uint32_t ibs_caps;

  /// They come together.
  [[nodiscard]] constexpr bool has_perfmon_v2_and_lbr() const { return zen >= 4; }
  /// The slots in a cycle that perf's formulas assume, or 0 if it has none.
  [[nodiscard]] constexpr uint32_t top_down_width() const {
    return zen < 4 ? 0 : (zen == 4 ? 6 : 8);
  }
};

/// As IA32_PERF_CAPABILITIES numbers them.
enum class LbrFormat : uint8_t { FlagsInSource = 4, WithInfo = 5, Architectural = 0x3f };

struct NamedLbrFormat {
  LbrFormat format;
  std::string_view name;
};
constexpr auto kLbrFormatNames =
    std::to_array<NamedLbrFormat>({{LbrFormat::FlagsInSource, "flags-in-source"},
                                   {LbrFormat::WithInfo, "with-info"},
                                   {LbrFormat::Architectural, "architectural"}});

constexpr std::string_view name_of(LbrFormat format) {
  return std::ranges::find(kLbrFormatNames, format, &NamedLbrFormat::format)->name;
}

/// The generations between which the PMU differs, oldest first.
enum class IntelCore : uint8_t { Haswell, Skylake, IceLake, SapphireRapids };

struct IntelPmu {
  static constexpr uint32_t kFirstAdaptiveFormat = 4;

  /// Of architectural performance monitoring.
  uint32_t version;
  uint32_t general_counters;
  uint32_t fixed_counters;
  /// 2 to 5, or 0 for no PEBS.
  uint32_t pebs_format;
  LbrFormat lbr_format;
  uint32_t lbr_entries;

  [[nodiscard]] constexpr IntelCore core() const {
    if (version < 5) {
      return version == 4 ? IntelCore::Skylake : IntelCore::Haswell;
    }
    return lbr_format == LbrFormat::Architectural ? IntelCore::SapphireRapids : IntelCore::IceLake;
  }
  [[nodiscard]] constexpr bool has_adaptive_pebs() const {
    return pebs_format >= kFirstAdaptiveFormat;
  }
  /// The slots in a cycle that perf's formulas assume, or 0 where it asks the counters.
  [[nodiscard]] constexpr uint32_t top_down_width() const { return metrics() == 0 ? 4 : 0; }
  /// How many top-down shares PERF_METRICS has.
  [[nodiscard]] constexpr unsigned metrics() const {
    if (core() < IntelCore::IceLake) {
      return 0;
    }
    return core() == IntelCore::IceLake ? 4 : 8;
  }
};

constexpr bool is_branch_record_count(uint32_t count) {
  return count == 0 || count == 8 || count == 16 || count == 32 || count == 64;
}

struct ArmPmu {
  static constexpr uint32_t kSpeV1p1 = 2;
  static constexpr uint32_t kSpeV1p2 = 3;

  /// 0 for no BRBE.
  uint32_t branch_records;
  /// As ID_AA64DFR0_EL1.PMSVer has it: 0 for no SPE, or one of the two above.
  uint32_t spe_version;
};

using VendorPmu = std::variant<AmdPmu, IntelPmu, ArmPmu>;

/// Makes one visitor of a function for each vendor, so that leaving one out does not compile.
template <typename... Functions>
struct ForEachVendor : Functions... {
  using Functions::operator()...;
};
template <typename... Functions>
ForEachVendor(Functions...) -> ForEachVendor<Functions...>;

}  // namespace softpmu
