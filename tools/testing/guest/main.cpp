// SPDX-License-Identifier: GPL-2.0-only
// Skips each suite whose hardware is absent. In a guest that counts as a failure; on a real
// machine it is the answer.
#include <gmock/gmock.h>

#include "guest/branch_event.h"

#ifdef __x86_64__
#include "guest/ibs.h"
#include "guest/x86.h"
#endif

namespace softpmu::testing {
namespace {

bool has_counters() {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0);
  attr.exclude_kernel = 1;
  return open_error(attr) == 0;
}

bool has_ibs() { return has_pmu_file("ibs_op", "type"); }

#ifdef __x86_64__
/// A field of IA32_PERF_CAPABILITIES, or 0 without Intel's PMU.
uint64_t capability(unsigned shift, uint64_t mask) {
  return has_pmu_file("cpu", "format/offcore_rsp") ? Msrs().read(0x345) >> shift & mask : 0;
}
uint64_t pebs_format() { return capability(8, 0xf); }
uint64_t lbr_format() { return has_pmu_file("cpu", "caps/branches") ? capability(0, 0x3f) : 0; }
bool has_pebs() { return pebs_format() == 2 || pebs_format() == 3; }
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
    {"Ibs", "AMD IBS", has_ibs},
    {"CodePageSize", "AMD IBS", has_ibs},
#ifdef __x86_64__
    {"IbsL3Filter", "the L3 miss filter of Zen 4", [] { return (ibs_caps() >> 11 & 1) != 0; }},
    {"IbsLoadLatency", "the latency filter of Zen 5", [] { return (ibs_caps() >> 12 & 1) != 0; }},
    {"Pebs", "PEBS format 2 or 3", has_pebs},
    {"PebsFormat2", "PEBS format 2", [] { return pebs_format() == 2; }},
    {"PebsFormat3", "PEBS format 3", [] { return pebs_format() == 3; }},
    {"OrderedDrain", "PEBS format 3", [] { return pebs_format() == 3; }},
    {"LostRecord", "PEBS format 3", [] { return pebs_format() == 3; }},
    {"Lbr", "Intel's LBR", [] { return lbr_format() != 0; }},
    {"LegacyLbr", "the older LBR, and PEBS", has_pebs},
    {"ArchitecturalLbr", "architectural LBR", [] { return lbr_format() == 0x3f; }},
    {"PageFields", "IBS or PEBS", [] { return has_ibs() || has_pebs(); }},
    {"RandomEvents", "IBS or LBR", [] { return has_ibs() || lbr_format() != 0; }},
#else
    {"BrbeAbi", "BRBE", has_brbe},
    {"OurBrbe", "BRBE", has_brbe},
    {"BrbeFault", "BRBE", has_brbe},
    {"RandomEvents", "BRBE", has_brbe},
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
  return RUN_ALL_TESTS();
}
