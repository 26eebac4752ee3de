// SPDX-License-Identifier: GPL-2.0-only
// The pipeline and its events, as perf shows them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "system/support/numbers.h"
#include "system/support/preset_names.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Values;

class Timed : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static const Preset& preset() { return *find_preset(GetParam()); }

  /// Runs a script in which $0 is the workload. No event that it uses may go uncounted.
  static std::string script_output(const std::string& script) {
    const Result result =
        run(in_guest({"--cpu", GetParam()},
                     {"sh", "-ec", script, preset().arm() != nullptr ? kArmWorkload : kWorkload}));
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, Not(HasSubstr("softpmu:")));
    return result.out;
  }

  static double count_of(const std::string& event, const std::string& file) {
    return first_number(read_file(file), R"(\n(\d+),,)" + event);
  }
};

using Chases = Timed;

TEST_P(Chases, OverlapAsOnSilicon) {
  // Daniel Lemire's speed-ups for 2, 4, 8 and 16 chases, and the most for any number. They are in
  // github.com/lemire/Code-used-on-Daniel-Lemire-s-blog, 2026/07/25.
  const std::map<std::string, std::array<double, 5>> published{
      {"zen3", {2.0, 3.8, 7.5, 14.5, 22}},
      {"zen4", {2.0, 3.9, 7.7, 14.8, 19}},
      {"zen5", {2.0, 4.1, 8.3, 16.5, 39}},
      {"skylake-server", {2.0, 4.0, 7.7, 10.5, 10.5}},
      {"sapphire-rapids", {2.1, 4.4, 8.9, 15.4, 16.6}},
      {"neoverse-v3", {2.0, 4.0, 7.9, 15.4, 18}}};
  const Words cycles = lines_of(script_output(R"("$0" chases 20000 65536 1 2 4 8 16 48)"));
  ASSERT_EQ(cycles.size(), 6U);
  for (size_t index = 0; index < 5; ++index) {
    const double speed_up = std::stod(cycles[0]) / std::stod(cycles[index + 1]);
    const double theirs = published.at(GetParam())[index];
    std::cout << speed_up << " against " << theirs << "\n";
    EXPECT_NEAR(speed_up, theirs, 0.2 * theirs);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Chases, Values("zen4"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Chases,
                         Values("zen3", "zen5", "skylake-server", "sapphire-rapids", "neoverse-v3"),
                         name_from_parameter);

using TopDownShares = Timed;

TEST_P(TopDownShares, AddUpAndNameEachLoopsCause) {
  const std::vector<std::pair<std::string, std::string>> loops{
      {"backend_bound", "chase 2048 400000 16384"},
      {"bad_speculation", "toss 2000000"},
      {"frontend_bound", "straight-line 300"},
      {"retiring", "add 200000"}};
  // Without groups, each preset has counters enough for its events to need no turns.
  std::string options = preset().amd() != nullptr ? "-M PipelineL1" : "-M TopdownL1";
  options += preset().intel() == nullptr ? " --metric-no-group" : "";
  options += GetParam() == "icelake-server" ? " --metric-no-threshold" : "";
  std::string script;
  for (const auto& [cause, loop] : loops) {
    script += fmt::format("perf stat --all-user -x, -o {} {} \"$0\" {}\n", cause, options, loop);
  }
  script_output(script);

  for (const auto& [cause, loop] : loops) {
    const std::string text = read_file(cause);
    SCOPED_TRACE(text);
    std::vector<double> shares;
    shares.reserve(loops.size());
    const auto share_of = [&text](const std::string& name) {
      return first_number(text, R"(,(-?[\d.]+),[^,\n]*)" + name);
    };
    for (const auto& each : loops) {
      shares.push_back(share_of(each.first));
    }
    std::cout << fmt::format("{}: {}\n", loop, fmt::join(shares, " "));
    EXPECT_THAT(shares, Each(Ge(0)));
    EXPECT_NEAR(std::reduce(shares.begin(), shares.end()), 100, 1);
    // Retiring is the last. A loop that is bound by something else still retires what it can.
    const bool retires = cause == "retiring";
    EXPECT_GT(share_of(cause), retires ? 80 : 35);
    EXPECT_EQ(share_of(cause), *std::max_element(shares.begin(), shares.end() - (retires ? 0 : 1)));
  }
}

INSTANTIATE_TEST_SUITE_P(On, TopDownShares, Values("zen4", "skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, TopDownShares,
                         Values("zen5", "haswell", "skylake-server", "icelake-server",
                                "sapphire-rapids", "neoverse-n2", "neoverse-v3"),
                         name_from_parameter);

using DetailedStat = Timed;

TEST_P(DetailedStat, MeetsNoUnmodelledEvent) {
  script_output(R"(perf stat -ddd -x, -o counts "$0" count 20000000)");
  EXPECT_GT(count_of("L1-dcache-loads", "counts"), 0);
}

INSTANTIATE_TEST_SUITE_P(On, DetailedStat, Values("sapphire-rapids"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, DetailedStat, ::testing::ValuesIn(preset_names()),
                         name_from_parameter);

using IntelMisses = Timed;

TEST_P(IntelMisses, AChaseThroughMemoryShowsInEachEvent) {
  // A cycle of lines that is larger than the L3 misses it at every step.
  const uint32_t kib = 5 * preset().memory.l3.kib;
  const double lines = kib * (1024.0 / 64);
  const double loads = 200'000 + lines;
  script_output(R"(perf stat --all-user -x, -o counts -e LLC-loads,LLC-load-misses,l2_rqsts.miss \
    -e cycle_activity.stalls_l3_miss,cycles "$0" chase 2048 200000 )" +
                std::to_string(kib));
  const double misses = count_of("LLC-load-misses", "counts");
  EXPECT_GT(misses, 0.9 * loads);
  EXPECT_LT(misses, loads + lines) << "linking the lines loads each once more";
  EXPECT_GE(count_of("LLC-loads", "counts"), misses);
  EXPECT_GE(count_of("l2_rqsts.miss", "counts"), misses);
  const double cycles = count_of("cycles", "counts");
  EXPECT_NEAR(count_of("cycle_activity.stalls_l3_miss", "counts"), 0.9 * cycles, 0.1 * cycles);
}

INSTANTIATE_TEST_SUITE_P(On, IntelMisses, Values("skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, IntelMisses, Values("skylake-server", "sapphire-rapids"),
                         name_from_parameter);

using PreciseCycles = Timed;

TEST_P(PreciseCycles, GoToTheInstructionThatHoldsUpRetirement) {
  script_output(
      R"(perf record -B -N --no-bpf-event -e cycles:Pu -c 20011 "$0" chase 2048 300000 4096)");
  std::map<std::string, double> by_place;
  double total = 0;
  for (const std::string& line : lines_of(perf({"script", "-Fip,sym,symoff"}))) {
    if (const std::string place = words_of(line).back(); place.starts_with("chase+")) {
      ++by_place[place];
      ++total;
    }
  }
  EXPECT_GT(total, 300);
  EXPECT_GT(by_place["chase+0x3"], 0.95 * total) << "the load";
}

INSTANTIATE_TEST_SUITE_P(On, PreciseCycles, Values("skylake"), name_from_parameter);

using SoftwarePrefetch = Timed;

TEST_P(SoftwarePrefetch, SavesTheMissThatFollows) {
  const Words counts = lines_of(script_output(R"("$0" prefetch 20000)"));
  EXPECT_GT(std::stod(counts.at(0)), 19'000) << "misses without";
  EXPECT_LT(std::stod(counts.at(1)), 1000) << "and with";
}

INSTANTIATE_TEST_SUITE_P(On, SoftwarePrefetch, Values("zen4", "neoverse-v3"), name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
