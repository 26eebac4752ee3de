// SPDX-License-Identifier: GPL-2.0-only
// perf's own tests, and perf under stress.
#include <gmock/gmock.h>

#include <map>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class PerfTool : public SystemTest {
 protected:
  // perf test exits with 0 after a skip, so only its verdict will do.
  static void expect_pass(const std::string& name, const std::string& cpu = "zen4") {
    const Result result = run(in_guest({"--cpu", cpu, "--smp", "2"}, {"perf", "test", "-v", name}));
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, ContainsRegex(name + " *: Ok"));
  }
};

TEST_F(PerfTool, PassesAmdIbsViaCorePmu) { expect_pass("AMD IBS via core pmu"); }

TEST_F(PerfTool, PassesTestDataSymbol) { expect_pass("Test data symbol"); }

TEST_F(PerfTool, OnIceLakePassesTestDataSymbol) {
  expect_pass("Test data symbol", "icelake-server");
}

TEST_F(PerfTool, OnSapphireRapidsPassesTestDataSymbol) {
  expect_pass("Test data symbol", "sapphire-rapids");
}

class SlowPerfTool : public SystemTest {
 protected:
  /// Runs a script on two CPUs, in which `passes N COMMAND...` needs perf test's "Ok" N times.
  static void expect_passes(const std::string& cpu, const std::string& script) {
    const std::string define_passes = R"(cd /tmp
      passes() {
        rounds=$1; shift
        for round in $(seq "$rounds"); do
          "$@" 2>&1 | tee log
          grep -q ': Ok$' log
        done
      }
    )";
    const Result result =
        run(in_guest({"--cpu", cpu, "--smp", "2"}, {"sh", "-ec", define_passes + script}));
    EXPECT_EQ(result.status, 0) << result;
  }
};

// The clocks stand still for the first CPU's PMU interrupts, so switches of the second share times.
TEST_F(SlowPerfTool, TracksTheSwitchesOfABusyCpu) {
  expect_passes("neoverse-n2", R"(
    taskset 2 sh -c 'while perf bench sched pipe --loop 1000; do :; done' >/dev/null &
    passes 20 taskset 1 perf test -F -v 'Track with sched_switch')");
}

TEST_F(SlowPerfTool, WaitsForATaskThatExitsOnAnotherCpu) {
  expect_passes("skylake", "passes 40 perf test -F -v 'Number of exit events'");
}

TEST_F(SlowPerfTool, BpfCountersCountDescendantsAndNobodyElse) {
  // The loop runs two instructions a turn, in a grandchild. Another runs beside it all the while.
  const Words counts = lines_of(output_of(in_guest({"--kernel", "mainline"}, {"sh", "-ec", R"(
    $0 count 100000000000 >/dev/null &
    for option in --inherit --no-inherit; do
      perf stat --bpf-counters $option -e instructions:u -x, -o counts -- \
        sh -c "($0 count 50000000; :); :" >/dev/null
      grep instructions counts | cut -d, -f1
    done)",
                                                                              kWorkload})));
  ASSERT_EQ(counts.size(), 2U);
  EXPECT_NEAR(std::stod(counts[0]), 100e6, 2e6);
  EXPECT_LT(std::stod(counts[1]), 2e6);
}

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

/// Debian's newest perf, on our kernel.
class SlowMainlinePerf : public SystemTest {
 protected:
  void SetUp() override {
    SystemTest::SetUp();
    const std::string libraries = tree_ + "/usr/lib/x86_64-linux-gnu";
    write_file("perf", "#!/bin/sh\nexec '" + libraries + "/ld-linux-x86-64.so.2' --library-path '" +
                           libraries + "' '" + tree_ + "/usr/bin/perf' \"$@\"\n");
    output_of({"chmod", "+x", "perf"});
  }

  [[nodiscard]] Result in_bash(const std::string& script) const {
    return run(in_guest({"--rw", tree_}, {"bash", "-c", "PATH=$PWD:$PATH\n" + script}));
  }

  [[nodiscard]] std::string shell_test(const std::string& name) const {
    return read_file(lines_of(output_of({"find", tree_, "-name", name})).at(0));
  }

 private:
  std::string tree_ = lines_of(read_file(BUILD_DIR "/sources/newest-perf")).at(0);
};

TEST_F(SlowMainlinePerf, PassesItsForwardingTest) {
  const Result result = in_bash("perf test -v 'AMD IBS via core pmu'");
  EXPECT_THAT(result.out + result.err, ContainsRegex("AMD IBS via core pmu *: Ok"));
}

TEST_F(SlowMainlinePerf, PassesItsSoftwareFilterTestExceptForRefusingBareU) {
  std::string script = shell_test("amd-ibs-swfilt.sh");
  EXPECT_THAT(in_bash(script).out, HasSubstr("[FAIL] IBS PMU should not accept exclude_kernel"));

  const std::string guard = "if ! hw_priv_filter_supported";
  const Result result = in_bash(script.replace(script.find(guard), guard.size(), "if false"));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("check number of samples"));
}

// A guest stands in for the real machine.
TEST_F(PerfTool, TheHardwareTestReportsWhatRanAndWhyTheRestDidNot) {
  output_of(
      in_guest({"--rw", CHECKOUT "/scripts"}, {CHECKOUT "/scripts/hardware-test.sh", "report"}));
  const std::string report = read_file("report");
  EXPECT_THAT(report, HasSubstr("AMD IBS detected"));
  EXPECT_THAT(report, HasSubstr("[       OK ] IbsSample.AKnownLoadHasItsExactIp"));
  EXPECT_THAT(report, HasSubstr("lacks PEBS format 2 or later\n[  SKIPPED ] Pebs."));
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
