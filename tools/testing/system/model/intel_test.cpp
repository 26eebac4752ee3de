// SPDX-License-Identifier: GPL-2.0-only
// perf on the Intel presets.
#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const Words kSkylake{"--cpu", "skylake"};

using Intel = SystemTest;

TEST_F(Intel, TheStockKernelKnowsEachPreset) {
  const std::string skylake = "PEBS fmt3+, Skylake events, 32-deep LBR";
  for (const auto& [cpu, features] : std::map<std::string, std::string>{
           {"haswell", "PEBS fmt2+, Haswell events, 16-deep LBR"},
           {"skylake", skylake},
           {"skylake-server", skylake},
           {"icelake-server",
            "PEBS fmt4+-baseline, Icelake events, AnyThread deprecated, 32-deep LBR"},
           {"sapphire-rapids",
            "Architectural LBR, PEBS fmt4+-baseline, Sapphire Rapids events, AnyThread deprecated, "
            "32-deep LBR"}}) {
    EXPECT_THAT(
        output_of(in_guest({"--cpu", cpu, "--kernel", "stock"}, {"dmesg"})),
        HasSubstr("Performance Events: " + features + ", full-width counters, Intel PMU driver."));
  }
  EXPECT_THAT(output_of(in_guest(kSkylake, {"dmesg"})), HasSubstr("PEBS uses the ordered drain"));
}

TEST_F(Intel, PerfFindsTheTscRateForItsMetrics) {
  EXPECT_THAT(output_of(in_guest(kSkylake, {"sh", "-c", "perf test 'Simple expression' 2>&1"})),
              ContainsRegex("Simple expression parser +: Ok"));
}

TEST_F(Intel, StockAndOursGiveTheSameLoadSamples) {
  for (const std::string cpu : {"haswell", "skylake"}) {
    std::map<std::string, std::map<Words, double>> kinds;
    for (const std::string kernel : {"ours", "stock"}) {
      output_of(
          in_guest({"--cpu", cpu, "--kernel", kernel},
                   {"perf", "record", "-dW", "-m", "1024", "-e", "cpu/mem-loads,ldlat=3/upp", "-c",
                    "503", kWorkload, "chase", "2048", "200000", "16", "128", "4096", "16384"}));
      for (const std::string& line : lines_of(perf({"script", "-Fdata_src,weight,ip,sym"}))) {
        kinds[kernel][words_of(line)] += line.ends_with(" chase") ? 1 : 0;
      }
    }
    int common_kinds = 0;
    for (const auto& [kind, samples] : kinds["ours"]) {
      if (samples > 150) {
        ++common_kinds;
        EXPECT_NEAR(kinds["stock"][kind], samples, 0.15 * samples)
            << ::testing::PrintToString(kind);
      }
    }
    EXPECT_EQ(common_kinds, 4) << "one for each level, on " << cpu;
  }
}

TEST_F(Intel, SamplesEqualTheModelsTally) {
  output_of(in_guest(kSkylake + Words{"--stats", "stats.json"},
                     {"perf", "record", "-e", "instructions:upp,branches:upp", "-c", "5003",
                      kWorkload, "walk", "500000"}));
  const size_t samples = lines_of(perf({"script", "-Fip"})).size();
  EXPECT_GT(samples, 3000U);
  EXPECT_EQ(nlohmann::json::parse(read_file("stats.json")).at("samples"), samples);
}

TEST_F(Intel, OnlyHaswellLosesSamplesThatCoincide) {
  const auto statistics = [](const std::string& cpu) {
    output_of(
        in_guest({"--cpu", cpu}, {"perf", "record", "-e", "{instructions:upp,instructions:upp}",
                                  "-c", "20003", kWorkload, "count", "1000000"}));
    return perf({"report", "--stats"});
  };
  EXPECT_THAT(statistics("haswell"), HasSubstr("LOST_SAMPLES events"));
  const std::string skylake = statistics("skylake");
  EXPECT_THAT(skylake, Not(HasSubstr("LOST")));
  EXPECT_THAT(skylake,
              ContainsRegex("stats:\n *SAMPLE events: *10.\n.*stats:\n *SAMPLE events: *10.\n"));
}

class LbrCallGraph : public SystemTest {
 protected:
  static void record(const std::string& cpu) {
    output_of(
        in_guest({"--cpu", cpu}, {"perf", "record", "--call-graph", "lbr", "-e", "instructions:u",
                                  "-c", "10007", kWorkload, "descend", "10000", "4"}));
  }

  /// For each sample in a descend_N's count_down(), the numbers of its callers, innermost first.
  /// A sample among the returns would lack the calls that the deepest ones pushed out of the LBR.
  static std::vector<std::vector<int>> chains(const Words& options) {
    const std::string prefix = "descend_";
    std::vector<std::vector<int>> chains;
    bool in_count_down = false;
    for (const std::string& line : lines_of(perf(Words{"script", "-Fip,sym"} + options))) {
      const Words words = words_of(line);
      if (words.empty()) {
        in_count_down = false;
      } else if (!in_count_down && words.back() == "count_down") {
        in_count_down = true;
        chains.emplace_back();
      } else if (in_count_down && words.back().starts_with(prefix)) {
        chains.back().push_back(std::stoi(words.back().substr(prefix.size())));
      }
    }
    std::erase(chains, std::vector<int>{});
    return chains;
  }

  static void expect_each_caller_in_turn(const std::vector<int>& chain) {
    for (size_t index = 1; index < chain.size(); ++index) {
      ASSERT_EQ(chain[index], chain[index - 1] - 1) << ::testing::PrintToString(chain);
    }
  }
};

TEST_F(LbrCallGraph, IsTheTrueChain) {
  for (const std::string cpu : {"skylake", "icelake-server", "sapphire-rapids"}) {
    record(cpu);
    const auto all = chains({});
    EXPECT_GT(all.size(), 350U);
    for (const std::vector<int>& chain : all) {
      expect_each_caller_in_turn(chain);
      EXPECT_NEAR(chain.size(), std::min(chain[0], 32), chain[0] < 32 ? 0 : 1) << cpu;
    }
  }
}

TEST_F(LbrCallGraph, IsStitchedBeyondTheHardwaresDepth) {
  record("skylake");
  size_t deep = 0;
  size_t whole = 0;
  for (const std::vector<int>& chain : chains({"--stitch-lbr"})) {
    expect_each_caller_in_turn(chain);
    deep += chain[0] > 40 ? 1 : 0;
    whole += chain[0] > 40 && chain.back() == 1 ? 1 : 0;
  }
  EXPECT_GT(deep, 50U);
  EXPECT_GT(whole, deep * 7 / 10);
}

}  // namespace
}  // namespace softpmu::testing
