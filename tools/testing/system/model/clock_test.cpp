// SPDX-License-Identifier: GPL-2.0-only
// --clock model, under which the host's speed and load do not show.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "model/presets/preset.h"
#include "system/support/busy_host.h"
#include "system/support/compile.h"
#include "system/support/numbers.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Values;

class OnTheModelsClock : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static const Preset& preset() { return *find_preset(GetParam()); }
  static bool is_arm() { return preset().arm() != nullptr; }

  /// $0 is the workload.
  static Words script(const std::string& text, const Words& options = {}) {
    return in_guest(Words{"--cpu", GetParam(), "--clock", "model"} + options,
                    {"sh", "-ec", text, is_arm() ? kArmWorkload : kWorkload});
  }

  /// The sleep outlasts the time after which Linux reseeds its random numbers.
  static void expect_runs_to_agree(size_t runs, const Words& options) {
    const std::string work = R"(sleep 3; cat /proc/sys/kernel/random/uuid
      perf stat -x, --log-fd 1 -e instructions,cycles sh -c '"$0" sort 1 4 | cat - unread >written' "$0")";
    write_file("unread", "The first run changes its time of access.");
    Words outputs;
    while (outputs.size() < runs) {
      std::filesystem::remove("written");
      outputs.push_back(output_of(script(work, options)));
    }
    EXPECT_GT(first_number(outputs[0], R"((\d+),,cycles)"), 1e6);
    EXPECT_THAT(outputs, Each(outputs[0]));
  }
};

using Runs = OnTheModelsClock;

TEST_P(Runs, WithOneSeedAgreeExactly) { expect_runs_to_agree(2, {"--smp", "4"}); }

INSTANTIATE_TEST_SUITE_P(On, Runs, Values("zen4"), name_from_parameter);

using TenRuns = OnTheModelsClock;

TEST_P(TenRuns, AgreeExactlyOnABusyHost) {
  const BusyHost busy;
  expect_runs_to_agree(10, {"--smp", "1"});
  expect_runs_to_agree(10, {"--smp", "4"});
}

INSTANTIATE_TEST_SUITE_P(Slow, TenRuns, Values("zen4", "neoverse-v3"), name_from_parameter);

using Time = OnTheModelsClock;

TEST_P(Time, PassesAtThePresetsFrequencyAndRecordingsRepeat) {
  const Words command = script(R"(perf stat --log-fd 1 "$0" count 20000000
    perf record -B -N -q --no-bpf-event -g -o - "$0" count 150000000 >recording)");
  const std::string counts = output_of(command);
  EXPECT_NEAR(first_number(counts, R"(([\d.]+) GHz)"), preset().pipeline.mhz / 1e3, 0.05) << counts;

  const Words print{"script", "-i", "recording", "--ns", "-Ftime,period,ip,sym"};
  const std::string samples = perf(print);
  const std::vector<double> times = numbers(samples, R"((\d+\.\d{9}):)");
  ASSERT_GT(times.size(), 100U);
  // The period starts at 1, and the kernel takes some samples to find its level.
  const size_t settled = times.size() / 2;
  EXPECT_NEAR(static_cast<double>(times.size() - 1 - settled) / (times.back() - times[settled]),
              4000, 80);
  EXPECT_LE(numbers(samples, R"(([0-9])[0-9a-f]* hrtimer_interrupt)").size(), times.size() / 100);

  std::filesystem::remove("recording");
  EXPECT_EQ(output_of(command), counts);
  EXPECT_EQ(perf(print), samples);
}

INSTANTIATE_TEST_SUITE_P(On, Time, Values("zen4"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Time, Values("skylake", "neoverse-v3"), name_from_parameter);

using Seeds = OnTheModelsClock;

TEST_P(Seeds, ChooseTheLayoutAndIdleTimeIsSkipped) {
  // Were the sleep not skipped, the run would time out.
  const std::string work = R"(sleep 1200; read -r up idle </proc/uptime; echo "up $up"
    grep stack /proc/self/maps; cat)";
  const Result first = run(script(work, {"--seed", "1"}), "input\n");
  EXPECT_NEAR(first_number(first.out, R"(up ([\d.]+))"), 1202, 2) << first;
  EXPECT_THAT(first.out, HasSubstr("[stack]\ninput\n"));
  EXPECT_NE(lines_of(output_of(script(work, {"--seed", "2"}))).at(1), lines_of(first.out).at(1));
}

