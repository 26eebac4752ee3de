// SPDX-License-Identifier: GPL-2.0-only
// Each guide runs, and shows what its headings say.
#include <gmock/gmock.h>

#include <numeric>

#include "system/support/numbers.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Guide : public InScratchDirectory {
 protected:
  /// perf keeps its build-id cache in HOME.
  static std::string follow(const std::string& guide, const Words& arguments = {}) {
    const std::string home = std::filesystem::current_path();
    const std::string path = std::string("PATH=" BUILD_DIR "/bin:") + getenv("PATH");
    return output_of(Words{"env", path, "HOME=" + home, CHECKOUT "/tools/guides/" + guide} +
                     arguments);
  }
};

TEST_F(Guide, MendsMissesAndFalseSharing) {
  const std::string out = follow("1-memory.sh");
  SCOPED_TRACE(out);
  const size_t mended = out.find("== Along the rows");
  const auto share_of_l1 = [](const std::string& report) {
    const std::vector<double> hits = numbers(report, R"((\d+) +L1 hit)");
    const std::vector<double> loads = numbers(report, R"((\d+) +(L1|L2|L3|RAM) hit)");
    return std::reduce(hits.begin(), hits.end()) / std::reduce(loads.begin(), loads.end());
  };
  EXPECT_LT(share_of_l1(out.substr(0, mended)), 0.1);
  EXPECT_GT(share_of_l1(out.substr(mended)), 0.9);

  // The report lists only the lines that had HITMs.
  const size_t padded = out.find("== With a line for each");
  EXPECT_THAT(out.substr(0, padded), ContainsRegex(" 0x0 [^\n]* count .* 0x8 [^\n]* count "));
  EXPECT_THAT(out.substr(padded), ::testing::Not(HasSubstr("] count ")));
}

TEST_F(Guide, ANewPresetHasItsOwnIdentityAndCache) {
  const std::string out = follow("4-preset.sh", {"an-argument-to-ignore"});
  EXPECT_THAT(out, HasSubstr("family: 0x19, model: 0xa0"));
  EXPECT_THAT(out, HasSubstr("AMD IBS detected"));
  EXPECT_THAT(out, ContainsRegex("\nL3 +16M "));
  const std::vector<double> misses = numbers(out, R"("l3_data_misses": (\d+))");
  ASSERT_EQ(misses.size(), 2U);
  EXPECT_GT(misses[1], 3 * misses[0]);
}

TEST_F(Guide, RunsCounterTestsOnEachVendorAndFailsIfOneDoes) {
  const std::string out = follow("5-counter-tests.sh");
  EXPECT_EQ(numbers(out, R"(\nok - (\d+) branches)").size(), 3U) << out;
  EXPECT_THAT(
      [] { follow("5-counter-tests.sh", {"grep -q AMD /proc/cpuinfo", "[ $(id -u) = 1000 ]"}); },
      ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("Failed on: sapphire-rapids\n")));
}

class OptimisingGuide : public Guide, public ::testing::WithParamInterface<std::string> {};

TEST_P(OptimisingGuide, SavesTakenBranches) {
  const std::string out = follow("2-autofdo-and-bolt.sh", {GetParam()});
  SCOPED_TRACE(out);
  const std::vector<double> results = numbers(out, R"(result \d*(\d{9})\n)");
  ASSERT_EQ(results.size(), 4U);
  EXPECT_THAT(results, ::testing::Each(results[0]));
  const std::vector<double> taken = numbers(out, R"((\d+) taken branches\n)");
  ASSERT_EQ(taken.size(), 3U);
  EXPECT_LT(taken[1], 0.7 * taken[0]);
  EXPECT_LT(taken[2], 0.9 * taken[0]);
}

INSTANTIATE_TEST_SUITE_P(On, OptimisingGuide, ::testing::Values("x86_64", "arm64"),
                         name_from_parameter);

using SlowGuide = Guide;

TEST_F(SlowGuide, ASlowerPullRequestFailsAndNamesItsFunction) {
  EXPECT_THAT([] { follow("6-slower-pull-request.sh"); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("status 1\n")));
  EXPECT_THAT(read_file("slower.md"),
              ContainsRegex(R"(\| \+[0-9,]+ \| <code>[^ ]* sum</code>.*FAILED)"));
}

TEST_F(SlowGuide, APatchToMainlineChangesTheSamples) {
  const std::string tree = lines_of(read_file(BUILD_DIR "/sources/mainline-source")).at(0);
  output_of({"rsync", "-a", "--link-dest=" + tree, tree + "/", "linux"});
  follow("3-kernel-patch.sh", {"linux"});
  EXPECT_THAT(read_file("before.ktap"), ContainsRegex("\nok 1 .*\nnot ok 2 "));
  EXPECT_THAT(read_file("after.ktap"), ContainsRegex("^KTAP version 1\n.*\nok 1 .*\nok 2 "));
  output_of({"diff", "--recursive", tree + "/arch/x86/events", "linux/arch/x86/events"});
}

}  // namespace
}  // namespace softpmu::testing
