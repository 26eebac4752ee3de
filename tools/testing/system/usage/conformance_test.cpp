// SPDX-License-Identifier: GPL-2.0-only
// The conformance table: a real run, and how it judges logs that were made for the purpose.
#include <gmock/gmock.h>

#include "system/support/preset_names.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr const char* kConformance = BUILD_DIR "/tests/x86_64/conformance";

class Conformance : public SystemTest {
 protected:
  static Result on_zen4(const Words& arguments) {
    return run(Words{kConformance, "--cpu", "zen4", "--kernel", "ours,stock", "--logs", "logs"} +
               arguments);
  }

  static void write_logs(const std::string& guest, const std::string& list,
                         const std::string& log) {
    const std::string directory = "logs/" + guest;
    std::filesystem::create_directories(directory);
    write_file(directory + "/list", list);
    write_file(directory + "/log", log);
  }

  /// Each log is that of one test with two subtests.
  static Result judge(const std::string& ours, const std::string& stock) {
    const std::string list = "  7: Fruit\n  7.1: Apple\n  7.2: Pear\n";
    write_logs("zen4-ours", list, ours);
    write_logs("zen4-stock", list, stock);
    return on_zen4({"--resume"});
  }

  static std::string table() { return read_file("logs/conformance.rst"); }
};

