// SPDX-License-Identifier: GPL-2.0-only
// A kernel with the series still has the default IBS driver and PEBS drains, and chooses at boot.
#include <gmock/gmock.h>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class DriverChoice : public SystemTest {
 protected:
  /// The kernel's log, and then the output of some guest tests, which must pass.
  static std::string log_and_tests(const Words& options, const Words& test_options) {
    constexpr const char* kTests = BUILD_DIR "/tests/x86_64/guest_tests";
    return output_of(
        in_guest(options, Words{"sh", "-c", R"(dmesg && "$@")", "sh", kTests} + test_options));
  }

  /// The default driver's greeting has nothing after the capabilities.
  static auto greets_as_the_default_driver() {
    return ::testing::ContainsRegex("AMD IBS detected \\(0x[0-9a-f]+\\)\n");
  }
};

TEST_F(DriverChoice, APartOlderThanZenSamplesWithTheDefaultDriver) {
  const std::string out = log_and_tests({"--cpu", "zen2", "--cpu-id", "16:30"},
                                        {"--gtest_filter=IbsSample.AKnownLoad*"});
  EXPECT_THAT(out, greets_as_the_default_driver());
  EXPECT_THAT(out, HasSubstr("[  PASSED  ] 1 test"));
}

TEST_F(DriverChoice, AParameterBringsBackTheDefaultIbsDriverWithItsFaults) {
  EXPECT_THAT(log_and_tests({"--append", "amd_ibs=default"},
                            {"--gtest_filter=IbsFault.*CountedOnce", "--only-stock-faults"}),
              greets_as_the_default_driver());
}

TEST_F(DriverChoice, AParameterBringsBackTheDefaultDrainWithItsFaults) {
  EXPECT_THAT(log_and_tests({"--cpu", "skylake", "--append", "intel_pebs=default"},
                            {"--gtest_filter=OrderedDrain.Time*", "--only-stock-faults"}),
              Not(HasSubstr("ordered drain")));
}

TEST_F(DriverChoice, AnotherValueIsNamedAndIgnored) {
  const std::string log =
      output_of(in_guest({"--append", "amd_ibs=stock intel_pebs=off"}, {"dmesg"}));
  EXPECT_THAT(log, HasSubstr("ignores amd_ibs=stock"));
  EXPECT_THAT(log, HasSubstr("ignores intel_pebs=off"));
  EXPECT_THAT(log, HasSubstr("with early fill"));
}

}  // namespace
}  // namespace softpmu::testing
