// SPDX-License-Identifier: GPL-2.0-only
// No event reads zero in silence: each is in `softpmu events`, or is named when the run ends.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "common/text.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// By event, from `perf stat -x, -o FILE`. One that the kernel refuses is absent.
std::map<std::string, double> counts_in(const std::string& file) {
  std::map<std::string, double> counts;
  for (const std::string& line : lines_of(read_file(file))) {
    if (const auto cells = split(line, ','); cells.size() > 2 && cells[0] != "<not supported>") {
      counts[std::string(cells[2])] = std::stod(std::string(cells[0]));
    }
  }
  return counts;
}

std::set<std::string> uncounted_in(const std::string& statistics) {
  std::set<std::string> names;
  const auto document = nlohmann::json::parse(read_file(statistics));
  for (const auto& event : document.at("uncounted_events")) {
    names.insert(event.at("name").get<std::string>());
  }
  return names;
}

Words listed_events(const std::string& cpu) {
  Words names;
  for (const std::string& line : lines_of(output_of({kSoftpmu, "events", "--cpu", cpu}))) {
    if (line.starts_with("  ")) {
      names.push_back(words_of(line).at(0));
    }
  }
  return names;
}

Words every_generic_event() {
  Words names = words_of(
      "cycles instructions branches branch-misses cache-references cache-misses bus-cycles "
      "ref-cycles stalled-cycles-frontend stalled-cycles-backend");
  for (const char* kinds :
       {"L1-dcache loads load-misses stores store-misses prefetches prefetch-misses",
        "L1-icache loads load-misses", "LLC loads load-misses stores store-misses",
        "dTLB loads load-misses stores store-misses", "iTLB loads load-misses",
        "branch loads load-misses", "node loads load-misses stores store-misses"}) {
    const Words words = words_of(kinds);
    for (size_t index = 1; index < words.size(); ++index) {
      names.push_back(words[0] + "-" + words[index]);
    }
  }
  return names;
}

class Events : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Appends to the file "counts". Nothing is multiplexed, so each event has the whole program.
  static std::string count_each(const Words& events, size_t at_once, std::string_view program) {
    std::string script;
    for (size_t first = 0; first < events.size(); first += at_once) {
      const auto some = std::span(events).subspan(first, std::min(at_once, events.size() - first));
      script += fmt::format("perf stat -x, --append -o counts -e {} {} >/dev/null\n",
                            fmt::join(some, ","), program);
    }
    return script;
  }

  static Result run_script(const std::string& script) {
    return run(in_guest({"--cpu", GetParam(), "--stats", "stats.json"}, {"sh", "-c", script}));
  }
};

TEST_P(Events, EachGenericEventCountsOrIsNamed) {
  // Each event needs a cause every time. A second perf runs more code than the first-level TLB
  // covers, and dd's buffer is larger than any preset's L3, so stores always reach memory.
  const std::string program =
      "perf stat -e task-clock -o /dev/null dd if=/dev/zero bs=40M count=1 status=none";
  // Intel has two registers for the filters of its off-core events.
  const Result result = run_script(count_each(every_generic_event(), 2, program));
  const Words listed = listed_events(GetParam());
  const std::set<std::string> uncounted = uncounted_in("stats.json");
  const std::map<std::string, double> counts = counts_in("counts");
  EXPECT_GE(counts.size(), 15U) << result;
  size_t zeros = 0;
  for (const auto& [name, count] : counts) {
    SCOPED_TRACE(name);
    // With one node, nothing comes from another.
    const bool counted = count > 0 || (name.starts_with("node-") && name.ends_with("-misses"));
    zeros += counted ? 0 : 1;
    EXPECT_EQ(std::ranges::count(listed, name), counted ? 1 : 0);
    EXPECT_EQ(uncounted.contains(name), !counted);
    EXPECT_EQ(result.err.find(name) != std::string::npos, !counted) << result;
  }
  EXPECT_EQ(uncounted.size(), zeros);
}

