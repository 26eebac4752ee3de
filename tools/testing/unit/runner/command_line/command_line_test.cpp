// SPDX-License-Identifier: GPL-2.0-only
// What the options mean, and what a user is told of wrong ones.
#include <gmock/gmock.h>

#include "runner/command_line/feature_hints.h"
#include "unit/runner/planning.h"

namespace softpmu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(FeatureHints, NameOnlyWhatPerfWasAskedForAndThePresetLacks) {
  const auto hint = [](const char* cpu, const char* command, int status = 255) {
    return missing_feature(*find_preset(cpu), words_of(command), status);
  };
  EXPECT_EQ(hint("zen4", "perf record -e ibs_op/ldlat=128/ a"),
            "zen4 has no load latency filter in IBS; use --cpu with zen5");
  EXPECT_THAT(hint("zen3", "perf record -e ibs_op/l3missonly=1/ a"), HasSubstr("zen4, zen5"));
  EXPECT_THAT(hint("neoverse-v3", "perf record --call-graph=lbr a"), HasSubstr("LBR call stacks"));
  EXPECT_THAT(hint("neoverse-v3", "perf record -e cycles:upp a"), HasSubstr("precise events"));
  EXPECT_THAT(hint("zen3", "sh -c perf record -j any,u a"), HasSubstr("branch records"));
  EXPECT_EQ(hint("zen3", "perf record -- a -b"), "");
  EXPECT_EQ(hint("zen3", "perf record a -b", 1), "");
  EXPECT_THAT(hint("neoverse-n2", "perf record -c 9 -ab a"), HasSubstr("branch records"));
  EXPECT_EQ(hint("zen3", "perf record -e cycels make -j 4"), "");
  EXPECT_EQ(hint("zen3", "perf stat -j -e cycels a"), "");
  EXPECT_EQ(hint("skylake", "perf report -i ibs_op.data"), "");
  EXPECT_EQ(hint("zen3", "ls -b"), "");
  EXPECT_EQ(hint("zen4", "perf record -b a"), "");
  EXPECT_THAT(hint("zen4", "perf record --call-graph lbr a"), HasSubstr("LBR call stacks"));
  EXPECT_EQ(hint("zen4", "perf record -e arm_spe//u a"),
            "zen4 has no SPE; use --cpu with one of neoverse-n2, neoverse-v3");
  EXPECT_EQ(hint("skylake", "perf record -b a"), "");
}

TEST(CommandLine, LeavesTheCommandAlone) {
  EXPECT_THAT(parse_command_line({"run", "--smp", "2", "--", "ls", "--smp", "--", ""}).run.command,
              ElementsAre("ls", "--smp", "--", ""));
  EXPECT_THAT(parse_command_line({"perf", "--help"}).perf_arguments, ElementsAre("--help"));
}

TEST(CommandLine, ReadsNumbersAsPeopleWriteThem) {
  EXPECT_EQ(parse({"--memory", "512m"}).memory, 512 * kMiB);
  EXPECT_EQ(parse({"--memory=1.5GiB"}).memory, 1536 * kMiB);
  EXPECT_EQ(parse({"--smp", "010"}).smp, 10U);
}

TEST(CommandLine, NamesWhatIsWrong) {
  EXPECT_THAT(refusal({"--smp", "65"}), HasSubstr("from 1 to 64"));
  EXPECT_THAT(refusal({"--seed", "-1"}), HasSubstr("'-1' is not a whole number"));
  for (const char* size : {"2048", "127M", "65G"}) {
    EXPECT_THAT(refusal({"--memory", size}), HasSubstr("128M to 64G"));
  }
  EXPECT_THAT(refusal({"--memory", "2X"}), HasSubstr("--memory"));
  EXPECT_THAT(refusal({"--timeout", "nan"}), HasSubstr("--timeout"));
  EXPECT_THAT(refusal({"ls"}), HasSubstr("put the command after '--'"));
  EXPECT_THAT(refusal({"--append", std::string(3000, 'x')}), HasSubstr("the limit is"));
  EXPECT_THAT(refusal({"--rw", "/dev/null"}), HasSubstr("not a directory"));
  EXPECT_THAT(refusal({"--kernel", "/bin/sh"}), HasSubstr("not an x86 kernel image"));
  EXPECT_THAT(refusal({"--nodes", "9"}), HasSubstr("from 1 to 8"));
  EXPECT_THAT(refusal({"--nodes", "2", "--smp", "3"}), HasSubstr("multiple of --nodes"));
  EXPECT_THAT(refusal({"--nodes", "4", "--memory", "128M"}), HasSubstr("at least 256M"));
  EXPECT_THAT(refusal({"--user", "4294967295"}), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal({"--inject", "late-nmi,x"}), HasSubstr("'x'; the faults are: late-nmi, "));
  EXPECT_THAT(refusal({"--inject", "stop-race", "--cpu", "skylake"}), HasSubstr("try --cpu zen4"));
  EXPECT_THAT(refusal({"--replay", "/absent"}), HasSubstr("'/absent': No such file"));
  EXPECT_THAT(refusal({"--cpu-id", "1a"}), HasSubstr("not FAMILY:MODEL"));
  EXPECT_THAT(refusal({"--cpu-id", "1a:50:x"}), HasSubstr("not FAMILY:MODEL"));
  EXPECT_THAT(refusal({"--cpu-id", "0x1A:50:7ff"}), HasSubstr("bits 5 and 10"));
  EXPECT_THAT(refusal({"--replay", "/"}), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal({"--boot", "vhe"}), HasSubstr("does not apply to zen4"));
  EXPECT_THAT(refusal(kArm + Words{"--boot", "el3"}), HasSubstr("not el1, vhe or nvhe"));
  EXPECT_THAT(refusal(kArm + Words{"--branch-records", "12"}), HasSubstr("'12' is not"));
  EXPECT_THAT(refusal(kArm + Words{"--branch-records", "8,8"}), HasSubstr("--smp is 1"));
  EXPECT_THAT(refusal(kArm + Words{"--rw", "/usr"}), HasSubstr("would hide"));
  EXPECT_THAT(refusal(kArm + Words{"--perf", "/bin/sh"}), HasSubstr("not an arm64 program"));
  EXPECT_THAT(refusal({"--perf", "/absent"}), HasSubstr("No such file"));
}

}  // namespace
}  // namespace softpmu::testing
