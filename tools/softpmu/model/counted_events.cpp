// SPDX-License-Identifier: GPL-2.0-only
#include "model/counted_events.h"

#include "model/pmu/amd/amd_events.h"
#include "model/pmu/arm/arm_events.h"
#include "model/pmu/intel/intel_events.h"

namespace softpmu {
namespace {

bool is_counted_by(const IntelPmu& pmu, const EventCode& code) {
  // Event 0 is how perf asks for a fixed counter, whose number is one less than the unit mask, or
  // for a byte of PERF_METRICS.
  constexpr uint64_t kFirstMetric = 0x80;
  const uint64_t unit_mask = code.config >> 8;
  if (code.config % 256 == 0 && unit_mask != 0) {
    return unit_mask <= pmu.fixed_counters || unit_mask - kFirstMetric < pmu.metrics();
  }
  return decode_intel_event(code.config, pmu.core(), {.offcore = {code.config1, code.config1}})
      .is_counted();
}

}  // namespace

bool is_counted(const Preset& preset, const EventCode& code) {
  return std::visit(
      ForEachVendor{
          [&code](const AmdPmu& pmu) { return decode_amd_event(code.config, pmu).has_value(); },
          [&code](const IntelPmu& pmu) { return is_counted_by(pmu, code); },
          [&code](const ArmPmu&) { return decode_arm_event(code.config).has_value(); }},
      preset.pmu);
}

std::vector<EventCode> codes_in_tables(const Preset& preset) {
  std::vector<EventCode> codes =
      std::visit(ForEachVendor{[](const AmdPmu&) { return amd_event_codes(); },
                               [](const IntelPmu&) { return intel_event_codes(); },
                               [](const ArmPmu&) { return arm_event_codes(); }},
                 preset.pmu);
  std::erase_if(codes, [&preset](const EventCode& code) { return !is_counted(preset, code); });
  return codes;
}

}  // namespace softpmu
