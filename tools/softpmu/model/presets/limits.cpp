// SPDX-License-Identifier: GPL-2.0-only
#include "model/presets/limits.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "model/events/tally.h"
#include "model/presets/pipeline_keys.h"
#include "model/presets/refusal.h"

namespace softpmu {
namespace {

constexpr size_t kLongestName = 48;

/// What the fields of CPUID 8000_0005h and 8000_0006h can say, in KiB.
constexpr uint32_t kLargestL1 = 255;
constexpr uint32_t kLargestL2 = 32768;
constexpr uint32_t kLargestL3 = 262144;
/// The host keeps up to 72 bytes for each set, so these bound the memory that 64 CPUs need.
constexpr uint32_t kLargestL2Way = 2048;
constexpr uint32_t kLargestL3Way = 16384;

/// Each switch of page tables makes the host clear every entry, so more would slow the guest.
constexpr uint32_t kMostL2TlbEntries = 16384;

/// A sample has 16 bits for a load's latency, which can be the sum of five of these: l3,
/// other_complex, other_node, modified and page_walk.
constexpr uint32_t kLongestLatency = 10000;
constexpr uint32_t kLongestL1Latency = 30;

void check_cache(const std::string& key, CacheShape cache, uint32_t largest, uint32_t largest_way) {
  require_range(key + ".ways", cache.ways, 1, CacheShape::kMostWays);
  largest = std::min(largest, largest_way * cache.ways);
  if (cache.kib < cache.ways || cache.kib > largest) {
    refuse(key + ".kib", fmt::format("{} is not from {} to {}, the sizes that {} ways allow",
                                     cache.kib, cache.ways, largest, cache.ways));
  }
  const uint32_t smaller = std::bit_floor(cache.kib / cache.ways) * cache.ways;
  if (cache.kib != smaller) {
    refuse(key + ".kib",
           fmt::format("{} is not {} ways times a power of two, as the number of sets must be one; "
                       "try {}{}, or other ways",
                       cache.kib, cache.ways, smaller,
                       2 * smaller <= largest ? fmt::format(" or {}", 2 * smaller) : ""));
  }
}

void check_caches(const Preset& preset) {
  const MemoryShape& memory = preset.memory;
  check_cache("l1i", memory.l1i, kLargestL1, kLargestL1);
  check_cache("l1d", memory.l1d, kLargestL1, kLargestL1);
  check_cache("l2", memory.l2, kLargestL2, kLargestL2Way);
  check_cache("l3", memory.l3, kLargestL3, kLargestL3Way);
  if (preset.amd() != nullptr && memory.l3.kib % AmdPmu::kL3UnitKib != 0) {
    refuse("l3.kib", fmt::format("{} is not a multiple of {}, the unit in which AMD's CPUID counts",
                                 memory.l3.kib, AmdPmu::kL3UnitKib));
  }
  require_range("cores_per_l3", memory.cores_per_l3, 1, kMaxCpus);
  if (preset.architecture() == Architecture::X86 && !std::has_single_bit(memory.cores_per_l3)) {
    refuse("cores_per_l3",
           fmt::format("{} is not a power of two, and CPUID can show an x86 guest no other groups",
                       memory.cores_per_l3));
  }
}

void check_tlb(const std::string& key, TlbShape tlb) {
  require_range(key + ".l1_entries", tlb.l1_entries, 1, TlbShape::kMostL1Entries);
  require_range(key + ".l2_ways", tlb.l2_ways, 1, TlbShape::kMostL2Ways);
  require_range(key + ".l2_entries", tlb.l2_entries, tlb.l2_ways, kMostL2TlbEntries);
  if (tlb.l2_entries % tlb.l2_ways != 0 || !std::has_single_bit(tlb.l2_entries / tlb.l2_ways)) {
    refuse(key + ".l2_entries",
           fmt::format("{} is not {} ways times a power of two, as the number of sets must be one",
                       tlb.l2_entries, tlb.l2_ways));
  }
}

struct NamedLatency {
  const char* key;
  uint32_t cycles;
};

void check_rising(std::initializer_list<NamedLatency> latencies) {
  NamedLatency nearer{"", 0};
  for (const NamedLatency& each : latencies) {
    const std::string key = fmt::format("latency.{}", each.key);
    require_range(key, each.cycles, 0, kLongestLatency);
    if (each.cycles < nearer.cycles) {
      refuse(key, fmt::format("{} is less than latency.{}, which is {}", each.cycles, nearer.key,
                              nearer.cycles));
    }
    nearer = each;
  }
}

void check_latencies(const Latencies& cycles) {
  require_range("latency.l1", cycles.l1, 1, kLongestL1Latency);
  check_rising({{"l1", cycles.l1}, {"l2", cycles.l2}, {"l3", cycles.l3}, {"dram", cycles.dram}});
  check_rising({{"l1", cycles.l1}, {"io", cycles.io}});
  check_rising({{"l2_tlb", cycles.l2_tlb}, {"page_walk", cycles.page_walk}});
  require_range("latency.mispredict", cycles.mispredict, 0, kLongestLatency);
  require_range("latency.privilege_change", cycles.privilege_change, 0, kLongestLatency);
  require_range("latency.modified", cycles.modified, 0, kLongestLatency);
  require_range("latency.other_complex", cycles.other_complex, 0, kLongestLatency);
  require_range("latency.other_node", cycles.other_node, 0, kLongestLatency);
}

}  // namespace

bool is_preset_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestName &&
         std::ranges::all_of(name, [](unsigned char each) {
           return std::isalnum(each) != 0 || each == '-' || each == '_' || each == '.';
         });
}

void check_pipeline(const Preset& preset) {
  for (const PipelineKey& key : kPipelineKeys) {
    require_range(fmt::format("core.{}", key.name), preset.pipeline.*key.member, key.least,
                  key.most);
  }
  const uint32_t width = preset.pipeline.width;
  if (kTicksPerCycle % width != 0) {
    refuse("core.width", fmt::format("the model cannot divide a cycle into {} slots", width));
  }
  const uint32_t assumed =
      std::visit(ForEachVendor{[](const ArmPmu&) { return 0U; },
                               [](const auto& pmu) { return pmu.top_down_width(); }},
                 preset.pmu);
  if (assumed != 0 && width != assumed) {
    refuse("core.width",
           fmt::format("{} is not {}, which perf's top-down formulas for this processor assume",
                       width, assumed));
  }
}

void check_limits(const Preset& preset) {
  if (!is_preset_name(preset.name)) {
    refuse("name",
           fmt::format("it must be 1 to {} letters, digits, '-', '_' or '.'", kLongestName));
  }
  check_caches(preset);
  check_tlb("itlb", preset.memory.itlb);
  check_tlb("dtlb", preset.memory.dtlb);
  check_latencies(preset.latency);
}

}  // namespace softpmu