using SlowConformance = SystemTest;
class SlowConformanceOf : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_F(Conformance, OursAndStockPassThreeOfPerfsTests) {
  const Result result = on_zen4({"--jobs", "1", "Sample parsing", "AMD IBS via core pmu"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(table(), ContainsRegex("zen4 +ours +3 +0 +0 +0\nzen4 +stock +3 +0 +0 +0\n"));
}

TEST_F(Conformance, ObjectsToWhatOnlyStockPasses) {
  const Result result = judge("  7.1: Apple : Ok\n  7.2: Pear : Skip (not ripe)\n",
                              "  7.1: Apple : Ok\n  7.2: Pear : Ok\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("zen4-ours: 'Fruit: Pear' skipped, but passed on stock"));
  EXPECT_THAT(table(), HasSubstr("not ripe.\n\n- *Fruit: Pear*: skipped on zen4 (ours)\n"));
}

TEST_F(Conformance, ATestWithNoVerdictHasFailedAndNeedsAReason) {
  const Result result = judge("  7.1: Apple : Ok\n", "  7.1: Apple : Ok\n  7.2: Pear : FAILED!\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("zen4-ours: 'Fruit: Pear' failed for no known reason"));
  EXPECT_THAT(table(), HasSubstr("- *Fruit: Pear*: failed everywhere\n"));
}

TEST_F(Conformance, QuotesTheEndOfAnUnexplainedFailure) {
  const std::string log = "  7.1: Apple : Ok\nbegins" + std::string(10'000, '.') +
                          "\nit is rotten\n  7.2: Pear : FAILED!\n";
  const Result result = judge(log, log);
  EXPECT_THAT(result.err, HasSubstr("it is rotten"));
  EXPECT_THAT(result.err, ::testing::Not(HasSubstr("begins")));
}

TEST_F(Conformance, ObjectsToAWarningEvenIfEveryTestPassed) {
  const std::string passed = "  7.1: Apple : Ok\n  7.2: Pear : Ok\n";
  const Result result = judge(passed + "softpmu: the guest's kernel warned\n", passed);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("zen4-ours: 'The guest itself' failed for no known reason"));
}

TEST_F(Conformance, OnePresetsReasonDoesNotExcuseAnother) {
  const auto status_on = [](const std::string& preset) {
    write_logs(preset + "-ours", "  1: Check branch stack sampling\n",
               "system doesn't support filter types\n  1: Check branch stack sampling : Skip\n");
    return run({kConformance, "--cpu", preset, "--kernel", "ours", "--logs", "logs", "--resume",
                "Check branch stack sampling"})
        .status;
  };
  EXPECT_EQ(status_on("zen3"), 0);
  EXPECT_EQ(status_on("zen4"), 1);
}

TEST_F(Conformance, LeavesATestOutOnlyForTheKernelThatIsNamed) {
  for (const char* guest : {"zen4-ours", "zen4-mainline"}) {
    write_logs(guest, "  1: Lookup mmap thread\n", "  1: Lookup mmap thread : Ok\n");
  }
  output_of(
      {kConformance, "--cpu", "zen4", "--kernel", "ours,mainline", "--logs", "logs", "--resume"});
  EXPECT_THAT(table(), ContainsRegex("zen4 +mainline +0 +0 +0 +1\nzen4 +ours +1 +0 +0 +0\n"));
}

TEST_F(Conformance, NothingExcusesObjectCodeReading) {
  for (const std::string verdict : {"FAILED!", "Skip (no objdump)"}) {
    write_logs("zen4-ours", "  1: Object code reading\n",
               "Reading object code for memory address: 0\nthread__find_map failed\n"
               "  1: Object code reading : " +
                   verdict + "\n");
    const Result result =
        run({kConformance, "--cpu", "zen4", "--kernel", "ours", "--logs", "logs", "--resume"});
    EXPECT_EQ(result.status, 1) << verdict;
    EXPECT_THAT(result.err, HasSubstr("'Object code reading' failed for no known reason"));
    EXPECT_THAT(table(), ContainsRegex("zen4 +ours +0 +0 +1 +0\n"));
  }
}

TEST_F(Conformance, GivesPerfsRacyTestMoreTries) {
  const std::string test = "  1: Number of exit events of a simple workload";
  write_logs("zen4-ours", test + "\n", test + " : FAILED!\n");
  output_of({kConformance, "--cpu", "zen4", "--kernel", "ours", "--logs", "logs", "--resume"});
  EXPECT_THAT(table(), ContainsRegex("zen4 +ours +1 +0 +0 +0\n"));
}

TEST_F(Conformance, SparesStockOnlyWhatOursPassedWhole) {
  const std::string list = "  7: Fruit\n  7.1: Apple\n  7.2: Pear\n  8: Nut\n";
  write_logs("zen4-ours", list, "  7.1: Apple : Ok\n  7.2: Pear : Skip (hard)\n  8: Nut : Ok\n");
  write_logs("zen4-stock", list, "  7.1: Apple : Ok\n  7.2: Pear : Ok\n");
  const Result result =
      run({kConformance, "--cpu", "zen4", "--spare-stock", "--logs", "logs", "--resume"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("zen4-ours: 'Fruit: Pear' skipped, but passed on stock"));
  EXPECT_THAT(table(), ContainsRegex("zen4 +stock +2 +0 +0 +0\n"));
}

TEST_F(Conformance, HoldsPatchedMainlineOnlyToWhatMainlinePasses) {
  const std::string list = "  7: Apple\n  8: Nut\n";
  const Words command{kConformance, "--cpu", "zen4",    "--mainline-patches",
                      "--logs",     "logs",  "--resume"};
  write_logs("zen4-mainline-ours", list, "  7: Apple : Ok\n  8: Nut : FAILED!\n");
  write_logs("zen4-mainline-stock", list, "  8: Nut : FAILED!\n");
  EXPECT_EQ(run(command).status, 0);
  write_logs("zen4-mainline-stock", list, "  8: Nut : Ok\n");
  const Result result = run(command);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("'Nut' failed, but passed on mainline-stock"));
}

TEST_P(SlowConformanceOf, OursPassesAllThatStockPasses) {
  const Result result = run({kConformance, "--cpu", GetParam(), "--spare-stock", "--logs", "logs"});
  EXPECT_EQ(result.status, 0) << result;
}

INSTANTIATE_TEST_SUITE_P(Slow, SlowConformanceOf, ::testing::ValuesIn(preset_names()),
                         name_from_parameter);

// With no vmlinux, as in the table, the test samples user code alone.
TEST_F(SlowConformance, ObjectCodeReadingPassesWithAVmlinux) {
  std::filesystem::copy_file(BUILD_DIR "/lib/softpmu/x86_64/ours/vmlinux", "vmlinux");
  const Result result = run({kSoftpmu, "run", "--cpu", "zen4", "--timeout", "1800", "--", "perf",
                             "test", "Object code reading"});
  EXPECT_THAT(result.err, ContainsRegex("Object code reading +: Ok\n")) << result;
}

}  // namespace
}  // namespace softpmu::testing
