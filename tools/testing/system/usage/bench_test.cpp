// SPDX-License-Identifier: GPL-2.0-only
// That the benchmark works. Its speed targets are for `make bench` alone.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kBench = BUILD_DIR "/tests/x86_64/bench";

class Bench : public SystemTest {};

TEST_F(Bench, AlternatesTheSidesAndReportsTheMedianRatio) {
  const Result result = run({kBench, "--rounds", "3", "--json", "out.json", "boot"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("round 1: boot in plain QEMU\nround 2: boot\n"));

  const auto cases = nlohmann::json::parse(read_file("out.json")).at("cases");
  ASSERT_EQ(cases.size(), 1U);
  std::vector<double> ratios(3);
  std::ranges::transform(cases[0]["ours"]["rounds"].get<std::vector<double>>(),
                         cases[0]["theirs"]["rounds"].get<std::vector<double>>(), ratios.begin(),
                         std::divides());
  std::ranges::sort(ratios);
  EXPECT_EQ(cases[0]["ratio"]["least"], ratios[0]);
  EXPECT_EQ(cases[0]["ratio"]["median"], ratios[1]);
  EXPECT_EQ(cases[0]["ratio"]["most"], ratios[2]);
  EXPECT_EQ(cases[0]["met"], ratios[1] <= 1.2);
}

TEST_F(Bench, OurIbsDriverReadsLittleMoreThanItMust) {
  output_of({kBench, "--rounds", "1", "--scale", "0.2", "--json", "out.json", "driver/ibs/"});
  const auto ibs = nlohmann::json::parse(read_file("out.json")).at("cases").at(0);
  const double floor = ibs["remarks"]["register floor"];
  EXPECT_GE(ibs["ours"]["median"], floor);
  EXPECT_LT(ibs["ours"]["median"], floor + 0.5);
  EXPECT_GT(ibs["theirs"]["median"], floor + 1);
}

TEST_F(Bench, TimesRealProgramsAndSavesTheHostsProfile) {
  output_of({kBench, "--rounds", "1", "--scale", "0.02", "--json", "out.json", "--profiles",
             "profiles", "no-event/skylake/mean", "no-event/skylake/c++"});
  const auto cases = nlohmann::json::parse(read_file("out.json")).at("cases");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_GT(cases[0]["ours"]["median"], cases[1]["ours"]["median"])
      << "the compiler is the longest";
  const std::string profile = read_file("profiles/no-event on skylake.txt");
  EXPECT_THAT(profile, HasSubstr("%  the guest's translated code\n"));
  EXPECT_THAT(profile, HasSubstr("%  qemu-system-x86_64: helper_lookup_tb_ptr\n"));
}

TEST_F(Bench, RefusesAnUnknownCase) {
  const Result result = run({kBench, "--json", "out.json", "boot", "bots"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("no case has 'bots' in its name"));
}

}  // namespace
}  // namespace softpmu::testing
