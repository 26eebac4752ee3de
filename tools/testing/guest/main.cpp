// SPDX-License-Identifier: GPL-2.0-only
// Skips each suite whose hardware is absent. In a guest that counts as a failure; on a real
// machine it is the answer.
#include <gmock/gmock.h>

#include <filesystem>

#include "guest/support/branch_event.h"
#include "guest/support/stock_fault.h"

#ifdef __x86_64__
#include "guest/amd/ibs.h"
#include "guest/intel/pebs.h"
#include "guest/x86/x86.h"
#endif

namespace softpmu::testing {
namespace {

bool has_counters() {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0);
  attr.exclude_kernel = 1;
  return open_error(attr) == 0;
}

bool has_bpf() { return std::filesystem::exists("/proc/sys/kernel/unprivileged_bpf_disabled"); }

bool has_ibs() { return has_pmu_file("ibs_op", "type"); }

#ifdef __x86_64__
/// A field of IA32_PERF_CAPABILITIES, or 0 without Intel's PMU.
uint64_t capability(unsigned shift, uint64_t mask) {
  return has_pmu_file("cpu", "format/offcore_rsp") ? Msrs().read(0x345) >> shift & mask : 0;
}
uint64_t pebs_format() { return capability(8, 0xf); }
/// Zen 3's BRS has that file too, and an event of its own.
bool has_lbr() {
  return has_pmu_file("cpu", "caps/branches") && !has_pmu_file("cpu", "events/branch-brs");
}
uint64_t lbr_format() { return has_lbr() ? capability(0, 0x3f) : 0; }
bool has_pebs() { return pebs_format() >= 2; }
bool has_exact_status() { return pebs_format() >= 3; }
bool has_lbr_ring() { return lbr_format() != 0 && lbr_format() != 0x3f; }
#else
bool has_brbe() { return has_pmu_file(arm_pmu(), "caps/branches"); }
#endif

struct Need {
  /// Applies to each suite with this in its name.
  std::string_view suite;
  const char* feature;
  bool (*present)();
};

constexpr auto kNeeds = std::to_array<Need>({
    {"Counters", "hardware counters", has_counters},
    {"Skid", "hardware counters", has_counters},
    {"OneWalk", "hardware counters", has_counters},
    {"Bpf", "BPF", has_bpf},
    {"Snapshot", "BPF", has_bpf},
    {"Ibs", "AMD IBS", has_ibs},
    {"CodePageSize", "AMD IBS", has_ibs},
#ifdef __x86_64__
    {"IbsL3Filter", "the L3 miss filter of Zen 4", [] { return (ibs_caps() >> 11 & 1) != 0; }},
    {"IbsLoadLatency", "the latency filter of Zen 5", [] { return (ibs_caps() >> 12 & 1) != 0; }},
    {"Pebs", "PEBS format 2 or later", has_pebs},
    {"OlderPebs", "PEBS format 2 or 3", [] { return pebs_format() <= 3; }},
    {"PebsFormat2", "PEBS format 2", [] { return pebs_format() == 2; }},
    {"PebsFormat3", "PEBS format 3 or later", has_exact_status},
    {"OrderedDrain", "PEBS format 3 or later", has_exact_status},
    {"LostRecord", "PEBS format 3 or later", has_exact_status},
    {"Adaptive", "adaptive PEBS", [] { return pebs_format() >= 4; }},
    {"SplitLatency", "the PEBS of Sapphire Rapids",
     [] { return has_pebs() && has_split_latency(); }},
    {"TopDown", "top-down metrics", has_adaptive_pebs},
    {"Lbr", "an LBR", has_lbr},
    {"AmdLbr", "AMD's LBR", has_ibs},
    {"LegacyLbr", "the older LBR, and PEBS", [] { return has_lbr_ring() && has_pebs(); }},
    {"ArchitecturalLbr", "architectural LBR", [] { return lbr_format() == 0x3f; }},
    {"PageFields", "IBS or PEBS", [] { return has_ibs() || has_pebs(); }},
    {"RandomEvents", "IBS or LBR", [] { return has_ibs() || lbr_format() != 0; }},
#else
    {"BrbeAbi", "BRBE", has_brbe},
    {"OurBrbe", "BRBE", has_brbe},
    {"BrbeFault", "BRBE", has_brbe},
    {"BrbeSnapshot", "BRBE", has_brbe},
    {"RandomEvents", "BRBE", has_brbe},
    {"Spe", "SPE", [] { return has_pmu_file("arm_spe_0", "type"); }},
#endif
});

class SkipWithoutHardware : public ::testing::EmptyTestEventListener {
  void OnTestStart(const ::testing::TestInfo& test) override {
    const std::string_view suite = test.test_suite_name();
    for (const Need& need : kNeeds) {
      if (suite.find(need.suite) != std::string_view::npos && !need.present()) {
        GTEST_SKIP() << "this machine lacks " << need.feature;
      }
    }
  }
};

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  ::testing::UnitTest::GetInstance()->listeners().Append(new softpmu::testing::SkipWithoutHardware);
  const int status = RUN_ALL_TESTS();
  if (argc == 2 && std::string_view(argv[1]) == "--only-stock-faults") {
    return softpmu::testing::each_test_met_its_stock_fault() ? 0 : 1;
  }
  return status;
}
