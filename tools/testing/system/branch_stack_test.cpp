// SPDX-License-Identifier: GPL-2.0-only
// perf record -b on arm64, against the disassembly and the tools that consume it.
#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "system/softpmu.h"

namespace softpmu::testing {
namespace {

const Words kArm{"--cpu", "neoverse-v3"};

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

struct Instruction {
  std::string function;
  std::string mnemonic;
  /// A direct branch's.
  uint64_t target = 0;
  std::string target_name;

  [[nodiscard]] bool always_branches() const {
    return mnemonic == "b" || mnemonic == "bl" || mnemonic == "br" || mnemonic == "blr" ||
           mnemonic == "ret";
  }
  [[nodiscard]] bool may_branch() const {
    return always_branches() || mnemonic.starts_with("b.") || mnemonic.starts_with("cb") ||
           mnemonic.starts_with("tbz") || mnemonic.starts_with("tbnz");
  }
};

std::map<uint64_t, Instruction> disassemble(const std::string& program) {
  std::map<uint64_t, Instruction> code;
  std::string function;
  for (const std::string& line :
       lines_of(output_of({"aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", program}))) {
    const Words words = words_of(line);
    if (line.ends_with(">:")) {
      function = words.at(1);
    } else if (line.starts_with(' ') && words.size() > 1) {
      Instruction& instruction = code[std::stoull(words[0], nullptr, 16)];
      instruction.function = function;
      instruction.mnemonic = words[1];
      const auto name = std::ranges::find_if(words, [](auto& word) { return word[0] == '<'; });
      if (name != words.end() && instruction.may_branch()) {
        instruction.target = std::stoull(name[-1], nullptr, 16);
        instruction.target_name = *name;
      }
    }
  }
  return code;
}

struct Entry {
  uint64_t from = 0;
  uint64_t to = 0;
  bool mispredicted = false;
};

std::vector<std::vector<Entry>> recorded_stacks() {
  std::vector<std::vector<Entry>> stacks;
  for (const std::string& line : lines_of(perf({"script", "-Fbrstack"}))) {
    stacks.emplace_back();
    for (const std::string& word : words_of(line)) {
      stacks.back().push_back({.from = std::stoull(word, nullptr, 16),
                               .to = std::stoull(word.substr(word.find('/') + 1), nullptr, 16),
                               .mispredicted = word.find("/M/") != std::string::npos});
    }
  }
  return stacks;
}

class BranchStacks : public SystemTest, public ::testing::WithParamInterface<Words> {};

TEST_P(BranchStacks, FollowTheProgramsControlFlow) {
  output_of(in_guest(kArm + GetParam(), {"perf", "record", "-b", "-e", "cycles:u", "-c", "5003",
                                         kArmWorkload, "walk", "500000"}));
  const std::map<uint64_t, Instruction> code = disassemble(kArmWorkload);
  std::map<std::string, double> taken;
  std::map<std::string, double> mispredicted;
  for (const std::vector<Entry>& stack : recorded_stacks()) {
    for (size_t age = 0; age < stack.size(); ++age) {
      const Entry& entry = stack[age];
      const Instruction& source = code.at(entry.from);
      ASSERT_TRUE(source.may_branch()) << std::hex << entry.from;
      ASSERT_TRUE(source.target == 0 || source.target == entry.to) << std::hex << entry.from;
      if (age > 0) {
        ASSERT_LE(entry.to, stack[age - 1].from);
        for (uint64_t pc = entry.to; pc < stack[age - 1].from; pc += 4) {
          ASSERT_FALSE(code.at(pc).always_branches()) << std::hex << pc;
        }
      }
      if (source.function == "<branch_walk>:") {
        const std::string name = source.mnemonic == "bl"
                                     ? source.target_name
                                     : source.mnemonic + (entry.to < entry.from ? " back" : "");
        ++taken[name];
        mispredicted[name] += entry.mispredicted ? 1 : 0;
      }
    }
  }

  const double rare_share = taken["<called_one_in_five>"] / taken["<called_always>"];
  const double random_misses = mispredicted["tbz"] / taken["tbz"];
  const double loop_misses = mispredicted["b.ne back"] / taken["b.ne back"];
  std::cout << "one in five " << rare_share << ", random " << random_misses << ", loop "
            << loop_misses << "\n";
  EXPECT_GT(taken["<called_always>"], 1000);
  EXPECT_NEAR(rare_share, 0.2, 0.03);
  EXPECT_GE(random_misses, 0.3);
  EXPECT_LT(loop_misses, 0.02);
}

class PerfsBranchTest : public SystemTest, public ::testing::WithParamInterface<Words> {};

TEST_P(PerfsBranchTest, Passes) {
  const Result result = run(in_guest(kArm + GetParam() + Words{"--timeout", "1400"},
                                     {"perf", "test", "-vv", "Check branch stack sampling"}));
  EXPECT_THAT(result.err, ::testing::ContainsRegex("Check branch stack sampling *: Ok"));
  EXPECT_THAT(result.err, ::testing::Not(::testing::HasSubstr("Skipped")));
}

std::string last_word(const ::testing::TestParamInfo<Words>& info) { return info.param.back(); }

const Words kMainline{"--kernel", "mainline"};

INSTANTIATE_TEST_SUITE_P(Ours, BranchStacks,
                         ::testing::Values(Words{"--boot", "el1"}, Words{"--boot", "vhe"},
                                           Words{"--boot", "nvhe"}, Words{"--branch-records", "8"}),
                         last_word);
INSTANTIATE_TEST_SUITE_P(SlowMainline, BranchStacks,
                         ::testing::Values(kMainline, kMainline + Words{"--boot", "vhe"},
                                           kMainline + Words{"--boot", "nvhe"}),
                         last_word);
// The test formats every entry inside the guest, so its time follows the depth.
INSTANTIATE_TEST_SUITE_P(Ours, PerfsBranchTest, ::testing::Values(Words{"--branch-records", "8"}),
                         last_word);
INSTANTIATE_TEST_SUITE_P(Slow, PerfsBranchTest,
                         ::testing::Values(Words{"--kernel", "ours"},
                                           Words{"--branch-records", "8"} + kMainline),
                         last_word);

class BrbeCosts : public SystemTest {
 protected:
  static nlohmann::json statistics_of(const Words& options, const Words& command) {
    output_of(in_guest(kArm + options + Words{"--stats", "stats.json"}, command));
    return nlohmann::json::parse(read_file("stats.json"));
  }
};

TEST_F(BrbeCosts, TheBufferIsReadOnceForEventsThatOverflowTogether) {
  const auto accesses = [](const std::string& events, double samples_per_interrupt) {
    const nlohmann::json stats = statistics_of(
        {}, {"perf", "record", "-b", "-e", events, "-c", "20011", kArmWorkload, "walk", "1000000"});
    const auto interrupts = stats.at("interrupts").get<double>();
    EXPECT_NEAR(stats.at("samples").get<double>() / interrupts, samples_per_interrupt, 0.1);
    return stats.at("register_accesses").get<double>() / interrupts;
  };
  const double one = accesses("cycles:u", 1);
  EXPECT_GT(one, 3 * 64);
  EXPECT_LT(accesses("{cycles:u,cycles:u}", 2), one + 20);
}

TEST_F(BrbeCosts, WithoutBrbeTheKernelCountsAndTouchesNoneOfIt) {
  for (const std::string boot : {"vhe", "nvhe"}) {
    const nlohmann::json stats =
        statistics_of({"--branch-records", "0", "--boot", boot},
                      {"perf", "stat", "-x,", "-o", "count", "-e", "instructions:u", kArmWorkload,
                       "count", "5000000"});
    EXPECT_NEAR(count_in("count"), 1e7, 1e5);
    EXPECT_EQ(stats.at("branch_register_accesses"), 0);
  }
}

TEST_F(BrbeCosts, SystemWideRecordingSurvivesTaskSwitches) {
  const nlohmann::json stats = statistics_of(
      {"--smp", "2"},
      {"perf", "record", "-b", "-e", "cycles", "-c", "100003", "-a", "sh", "-c", "ls | wc"});
  EXPECT_GT(stats.at("branch_register_accesses"), 1000);
  EXPECT_THAT(perf({"script", "-Fcomm"}), ::testing::HasSubstr("wc"));
}

class ProfileConsumers : public SystemTest {
 protected:
  static constexpr const char* kProgram = BUILD_DIR "/tests/arm64/hot_edges";

