// SPDX-License-Identifier: GPL-2.0-only
#include "model/statistics.h"

#include <nlohmann/json.hpp>

namespace softpmu {
namespace {

using Json = nlohmann::ordered_json;

uint64_t sum(const Tally& tally, Event first, Event last) {
  uint64_t total = 0;
  for (Event event = first; event <= last; event = event + 1) {
    total += tally[event];
  }
  return total;
}

Json counts_of(const Statistics& cpu) {
  const Tally& tally = cpu.tally;
  return {
      {"samples", cpu.ibs_op_samples + cpu.ibs_fetch_samples + cpu.counter_overflows},
      {"interrupts", cpu.interrupts},
      {"register_accesses", cpu.register_accesses},
      {"handler_instructions", cpu.handler_instructions},
      {"ibs_op_samples", cpu.ibs_op_samples},
      {"ibs_fetch_samples", cpu.ibs_fetch_samples},
      {"counter_overflows", cpu.counter_overflows},
      {"cycles", tally[Event::Cycles]},
      {"instructions", tally[Event::Instructions]},
      {"branches", tally[Event::Branches]},
      {"mispredicts", tally[Event::Mispredicts]},
      {"loads", tally[Event::Loads]},
      {"stores", tally[Event::Stores]},
      {"l1d_misses", sum(tally, Event::DataFromL2, Event::DataFromDram)},
      {"l2_data_misses", sum(tally, Event::DataFromL3, Event::DataFromDram)},
      {"l3_data_misses", tally[Event::DataFromDram]},
      {"l1i_misses", sum(tally, Event::CodeFromL2, Event::CodeFromDram)},
      {"dtlb_walks", sum(tally, Event::DtlbWalks4K, Event::DtlbWalks1G)},
      {"itlb_walks", sum(tally, Event::ItlbWalks4K, Event::ItlbWalks1G)},
  };
}

}  // namespace

std::string statistics_json(const Preset& preset, const ModelOptions& options,
                            std::span<const Statistics> cpus) {
  Json document{{"preset", preset.name}, {"seed", options.seed}};
  Json per_cpu = Json::array();
  for (const Statistics& cpu : cpus) {
    per_cpu.push_back(counts_of(cpu));
    for (const auto& item : per_cpu.back().items()) {
      document[item.key()] = document.value(item.key(), uint64_t{0}) + item.value().get<uint64_t>();
    }
  }
  document["cpus"] = per_cpu;
  return document.dump(2) + "\n";
}

}  // namespace softpmu
