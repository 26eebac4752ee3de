// SPDX-License-Identifier: GPL-2.0-only
#include "runner/events/generic_events.h"

#include <array>
#include <string_view>

#include "model/presets/qemu_cpu.h"

namespace softpmu {
namespace {

/// The families between which Linux's choices differ.
enum class Family : uint8_t { Zen, Haswell, Skylake, SapphireRapids, Arm, Count };

Family family_of(const Preset& preset) {
  const auto of_intel = [](const IntelPmu& pmu) {
    switch (pmu.core()) {
      case IntelCore::Haswell:
        return Family::Haswell;
      case IntelCore::SapphireRapids:
        return Family::SapphireRapids;
      default:
        return Family::Skylake;
    }
  };
  return std::visit(ForEachVendor{[](const AmdPmu&) { return Family::Zen; }, of_intel,
                                  [](const ArmPmu&) { return Family::Arm; }},
                    preset.pmu);
}

struct Row {
  std::string_view name;
  /// In the order of Family; 0 where there is no such event.
  std::array<uint64_t, static_cast<size_t>(Family::Count)> config;
  std::array<uint64_t, static_cast<size_t>(Family::Count)> offcore_filter{};
};

constexpr uint64_t kZenReferenceCycles = 0x100000120;
constexpr std::array<uint64_t, 5> kOffcore{0, 0x01b7, 0x01b7, 0x012a, 0};
constexpr std::array<uint64_t, 5> kOlderOffcore{0, 0x01b7, 0x01b7, 0, 0};

constexpr auto kRows = std::to_array<Row>({
    {"cycles", {0x76, 0x3c, 0x3c, 0x3c, 0x11}},
    {"instructions", {0xc0, 0xc0, 0xc0, 0xc0, 0x08}},
    {"branches", {0xc2, 0xc4, 0xc4, 0xc4, 0x21}},
    {"branch-misses", {0xc3, 0xc5, 0xc5, 0xc5, 0x10}},
    {"cache-references", {0xff60, 0x4f2e, 0x4f2e, 0x4f2e, 0x04}},
    {"cache-misses", {0x0964, 0x412e, 0x412e, 0x412e, 0x03}},
    {"ref-cycles", {0, 0x0300, 0x0300, 0x0300, 0}},
    {"bus-cycles", {0, 0x013c, 0x013c, 0x013c, 0}},
    {"stalled-cycles-frontend", {0xa9, 0, 0, 0, 0x23}},
    {"stalled-cycles-backend", {0, 0, 0, 0, 0x24}},
    {"L1-dcache-loads", {0x40, 0x81d0, 0x81d0, 0x81d0, 0x04}},
    {"L1-dcache-load-misses", {0xc860, 0x0151, 0x0151, 0xe124, 0x03}},
    {"L1-dcache-stores", {0, 0x82d0, 0x82d0, 0x82d0, 0}},
    {"L1-dcache-prefetches", {0xff5a, 0, 0, 0, 0}},
    {"L1-icache-loads", {0x80, 0, 0, 0, 0x14}},
    {"L1-icache-load-misses", {0x81, 0x0280, 0x0283, 0xe424, 0x01}},
    {"LLC-loads", {0, 0x01b7, 0x01b7, 0x012a, 0x36}, {0, 0x10001, 0x3fc0010001, 0x10001, 0}},
    {"LLC-load-misses",
     {0, 0x01b7, 0x01b7, 0x012a, 0x37},
     {0, 0x3fb8400001, 0x3ffc020001, 0x3fbfc00001, 0}},
    {"LLC-stores", kOffcore, {0, 0x10002, 0x3fc0010002, 0x3f3ffc0002, 0}},
    {"LLC-store-misses", kOffcore, {0, 0x3fb8400002, 0x3ffc020002, 0x3f3fc00002, 0}},
    {"node-loads", kOffcore, {0, 0x1f80400001, 0x1fc4000001, 0x10c000001, 0}},
    {"node-load-misses", kOffcore, {0, 0x1fb8000001, 0x1ff8000001, 0x3fb3000001, 0}},
    {"node-stores", kOlderOffcore, {0, 0x1f80400002, 0x1fc4000002, 0, 0}},
    {"node-store-misses", kOlderOffcore, {0, 0x1fb8000002, 0x1ff8000002, 0, 0}},
    {"dTLB-loads", {0xff45, 0x81d0, 0x81d0, 0x81d0, 0x25}},
    {"dTLB-load-misses", {0xf045, 0x0108, 0x0e08, 0x0e12, 0x05}},
    {"dTLB-stores", {0, 0x82d0, 0x82d0, 0x82d0, 0}},
    {"dTLB-store-misses", {0, 0x0149, 0x0e49, 0x0e13, 0}},
    {"iTLB-loads", {0x84, 0x6085, 0x2085, 0, 0x26}},
    {"iTLB-load-misses", {0xff85, 0x0185, 0x0e85, 0x0e11, 0x02}},
    {"branch-loads", {0xc2, 0xc4, 0xc4, 0x04c4, 0x12}},
    {"branch-load-misses", {0xc3, 0xc5, 0xc5, 0x04c5, 0x10}},
    {"mem-loads", {0, 0x01cd, 0x01cd, 0x01cd, 0}},
    {"mem-stores", {0, 0x82d0, 0x82d0, 0x02cd, 0}},
    {"topdown-total-slots", {0, 0x3c, 0x3c, 0, 0}},
    {"topdown-slots-issued", {0, 0x010e, 0x010e, 0, 0}},
    {"topdown-slots-retired", {0, 0x02c2, 0x02c2, 0, 0}},
    {"topdown-fetch-bubbles", {0, 0x019c, 0x019c, 0, 0}},
    {"topdown-recovery-bubbles", {0, 0x0100030d, 0x0100010d, 0, 0}},
});

/// The bytes of PERF_METRICS, which take the place of the top-down events above.
constexpr auto kMetricNames = std::to_array<std::string_view>(
    {"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound",
     "topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound"});
constexpr uint64_t kSlots = 0x0400;
constexpr uint64_t kFirstMetric = 0x8000;

void use_metrics(const IntelPmu& pmu, std::vector<NamedEvent>& events) {
  // Ice Lake is as Skylake otherwise, but for the event that Linux drops.
  std::erase_if(events, [](const NamedEvent& each) {
    return each.name.starts_with("topdown-") || each.name == "iTLB-loads";
  });
  events.push_back({"slots", {kSlots}});
  for (uint64_t byte = 0; byte < pmu.metrics(); ++byte) {
    events.push_back({std::string(kMetricNames.at(byte)), {kFirstMetric + (byte << 8)}});
  }
}

}  // namespace

std::vector<NamedEvent> generic_events(const Preset& preset) {
  const auto family = static_cast<size_t>(family_of(preset));
  std::vector<NamedEvent> events;
  for (const Row& row : kRows) {
    if (row.config[family] != 0) {
      events.push_back({std::string(row.name), {row.config[family], row.offcore_filter[family]}});
    }
  }
  if (preset.amd() != nullptr && preset.amd()->zen >= 4) {
    events.push_back({"ref-cycles", {kZenReferenceCycles}});
  }
  if (preset.intel() != nullptr && preset.intel()->metrics() != 0) {
    use_metrics(*preset.intel(), events);
  }
  if (parse_qemu_cpu(preset.qemu_cpu).arm_part == kNeoverseV3Part) {
    // perf has these for that core alone, and not in the tables that all Arm cores share.
    events.push_back({"brb_filtrate", {0x811f}});
    events.push_back({"stall_frontend_flush", {0x8162}});
  }
  return events;
}

}  // namespace softpmu
