// SPDX-License-Identifier: GPL-2.0-only
// Other people's tools for counters, as Debian ships them.
#include <gmock/gmock.h>

#include <map>

#include "system/support/numbers.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

class OnPreset : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static Words cpu() { return {"--cpu", GetParam()}; }
};

using Bpftrace = OnPreset;

TEST_P(Bpftrace, HardwareProbesFireOnceForEachPeriod) {
  const std::string probes = R"(
    hardware:instructions:1000000 /comm == "workload"/ { @instructions = count(); }
    hardware:branch-instructions:1000000 /comm == "workload"/ { @branches = count(); })";
  const std::string out = output_of(in_guest(
      cpu(), {"bpftrace", "-e", probes, "-c", kWorkload + std::string(" count 100000000")}));
  // The kernel's work for the program adds to these, and on a busy host there is more of it.
  using ::testing::AllOf, ::testing::Ge, ::testing::Le;
  EXPECT_THAT(first_number(out, R"(@instructions: (\d+))"), AllOf(Ge(199), Le(300)));
  EXPECT_THAT(first_number(out, R"(@branches: (\d+))"), AllOf(Ge(99), Le(125)));
}

INSTANTIATE_TEST_SUITE_P(On, Bpftrace, ::testing::Values("zen4"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Bpftrace, ::testing::Values("sapphire-rapids"), name_from_parameter);

using Papi = OnPreset;

TEST_P(Papi, CountsTheBranchesOfItsOwnLoop) {
  // PAPI 7.0 knows these processors' own events, but has no names of its own for them.
  const std::map<std::string, std::string> native{
      {"zen4", "RETIRED_BRANCH_INSTRUCTIONS"},
      {"sapphire-rapids", "BR_INST_RETIRED:ALL_BRANCHES"},
      {"neoverse-n2", "BR_RETIRED"}};
  const std::string event = native.contains(GetParam()) ? native.at(GetParam()) : "PAPI_BR_INS";
  if (GetParam().starts_with("neoverse")) {
    output_of({kSoftpmu, "root", "add", "papi-tools"});
  }
  const std::string out =
      output_of(in_guest(cpu() + Words{"--user", "1000"}, {"papi_command_line", event}));
  constexpr double kTurns = 20e6;
  EXPECT_NEAR(first_number(out, event + R"( :\s+(\d+))"), kTurns, kTurns / 100);
}

INSTANTIATE_TEST_SUITE_P(On, Papi, ::testing::Values("zen3", "skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Papi,
                         ::testing::Values("zen2", "zen4", "haswell", "skylake-server",
                                           "icelake-server", "sapphire-rapids", "neoverse-n2"),
                         name_from_parameter);

using PapiNames = OnPreset;

TEST_P(PapiNames, ForCachesBranchesTlbsAndArithmeticAreCounted) {
  const Result result = run(in_guest(cpu(), {"sh", "-ec", R"(
    for name in $(papi_avail -a | grep -oE '^PAPI_(L[123]_|BR_|TLB_|[SDF]P_)\w+'); do
      # The model has no write-backs, and no count of all vector instructions.
      case $0:$name in haswell:PAPI_L1_STM | zen2:PAPI_FP_INS) continue ;; esac
      papi_command_line $name
    done)",
                                             GetParam()}));
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "") << "it would name an event that is not counted";
  EXPECT_GT(first_number(result.out, R"(PAPI_BR_INS :\s+(\d+))"), 0);
}

INSTANTIATE_TEST_SUITE_P(Slow, PapiNames,
                         ::testing::Values("zen2", "zen3", "haswell", "skylake", "icelake-server"),
                         name_from_parameter);

using PapiArithmetic = OnPreset;

TEST_P(PapiArithmetic, CountsTwoOperationsInEachTurn) {
  const std::string event = GetParam().starts_with("zen") ? "PAPI_FP_OPS" : "PAPI_DP_OPS";
  const std::string out = output_of(in_guest(cpu(), {"papi_command_line", event}));
  EXPECT_NEAR(first_number(out, event + R"( :\s+(\d+))"), 40e6, 0.4e6);
}

INSTANTIATE_TEST_SUITE_P(On, PapiArithmetic, ::testing::Values("skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, PapiArithmetic, ::testing::Values("zen3", "icelake-server"),
                         name_from_parameter);

using Likwid = OnPreset;

// It programs the counters itself, through /dev/cpu/N/msr.
TEST_P(Likwid, CountsALoopOfTwoInstructions) {
  const Result result = run(in_guest(
      cpu(), {"likwid-perfctr", "-C", "0", "-g", "BRANCH", "-O", kWorkload, "count", "20000000"}));
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "");
  const auto count = [&result](const std::string& event) {
    return first_number(result.out, "\n(?:" + event + R"(),\w+,(\d+))");
  };
  EXPECT_NEAR(count("INSTR_RETIRED_ANY|RETIRED_INSTRUCTIONS"), 40e6, 0.4e6);
  EXPECT_NEAR(count("BR_INST_RETIRED_ALL_BRANCHES|RETIRED_BRANCH_INSTR"), 20e6, 0.2e6);
  EXPECT_GT(count("CPU_CLK_UNHALTED_REF|MAX_CPU_CLOCK"), 10e6);
}

INSTANTIATE_TEST_SUITE_P(On, Likwid, ::testing::Values("zen3", "skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Likwid,
                         ::testing::Values("zen2", "haswell", "skylake-server", "icelake-server"),
                         name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
