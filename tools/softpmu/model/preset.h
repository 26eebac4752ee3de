// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace softpmu {

/// The number of sets must come out as a power of two.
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
};

constexpr unsigned kMaxCpus = 64;

enum class Architecture : uint8_t { X86, Arm64 };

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
  TlbShape itlb;
  TlbShape dtlb;
  Latencies latency;
  uint32_t ibs_caps = 0;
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
  /// An IBS or Arm PMU interrupt is late by between half of this many cycles and all of them.
  uint32_t skid = 64;
  bool prefetch = true;
  bool has_el2 = false;
  /// By CPU. The last stands for any further CPUs, and the preset's for all if there is none.
  std::vector<uint32_t> branch_records{};

  [[nodiscard]] uint32_t branch_records_of(size_t cpu, const Preset& preset) const {
    return branch_records.empty() ? preset.branch_records
                                  : branch_records[std::min(cpu, branch_records.size() - 1)];
  }
};

}  // namespace softpmu