  void SetUp() override {
    SystemTest::SetUp();
    output_of(in_guest(kArm, {"perf", "record", "-b", "-e", "cycles:u", "-c", "10007", kProgram}));
    const std::string path = BUILD_DIR "/lib/softpmu/x86_64/perf/bin:";
    setenv("PATH", (path + getenv("PATH")).c_str(), 1);
  }

  static void expect_true_calls(std::map<std::string, double> calls) {
    const double often = calls["often"];
    const double seldom = calls["seldom"];
    EXPECT_GT(often, 1000);
    EXPECT_NEAR(seldom / (often + seldom), 0.2, 0.03);
    for (const auto& [callee, count] : calls) {
      EXPECT_TRUE(callee == "often" || callee == "seldom" || count < seldom / 10) << callee;
    }
  }
};

TEST_F(ProfileConsumers, LlvmProfgenFindsTheHotCalls) {
  output_of({"llvm-profgen-19", std::string("--binary=") + kProgram, "--perfdata=perf.data",
             "--format=text", "--output=profile"});
  std::map<std::string, double> calls;
  // A function's body is indented, and each line of it may end with "CALLEE:COUNT".
  for (const std::string& line : lines_of(read_file("profile"))) {
    const Words words = words_of(line);
    if (line.starts_with(' ') && words.size() > 2) {
      const size_t colon = words[2].rfind(':');
      calls[words[2].substr(0, colon)] += std::stod(words[2].substr(colon + 1));
    }
  }
  expect_true_calls(calls);
}

TEST_F(ProfileConsumers, Perf2boltFindsTheHotCalls) {
  output_of({"/usr/lib/llvm-19/bin/perf2bolt", "-p", "perf.data", "-o", "profile", kProgram});
  std::map<std::string, double> calls;
  // Each line is a source and a target, in three words each, then mispredictions and a count.
  for (const std::string& line : lines_of(read_file("profile"))) {
    const Words words = words_of(line);
    if (words.at(3) == "1" && words.at(5) == "0") {
      calls[words[4].substr(0, words[4].find('/'))] += std::stod(words.at(7));
    }
  }
  expect_true_calls(calls);
}

}  // namespace
}  // namespace softpmu::testing