using SlowEvents = Events;

TEST_P(SlowEvents, PerfTakesEachListedEventAndNoneIsReported) {
  Words listed = listed_events(GetParam());
  if (output_of({kSoftpmu, "events", "--cpu", GetParam()}).find("needs slots to lead") !=
      std::string::npos) {
    for (std::string& name : listed) {
      if (name.starts_with("topdown-")) {
        name = fmt::format("'{{slots,{}}}'", name);
      }
    }
  }
  const Result result = run_script("set -e\n" + count_each(listed, 1, "ls -l /usr"));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "");
  EXPECT_GT(listed.size(), 30U);
  EXPECT_THAT(read_file("counts"), Not(HasSubstr("<not ")));
}

INSTANTIATE_TEST_SUITE_P(On, Events, ::testing::Values("skylake"), name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, Events,
                         ::testing::Values("zen2", "zen4", "haswell", "skylake-server",
                                           "icelake-server", "sapphire-rapids", "neoverse-v3"),
                         name_from_parameter);
INSTANTIATE_TEST_SUITE_P(SlowOn, SlowEvents,
                         ::testing::Values("zen2", "zen3", "zen4", "zen5", "haswell", "skylake",
                                           "skylake-server", "icelake-server", "sapphire-rapids",
                                           "neoverse-n2", "neoverse-v3"),
                         name_from_parameter);

class UncountedEvents : public SystemTest {
 protected:
  /// The one line of a run that counts these, and ends with status 7.
  static std::string warning_for(const std::string& cpu, const std::string& events) {
    const Result result =
        run(in_guest({"--cpu", cpu, "--smp", "2", "--stats", "stats.json"},
                     {"sh", "-c", R"(perf stat -a -x, -o counts -e "$0" true; exit 7)", events}));
    EXPECT_EQ(result.status, 7) << result;
    EXPECT_EQ(lines_of(result.err).size(), 1U) << result;
    EXPECT_THAT(result.err, AllOf(StartsWith("softpmu: "), HasSubstr(" nothing")));
    return result.err;
  }
};

TEST_F(UncountedEvents, OnAmdAnEventAMaskAndAModifier) {
  EXPECT_THAT(
      warning_for("zen4", "rc6:u,ls_hw_pf_dc_fills.far_cache,cpu/event=0xc0,cmask=2/,cycles"),
      AllOf(HasSubstr("ex_ret_brn_far (rc6)"), HasSubstr("ls_hw_pf_dc_fills.far_cache"),
            HasSubstr("instructions with cmask=2"), Not(HasSubstr("cycles"))));
  EXPECT_EQ(uncounted_in("stats.json").size(), 3U);
  EXPECT_EQ(counts_in("counts").at("ls_hw_pf_dc_fills.far_cache"), 0);
}

TEST_F(UncountedEvents, OnIntelThoseWithFiltersToo) {
  const Words events{"l2_lines_in.all", "cycle_activity.cycles_l3_miss", "frontend_retired.l2_miss",
                     "offcore_response.demand_rfo.l3_hit.snoop_hitm"};
  warning_for("skylake", fmt::format("{}", fmt::join(events, ",")));
  EXPECT_THAT(uncounted_in("stats.json"), ::testing::UnorderedElementsAreArray(events));
}

TEST_F(UncountedEvents, TheAuxiliaryEventOnItsOwn) {
  EXPECT_THAT(warning_for("sapphire-rapids", "ld_blocks.store_forward"),
              HasSubstr("ld_blocks.store_forward"));
}

TEST_F(UncountedEvents, OnArmOneWithANameAndOneWithout) {
  EXPECT_THAT(warning_for("neoverse-v3", "r19,r777,instructions"),
              HasSubstr("bus_access (r19), r777;"));
}

}  // namespace
}  // namespace softpmu::testing
