// SPDX-License-Identifier: GPL-2.0-only
// perf mem and perf c2c on Arm. perf knows neoverse-n2 without any patch of ours.
#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const auto kBothCores = ::testing::Values("neoverse-n2", "neoverse-v3");

/// One line for each load or store.
Words memory_samples(const std::string& file = "perf.data") {
  return lines_of(perf({"script", "-i", file, "--itrace=M", "-Fdata_src,weight,ip,sym"}));
}

double samples_with(const Words& lines, const std::string& symbol, const std::string& text = "") {
  return static_cast<double>(std::ranges::count_if(lines, [&](const std::string& line) {
    return line.ends_with(symbol) && line.find(text) != std::string::npos;
  }));
}

class SpeOn : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(SpeOn, EachChaseThatTheFilterAdmitsIsAtItsLevel) {
  output_of(in_guest({"--cpu", GetParam()}, {"sh", "-ec", R"(
    perf mem record -o L1 --ldlat 1 "$0" chase 2048 300000 16
    perf mem record -o L2 --ldlat 1 "$0" chase 2048 300000 512
    perf mem record -o filtered --ldlat 3000 "$0" chase 2048 300000 16 512
    perf mem record -o L3 "$0" chase 2048 300000 16384
    perf mem record -o RAM "$0" chase 2048 300000 65536)",
                                             kArmWorkload}));
  for (const std::string level : {"L1", "L2", "L3", "RAM"}) {
    const Words samples = memory_samples(level);
    const double loads = samples_with(samples, " chase");
    const double at_level = samples_with(samples, " chase", "|LVL " + level + " hit|");
    std::cout << level << ": " << at_level << " of " << loads << " loads\n";
    EXPECT_GT(loads, 200);
    EXPECT_GE(at_level, 0.9 * loads);
  }
  EXPECT_LT(samples_with(memory_samples("filtered"), " chase"), 30) << "even with their waits";
  EXPECT_THAT(perf({"mem", "report", "--stdio", "--sort=mem,symbol", "-i", "RAM"}),
              ContainsRegex("RAM hit +\\[\\.\\] chase "));
}

TEST_P(SpeOn, TopDownAddsUpAndAChaseIsBackEndBound) {
  const Result result =
      run(in_guest({"--cpu", GetParam()},
                   {"perf", "stat", "-x;", "-o", "counts", "-M", "TopdownL1", "--metric-no-group",
                    kArmWorkload, "chase", "2048", "3000000", "8192"}));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "");
  std::map<std::string, double> shares;
  for (const std::string& line : lines_of(read_file("counts"))) {
    // The line of a metric ends with its value, and then its unit and name.
    if (std::smatch match;
        std::regex_search(line, match, std::regex(R"(;([-\d.]+);[^;]* (\w+)$)"))) {
      shares[match[2]] = std::stod(match[1]);
    }
  }
  ASSERT_EQ(shares.size(), 4U) << read_file("counts");
  EXPECT_GT(shares["backend_bound"], 80);
  EXPECT_NEAR(shares["retiring"] + shares["bad_speculation"] + shares["frontend_bound"] +
                  shares["backend_bound"],
              100, 1);
}

INSTANTIATE_TEST_SUITE_P(Each, SpeOn, kBothCores, name_from_parameter);

using SpeFalseSharing = SpeOn;

TEST_P(SpeFalseSharing, RanksFirstAndVanishesWithPadding) {
  const Words lines =
      lines_of(output_of(in_guest({"--cpu", GetParam(), "--smp", "2"}, {"sh", "-ec", R"(
    perf c2c record -- "$0" share 8 400
    perf c2c record -- -o padded "$0" share 128 400)",
                                                                        kArmWorkload})));
  const std::string report = perf({"c2c", "report", "--stdio", "--full-symbols"});
  EXPECT_THAT(report, ContainsRegex("\n +0 +" + lines.at(0) + " "));
  EXPECT_THAT(report, ContainsRegex("% +0x0 [^\n]*first_writer"));
  EXPECT_THAT(report, ContainsRegex("% +0x8 [^\n]*second_writer"));
  EXPECT_GT(samples_with(memory_samples(), "_writer", "Peer"), 10);
  EXPECT_EQ(samples_with(memory_samples("padded"), "_writer", "Peer"), 0);
}

INSTANTIATE_TEST_SUITE_P(On, SpeFalseSharing, kBothCores, name_from_parameter);

/// Compares the records that perf can read with those that the model wrote.
class SpeLosses : public SystemTest {
 protected:
  static void record(const Words& options, const std::string& script) {
    output_of(in_guest({"--cpu", "neoverse-n2", "--smp", "2", "--stats", "stats.json"},
                       Words{"perf", "record", "-e", "arm_spe/ts_enable=1/"} + options +
                           Words{"sh", "-c", script, kArmWorkload}));
  }

  static size_t written() {
    return nlohmann::json::parse(read_file("stats.json")).at("spe_records");
  }

  static Result each_record() {
    return run({kSoftpmu, "perf", "script", "--itrace=i1i", "-Fip,sym"});
  }
};

TEST_F(SpeLosses, TasksThatExitOrAreKilledLoseNothing) {
  record({}, R"(for turn in 1 2 3 4 5 6; do
    "$0" count 100000000000 & "$0" count 100000; kill -KILL $!; done; wait)");
  const Result result = each_record();
  EXPECT_EQ(result.err, "");
  EXPECT_GT(written(), 1000U);
  EXPECT_EQ(lines_of(result.out).size(), written());
}

TEST_F(SpeLosses, AFullBufferIsReported) {
  record({"-m", "16,16"}, R"(kill -STOP $PPID; "$0" count 5000000; kill -CONT $PPID)");
  const Result result = each_record();
  EXPECT_THAT(result.err, HasSubstr("AUX data lost"));
  EXPECT_GT(written(), 900U);
  EXPECT_EQ(lines_of(result.out).size(), written());
}

TEST_F(SpeLosses, ASnapshotHasAllThatFitsAndOtherwiseTheNewest) {
  const std::string script = R"("$0" count 2000000; exec "$0" walk 20000)";
  record({"--snapshot=e"}, script);
  EXPECT_EQ(lines_of(each_record().out).size(), written());

  record({"--snapshot=e", "-m", "16,16"}, "taskset -cp 0 $$; " + script);
  const Result result = each_record();
  const Words records = lines_of(result.out);
  EXPECT_EQ(result.err, "");
  EXPECT_LT(records.size(), written());
  EXPECT_GT(samples_with(records, " branch_walk"), 200);
}

class SpeTestsOfPerf : public SpeOn {};

TEST_P(SpeTestsOfPerf, Pass) {
  const Result result =
      run(in_guest({"--cpu", GetParam(), "--smp", "2"}, {"perf", "test", "-S", "-v", "Arm SPE"}));
  EXPECT_THAT(result.err, ContainsRegex("synthesized samples *: Ok")) << result;
  EXPECT_THAT(result.err, ContainsRegex("there are forks *: Ok"));
  EXPECT_THAT(result.err, Not(HasSubstr("SKIPPED")));
}

INSTANTIATE_TEST_SUITE_P(Slow, SpeTestsOfPerf, kBothCores, name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
