// SPDX-License-Identifier: GPL-2.0-only
// For libFuzzer: whatever preset the reader accepts survives a round trip, and a wild guest.
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "fuzz/wild_guest.h"
#include "model/presets/pipeline_keys.h"
#include "model/presets/preset_json.h"

namespace softpmu::testing {
namespace {

/// On both sides of each limit.
uint32_t some_number(Choices& choices) {
  constexpr auto kEdges = std::to_array<uint32_t>({33, 64, 255, 256, 10000, 10001, 65536, ~0U});
  return choices.flag() ? choices.below(18) : kEdges[choices.below(kEdges.size())];
}

/// Mostly ways times a power of two, since hardly any other size is accepted.
uint32_t some_size(Choices& choices, uint32_t ways) {
  return choices.below(8) == 0 ? some_number(choices) : ways << choices.below(16);
}

void change_something(Choices& choices, Preset& preset) {
  MemoryShape& memory = preset.memory;
  Latencies& cycles = preset.latency;
  const unsigned part = choices.below(5);
  if (part == 0) {
    CacheShape& cache =
        *std::array{&memory.l1i, &memory.l1d, &memory.l2, &memory.l3}[choices.below(4)];
    cache.ways = some_number(choices);
    cache.kib = some_size(choices, cache.ways);
  } else if (part == 1) {
    TlbShape& tlb = choices.flag() ? memory.itlb : memory.dtlb;
    tlb.l1_entries = some_number(choices);
    tlb.l2_ways = choices.flag() ? 32 : some_number(choices);
    tlb.l2_entries = some_size(choices, tlb.l2_ways);
  } else if (part == 2) {
    const std::array numbers{&memory.cores_per_l3, &cycles.l1,
                             &cycles.l2,           &cycles.l3,
                             &cycles.dram,         &cycles.io,
                             &cycles.l2_tlb,       &cycles.page_walk,
                             &cycles.mispredict,   &cycles.other_complex,
                             &cycles.other_node,   &cycles.modified};
    *numbers[choices.below(numbers.size())] = some_number(choices);
  } else if (part == 3) {
    preset.pipeline.*kPipelineKeys[choices.below(kPipelineKeys.size())].member =
        some_number(choices);
  } else if (auto* intel = std::get_if<IntelPmu>(&preset.pmu)) {
    const std::array numbers{&intel->version, &intel->general_counters, &intel->fixed_counters,
                             &intel->pebs_format, &intel->lbr_entries};
    *numbers[choices.below(numbers.size())] = some_number(choices);
  } else if (auto* amd = std::get_if<AmdPmu>(&preset.pmu)) {
    amd->ibs_caps = choices.number(4);
  } else {
    auto& arm = std::get<ArmPmu>(preset.pmu);
    (choices.flag() ? arm.branch_records : arm.spe_version) = some_number(choices);
  }
}

/// A built-in one, with each of several changes that the reader lets through.
Preset some_preset(Choices& choices) {
  Preset accepted = shrunk(presets()[choices.below(presets().size())]);
  accepted.memory.l3 = {.kib = 512, .ways = 16};  // AMD's least
  for (int turn = 0; turn < 6; ++turn) {
    Preset changed = accepted;
    change_something(choices, changed);
    const std::string text = preset_json(changed);
    try {
      accepted = parse_preset(text, {});
    } catch (const std::runtime_error&) {
      continue;
    }
    if (preset_json(accepted) != text) {
      std::abort();
    }
  }
  return accepted;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Choices choices({data, size});
  Preset preset = some_preset(choices);
  if (preset.intel() != nullptr) {
    // registers_of() remembers its answer by the name.
    preset.name += std::to_string(preset.intel()->general_counters);
  }
  const ModelOptions options;
  Fabric fabric(preset.memory);
  WildGuest guest(preset, options, 0, fabric, WildGuest::registers_of(preset));
  guest.run(choices);
  return 0;
}

}  // namespace softpmu::testing