INSTANTIATE_TEST_SUITE_P(On, Seeds, Values("neoverse-v3"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Seeds, Values("zen4"), name_from_parameter);

using LateMessages = OnTheModelsClock;

TEST_P(LateMessages, InputAndSignalsReachTheCommand) {
  const std::string input(6'000'000, 'x');
  EXPECT_EQ(run(script("wc -c"), input).out, "6000000\n");

  Process waiting(
      script("set +e; trap 'echo stopped; exit 3' TERM; echo ready; while :; do sleep 100; done"));
  waiting.wait_for_output("ready");
  waiting.signal_group(SIGTERM);
  const Result result = waiting.wait();
  EXPECT_THAT(result.out, HasSubstr("stopped"));
  EXPECT_EQ(result.status, 3) << result;
}

INSTANTIATE_TEST_SUITE_P(On, LateMessages, Values("zen4"), name_from_parameter);

constexpr const char* kNeighbours = R"(
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

_Alignas(4096) volatile long counters[32];

void *count(void *counter) {
  for (int turn = 0; turn < 1000000; turn++)
    *(volatile long *)counter += turn;
  return 0;
}

int main(int argc, char **argv) {
  pthread_t second;
  pthread_create(&second, 0, count, (void *)&counters[atoi(argv[1])]);
  count((void *)counters);
  pthread_join(second, 0);
  printf("%p\n", counters);
})";

using OneHostCore = OnTheModelsClock;

TEST_P(OneHostCore, ShowsFalseSharingAndWhatPaddingSaves) {
  compile(kNeighbours, "neighbours", {is_arm() ? "aarch64-linux-gnu-gcc" : "gcc", "-pthread"});
  const std::string out = output_of(on_one_core(script(
      fmt::format(
          R"(perf c2c record {} ./neighbours 1
        for distance in 1 16; do perf stat -x, --log-fd 1 -e cycles:u ./neighbours $distance; done)",
          is_arm() ? "--"
                   : (preset().amd() != nullptr ? "--all-user -- -c 4096" : "--all-user -- -c 31")),
      {"--smp", "2"})));
  EXPECT_THAT(perf({"c2c", "report", "--stdio"}),
              ContainsRegex("\n +0 +" + lines_of(out).at(0) + " "));
  const std::vector<double> cycles = numbers(out, R"((\d+),,cycles)");
  ASSERT_EQ(cycles.size(), 2U);
  EXPECT_LT(cycles[1], 0.9 * cycles[0]);
}

INSTANTIATE_TEST_SUITE_P(On, OneHostCore, Values("skylake-server"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, OneHostCore, Values("zen4", "neoverse-v3"), name_from_parameter);

using Window = OnTheModelsClock;

// Each turn has at least one instruction, so the long loop would show in the model's count.
TEST_P(Window, OfARecordingIsAllThatTheModelRuns) {
  const Result result = run(script(R"(perf record -D 3000-5000 -e cycles:u -c 10000 sh -c '
      "$0" count 1000000000; sleep 4; "$0" sort 1 1; exec sleep 60' "$0")",
                                   {"--stats", "stats.json"}));
  EXPECT_EQ(result.status, 128 + SIGTERM) << result;
  EXPECT_THAT(perf({"report", "--stdio", "--sort=sym"}), HasSubstr("sort"));
  EXPECT_LT(first_number(read_file("stats.json"), R"("instructions": *(\d+))"), 1e9);
}

INSTANTIATE_TEST_SUITE_P(On, Window, Values("zen4"), name_from_parameter);

using HostsClock = SystemTest;

TEST_F(HostsClock, SaysWhenSeveralCpusWereStarved) {
  const auto is_starved = [](const Words& options) {
    const Result result = run(on_one_core(in_guest(options, {"sh", "-c", R"(
      "$0" count 500000000 & "$0" count 500000000; wait)",
                                                             kWorkload})));
    EXPECT_EQ(result.status, 0) << result;
    return result.was_starved;
  };
  EXPECT_TRUE(is_starved({"--smp", "2"}));
  EXPECT_FALSE(is_starved({"--smp", "2", "--clock", "model"}));
}

}  // namespace
}  // namespace softpmu::testing
