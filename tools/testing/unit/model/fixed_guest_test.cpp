// SPDX-License-Identifier: GPL-2.0-only
// One fixed guest, whose counts no rearrangement of the model may change. A change that means to
// alter what the model does must alter these figures too, raise kModelVersion, and say why.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "fuzz/wild_guest.h"

namespace softpmu::testing {
namespace {

using ::testing::ElementsAre;

std::vector<uint64_t> counts_on(const char* name, uint32_t control_register) {
  const Preset preset = shrunk(*find_preset(name));
  const ModelOptions options;
  std::mt19937 random(1);
  std::vector<Statistics> runs;
  for (std::vector<uint8_t> bytes(2000); runs.size() < 100;) {
    std::ranges::generate(bytes, std::ref(random));
    Choices choices(bytes);
    Fabric fabric(preset.memory);
    WildGuest guest(preset, options, 0, fabric, {&control_register, 1});
    guest.run(choices);
    runs.push_back(guest.statistics());
  }
  const auto totals = nlohmann::json::parse(statistics_json(preset, options, runs, 0));
  std::vector<uint64_t> counts;
  for (const char* key : {"instructions", "cycles", "mispredicts", "l1d_misses", "dtlb_walks",
                          "samples", "branch_records"}) {
    counts.push_back(totals.at(key));
  }
  return counts;
}

TEST(FixedGuest, GivesTheSameStatisticsAsEver) {
  constexpr uint32_t kIbsOpAddress = 0xc0011034;
  constexpr uint32_t kPebsThreshold = 0x3f6;
  constexpr uint32_t kCycleCounter = sysreg(3, 3, 9, 13, 0);
  EXPECT_THAT(counts_on("zen4", kIbsOpAddress),
              ElementsAre(201729, 8625342, 2006, 78017, 53561, 1805, 76));
  EXPECT_THAT(counts_on("skylake", kPebsThreshold),
              ElementsAre(201789, 7456125, 2006, 78019, 53591, 4901, 91));
  EXPECT_THAT(counts_on("neoverse-v3", kCycleCounter),
              ElementsAre(202522, 5644585, 208, 88541, 62033, 1445, 103));
}

}  // namespace
}  // namespace softpmu::testing
