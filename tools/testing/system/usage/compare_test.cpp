// SPDX-License-Identifier: GPL-2.0-only
// softpmu compare, as a CI job uses it.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "system/support/busy_host.h"
#include "system/support/compile.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;

/// Its arguments are how many thousands of multiplications, how many system calls, and how many of
/// its loads go to new lines. The last changes no instruction.
constexpr const char* kProgram = R"(
#include <stdlib.h>
#include <unistd.h>

enum { kLines = 65536 };
volatile char lines[kLines][64];

__attribute__((noinline)) long multiply(long product, long turns) {
  while (turns-- > 0)
    product = product * product * product * product * product + 1;
  return product;
}

__attribute__((noinline)) void wander(long misses) {
  for (long step = 0, line = 0; step < kLines; step++) {
    line = (line * 1664525 + 1013904223 + lines[line & -(step < misses)][0]) % kLines;
  }
}

int main(int argc, char **argv) {
  for (long calls = atol(argv[2]); calls > 0; calls--)
    getppid();
  for (int page = 0; page < kLines; page += 64)
    lines[page][0] = 0;
  wander(atol(argv[3]));
  return multiply(argc, 1000 * atol(argv[1])) == 1;
})";
constexpr const char* kOld = "./program 6000 0 0";

class Compare : public SystemTest {
 protected:
  void SetUp() override {
    SystemTest::SetUp();
    compile(kProgram, "program");
  }

  static Result compare(const Words& arguments) {
    return run(Words{kSoftpmu, "compare", "--timeout", "600"} + arguments);
  }

  /// Returns the JSON.
  static nlohmann::json expect_to_catch(const std::string& command, const Words& options = {}) {
    const Result result =
        compare(options + Words{"--fail-above", "1%", "--json", "out.json", kOld, command});
    std::cout << result.out;
    EXPECT_EQ(result.status, 1) << result;
    auto document = nlohmann::json::parse(read_file("out.json"));
    EXPECT_NEAR(growth(document, "cycles", "all"), 2, 0.5);
    return document;
  }

  static double growth(const nlohmann::json& document, const char* count, const char* mode) {
    return document.at("changes").at(count).at(mode).at("percent");
  }
};

TEST_F(Compare, CatchesTwoPercentInUserCodeAndKeepsNoWrite) {
  // mkdir fails unless each run starts from the directory as the host has it.
  const auto document =
      expect_to_catch("./program 6140 0 0 # <b>|",
                      {"--runs", "3", "--prepare", "mkdir made", "--markdown", "out.md"});
  EXPECT_EQ(document.at("functions").at(0).at("name"), "[.] multiply");
  EXPECT_FALSE(std::filesystem::exists("made"));
  EXPECT_THAT(read_file("out.md"), HasSubstr("0 0 &#35; &#60;b&#62;&#124;</code>"));

  const Result other = compare({"--cpu", "zen5", "out.json", kOld});
  EXPECT_EQ(other.status, 125);
  EXPECT_THAT(other.err, HasSubstr(R"(its preset, "zen4", differs)"));
}

TEST_F(Compare, ACommandThatFailsOrCrashesGivesStatusTwo) {
  const Result crashed = compare({"--jobs", "1", "echo it said this >&2; exec ./program", "true"});
  EXPECT_EQ(crashed.status, 2);
  EXPECT_THAT(crashed.err, HasSubstr("it said this\n"));
  EXPECT_THAT(crashed.err, HasSubstr("exec ./program' failed with status 139\n"));
  EXPECT_EQ(crashed.out, "");
}

TEST_F(Compare, RefusesBadOptionsBeforeAnyGuestBoots) {
  for (const auto& [arguments, reason] : std::vector<std::pair<Words, std::string>>{
           {{}, "usage: softpmu compare"},
           {{"gzip", "file", "xz"}, "each command in quotes"},
           {{"true", " "}, "a command is empty"},
           {{"--fail-above", "1", "a", "b"}, "is not a percentage"},
           {{"--fail-above", "1%", "a"}, "needs both OLD and NEW"},
           {{"--metric", "time", "a", "b"}, "is not one of instructions"},
           {{"--runs", "2", "a", "b"}, "from 3 to 1000"},
           {{"--clock", "host", "a", "b"}, "always uses --clock model"},
           {{"--json", "nowhere/out.json", "a", "b"}, "--json: cannot write"},
           {{"--markdown", "./old.json", "old.json", "b"}, "would overwrite"},
           {{"missing.json", "b"}, "missing.json"},
           {{"a", "new.json"}, "only for OLD"}}) {
    const Result result = compare(arguments);
    EXPECT_EQ(result.status, 125) << reason;
    EXPECT_THAT(lines_of(result.err).at(0), HasSubstr(reason));
  }
}

using SlowCompare = Compare;

TEST_F(SlowCompare, CatchesTwoPercentThatIsOnlyInSystemCalls) {
  const auto document = expect_to_catch("./program 6000 8500 0");
  EXPECT_NEAR(growth(document, "cycles", "user"), 0, 0.7);
  EXPECT_THAT(document.at("functions").dump(), HasSubstr("[k] "));
}

TEST_F(SlowCompare, CatchesTwoPercentThatOnlyAddsCacheMisses) {
  const auto document = expect_to_catch("./program 6000 0 27000");
  EXPECT_NEAR(growth(document, "instructions", "user"), 0, 0.01);
  EXPECT_EQ(document.at("functions").at(0).at("name"), "[.] wander");
}

TEST_F(SlowCompare, PassesAnUnchangedProgramTwentyTimesOnABusyHost) {
  const BusyHost busy;
  const std::string command = "gzip -9 <input";
  write_file("input", read_file("/usr/bin/gzip"));
  ASSERT_EQ(compare({"--json", "last.json", command}).status, 0);
  for (int round = 1; round <= 20; ++round) {
    const Result result = compare({"--fail-above", "1%", "--seed", std::to_string(100 * round),
                                   "--json", "last.json", "last.json", command});
    EXPECT_EQ(result.status, 0) << result;
    std::cout << lines_of(result.out).back() << '\n';
  }
}

TEST_F(SlowCompare, MeasuresAnOrdinaryUserOnIntelAndArm) {
  for (const char* cpu : {"sapphire-rapids", "neoverse-n2"}) {
    const Result result =
        compare({"--cpu", cpu, "--user", "1000", "--runs", "3", "--metric", "instructions:k",
                 "--fail-above", "50%", "head -c 1M /dev/zero", "head -c 50M /dev/zero"});
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.out, HasSubstr("[k] "));
  }
}

}  // namespace
}  // namespace softpmu::testing
