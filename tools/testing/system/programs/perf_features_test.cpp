// SPDX-License-Identifier: GPL-2.0-only
// The parts of perf that need tracing, Python, libpfm4 or BPF.
#include <gmock/gmock.h>

#include "system/support/numbers.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class PerfFeatures : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static bool is_arm() { return GetParam() == "neoverse-n2"; }
  static std::string in_shell(const std::string& script, const Words& options = {}) {
    return output_of(
        in_guest(Words{"--cpu", GetParam()} + options,
                 {"sh", "-ec", "exec 2>&1\n" + script, is_arm() ? kArmWorkload : kWorkload}));
  }
};

TEST_P(PerfFeatures, TraceAndProbeSeeEachCall) {
  const std::string out = in_shell(R"(
    copy='dd if=/dev/zero of=/dev/null bs=77 count=123 status=none'
    perf trace -s -e write $copy
    perf probe -q ksys_write
    perf probe -q -x /usr/lib/$(uname -m)-linux-gnu/libc.so.6 write
    perf stat -x, -e probe:ksys_write,probe_libc:write $copy)");
  EXPECT_THAT(out, ::testing::Not(HasSubstr("libbpf")));
  EXPECT_EQ(first_number(out, R"( write +(\d+) )"), 123);
  EXPECT_EQ(first_number(out, R"((\d+),,probe:ksys_write)"), 123);
  EXPECT_EQ(first_number(out, R"((\d+),,probe_libc:write)"), 123);
}

TEST_P(PerfFeatures, SchedAndLockReport) {
  // A directory stays locked while its new file is made on the host, so these two must contend.
  in_shell(R"sh(
    perf sched record -o sched perf bench sched pipe -l 300
    perf lock record -o lock sh -c 'touch $(seq 200) & touch $(seq 201 400); wait'
    perf lock contention -i lock 2>contention)sh");
  EXPECT_GT(
      first_number(perf({"sched", "latency", "-i", "sched"}), R"(sched-pipe\S* *\|[^|]*\| *(\d+))"),
      100);
  EXPECT_THAT(read_file("contention"), ContainsRegex("caller\n+ +[0-9]+ .* rwsem"));
}

TEST_P(PerfFeatures, PythonReportsOnEventsThatLibpfmNamed) {
  const std::string event = is_arm() ? "INST_RETIRED" : "RETIRED_INSTRUCTIONS";
  const std::string in_the_guest = in_shell("perf record -qg --pfm-events " + event +
                                            R"(:u:period=100000 "$0" count 5000000
    perf script report stackcollapse)");
  for (const std::string& report : {in_the_guest, perf({"script", "report", "stackcollapse"})}) {
    EXPECT_NEAR(first_number(report, R"(;count_down (\d+))"), 100, 1);
  }
}

INSTANTIATE_TEST_SUITE_P(On, PerfFeatures, ::testing::Values("zen3"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, PerfFeatures, ::testing::Values("neoverse-n2"), name_from_parameter);

using PerfWorkload = SystemTest;

TEST_F(PerfWorkload, EndsAfterAFractionOfASecond) {
  EXPECT_EQ(run({"timeout", "60", kSoftpmu, "perf", "test", "-w", "noploop", "0.1"}).status, 0);
}

class FullKernel : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(FullKernel, FiltersSamplesTracesFunctionsAndKnowsVariables) {
  const bool arm = GetParam() == "neoverse-v3";
  const std::string vmlinux =
      BUILD_DIR "/lib/softpmu/" + std::string(arm ? "arm64" : "x86_64") + "/full/vmlinux";
  const std::string out = output_of(in_guest({"--cpu", GetParam(), "--kernel", "full"},
                                             {"sh", "-ec", R"(exec 2>&1
    perf record -q -e instructions -c 20011 --filter 'ip < 0x1000000000000' "$0" chase 4 100000 8192
    copy='dd if=/dev/zero of=/dev/null bs=77 count=3 status=none'
    perf ftrace -t function -T ksys_write $copy
    perf probe -q -k "$1" 'ksys_write count:u32'
    perf trace -e probe:ksys_write $copy
    ls /dev/fuse /dev/net/tun /proc/keys /sys/kernel/debug/tracing/trace)",
                                              arm ? kArmWorkload : kWorkload, vmlinux}));
  EXPECT_THAT(out, HasSubstr("ksys_write <-"));
  EXPECT_THAT(out, HasSubstr("count_u32: 77"));
  const std::string files = perf({"script", "-Fip,dso"});
  EXPECT_THAT(files, HasSubstr("workload"));
  EXPECT_THAT(files, ::testing::Not(HasSubstr("kernel")));
}

INSTANTIATE_TEST_SUITE_P(Slow, FullKernel, ::testing::Values("zen4", "neoverse-v3"),
                         name_from_parameter);

class MemoryFilter : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(MemoryFilter, KeepsEachLoadAndNothingElse) {
  output_of(in_guest({"--cpu", GetParam(), "--kernel", "full"},
                     {"perf", "record", "-e", "ibs_op/cnt_ctl=1/u", "-c", "10000", "-d", "--filter",
                      "mem_op == load", kWorkload, "chase", "4", "3000000", "16"}));
  const Words samples = lines_of(perf({"script", "-Fdata_src"}));
  EXPECT_THAT(samples, ::testing::Each(HasSubstr("OP LOAD")));
  // One op in three of the chase is a load.
  EXPECT_NEAR(static_cast<double>(samples.size()), 300, 60);
}

INSTANTIATE_TEST_SUITE_P(Slow, MemoryFilter, ::testing::Values("zen4"), name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
