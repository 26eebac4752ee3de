// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/faults.h"
#include "model/replay.h"

namespace softpmu {

/// At most 16 ways. The number of sets must come out as a power of two.
struct CacheShape {
  uint32_t kib;
  uint32_t ways;
};

/// The first level is fully associative, with at most 255 entries.
struct TlbShape {
  uint32_t l1_entries;
  uint32_t l2_entries;
  uint32_t l2_ways;
};

/// In cycles. Cache latencies are load-to-use.
struct Latencies {
  uint32_t l1;
  uint32_t l2;
  uint32_t l3;
  uint32_t dram;
  uint32_t io;
  uint32_t l2_tlb;
  uint32_t page_walk;
  uint32_t mispredict;
  uint32_t privilege_change;
  // Added for a line that another core had modified, and for each boundary that a line crosses.
  uint32_t modified = 30;
  uint32_t other_complex = 200;
  uint32_t other_node = 200;
};

constexpr unsigned kMaxCpus = 64;
constexpr unsigned kMaxNodes = 8;

enum class Architecture : uint8_t { X86, Arm64 };

/// As IA32_PERF_CAPABILITIES numbers them, but for None: no preset has its format 0.
enum class LbrFormat : uint8_t { None = 0, FlagsInSource = 4, WithInfo = 5, Architectural = 0x3f };

struct IntelPmu {
  /// Of architectural performance monitoring; 0 on another vendor's processor.
  uint32_t version = 0;
  uint32_t general_counters = 0;
  uint32_t fixed_counters = 0;
  /// 2 or 3, or 0 for no PEBS.
  uint32_t pebs_format = 0;
  LbrFormat lbr_format = LbrFormat::None;
  uint32_t lbr_entries = 0;
};

/// One modelled processor.
struct Preset {
  std::string_view name;
  Architecture architecture;
  std::string_view processor;
  std::string_view features;
  std::string_view qemu_cpu;
  CacheShape l1i;
  CacheShape l1d;
  CacheShape l2;
  CacheShape l3;
  uint32_t cores_per_l3 = kMaxCpus;
  TlbShape itlb;
  TlbShape dtlb;
  Latencies latency;
  /// The generation of an AMD processor; otherwise 0.
  uint32_t zen = 0;
  /// CPUID 8000_001Bh, EAX.
  uint32_t ibs_caps = 0;
  IntelPmu intel{};
  uint32_t branch_records = 0;
};

std::span<const Preset> presets();

/// Returns nullptr for an unknown name.
const Preset* find_preset(std::string_view name);

constexpr bool is_branch_record_count(uint32_t count) {
  return count == 0 || count == 8 || count == 16 || count == 32 || count == 64;
}

/// What a user chooses about the hardware, beyond its preset.
struct ModelOptions {
  uint32_t seed = 1;
  /// An IBS, Intel or Arm PMU interrupt is late by between half of this many cycles and all of
  /// them.
  uint32_t skid = 64;
  bool prefetch = true;
  bool has_el2 = false;
  /// In place of the preset's.
  std::optional<uint32_t> ibs_caps{};
  FaultSet faults{};
  std::shared_ptr<const Replay> replay{};
  /// By CPU. The last stands for any further CPUs, and the preset's for all if there is none.
  std::vector<uint32_t> branch_records{};

  [[nodiscard]] uint32_t branch_records_of(size_t cpu, const Preset& preset) const {
    return branch_records.empty() ? preset.branch_records
                                  : branch_records[std::min(cpu, branch_records.size() - 1)];
  }
};

}  // namespace softpmu
