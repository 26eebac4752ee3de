// SPDX-License-Identifier: GPL-2.0-only
// perf's own tests, and perf under stress.
#include <gmock/gmock.h>

#include <map>

#include "system/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class PerfTool : public SystemTest {
 protected:
  // perf test exits with 0 after a skip, so only its verdict will do.
  static void expect_pass(const std::string& name) {
    const Result result = run(in_guest({"--smp", "2"}, {"perf", "test", "-v", name}));
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, ContainsRegex(name + " *: Ok"));
  }
};

TEST_F(PerfTool, PassesAmdIbsViaCorePmu) { expect_pass("AMD IBS via core pmu"); }

TEST_F(PerfTool, PassesTestDataSymbol) { expect_pass("Test data symbol"); }

TEST_F(PerfTool, BothUnitsOnTwoCpusLeaveACleanLog) {
  const std::string log = output_of(in_guest({"--smp", "2"}, {"sh", "-c", R"(
    for cpu in 0 1; do taskset -c $cpu sh -c 'while :; do ls /proc >/dev/null; done' & done
    perf record -a --sample-cpu -e ibs_op// -e ibs_fetch// sleep 10 && dmesg)"}));
  EXPECT_THAT(log, HasSubstr("AMD IBS detected"));
  EXPECT_THAT(log, Not(ContainsRegex("unknown reason|Dazed|WARNING|BUG|unchecked MSR")));

  std::map<std::string, int> by_cpu_and_event;
  for (const std::string& line : lines_of(perf({"script", "-Fcpu,event"}))) {
    ++by_cpu_and_event[line];
  }
  EXPECT_EQ(by_cpu_and_event.size(), 4U);
  EXPECT_THAT(by_cpu_and_event, ::testing::Each(::testing::Pair(::testing::_, ::testing::Gt(500))));
}

TEST_F(PerfTool, RecordsIntoAPipeOnlyWhenTheUserMadeOne) {
  const std::string script =
      R"("$0" run --rw "${1%/*}" -- perf record -e ibs_op// "$1" count 2000000 |
                                "$0" perf report --stdio -i -)";
  EXPECT_THAT(output_of({"sh", "-c", script, kSoftpmu, kWorkload}), HasSubstr("count_down"));
  EXPECT_FALSE(std::filesystem::exists("perf.data"));
}

// A guest stands in for the real machine.
TEST_F(PerfTool, TheHardwareTestReportsWhatRanAndWhyTheRestDidNot) {
  output_of(
      in_guest({"--rw", CHECKOUT "/scripts"}, {CHECKOUT "/scripts/hardware-test.sh", "report"}));
  const std::string report = read_file("report");
  EXPECT_THAT(report, HasSubstr("AMD IBS detected"));
  EXPECT_THAT(report, HasSubstr("[       OK ] IbsSample.AKnownLoadHasItsExactIp"));
  EXPECT_THAT(report, HasSubstr("lacks PEBS format 2 or 3\n[  SKIPPED ] Pebs."));
  EXPECT_THAT(report, Not(HasSubstr(CHECKOUT)));
}

// Linux's 9p does not survive a suspend, so the guest can print its verdict but never finish.
TEST_F(PerfTool, IbsKeepsSamplingAcrossSuspend) {
  const Process guest(
      in_guest({"--smp", "2", "--timeout", "90"},
               {BUILD_DIR "/tests/x86_64/guest_tests", "--gtest_filter=IbsSuspend.*"}));
  EXPECT_NO_THROW(guest.wait_for_output("[       OK ] IbsSuspend.KeepsSampling"));
}

}  // namespace
}  // namespace softpmu::testing
