// SPDX-License-Identifier: GPL-2.0-only
// The probes in translated code, against a twin of the core that sees each access of the same run.
#include <gtest/gtest.h>

#include <map>

#include "model/events/tally.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

class FastPaths : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(FastPaths, CountWhatThePlainPathCounts) {
  // Sampling makes the probes stop at limits and watched ops too, and the kernel is counted as
  // well.
  const std::map<std::string, std::string> events{
      {"zen4", "ibs_op//"},
      {"skylake-server", "mem_inst_retired.all_loads:pp"},
      {"neoverse-v3", "l1d_cache_refill"}};
  write_file("input", read_file(BUILD_DIR "/lib/softpmu/x86_64/perf/bin/perf").substr(0, 100'000));
  Words command =
      in_guest({"--cpu", GetParam()}, {"perf", "record", "-B", "-N", "--no-bpf-event", "-c",
                                       "20011", "-e", events.at(GetParam()), "xz", "-3", "input"});
  command.front() = BUILD_DIR "/tests/x86_64/with_twin";
  output_of(command);

  const Words lines = lines_of(read_file("twin.txt"));
  ASSERT_GT(lines.size(), 1U);
  std::map<Event, uint64_t> totals;
  for (size_t index = 1; index < lines.size(); ++index) {
    const Words fields = words_of(lines[index]);
    const auto event = static_cast<Event>(std::stoi(fields[0]));
    totals[event] = std::stoull(fields.at(1));
    // Stepping changes no time, but it can change which of a block's waits gets a slot.
    const bool may_move = (only(event) & (slots_from(Cause::Flush, Cause::Core) |
                                          cycles_from(Cause::Flush, Cause::Core))) != 0;
    EXPECT_NEAR(totals[event], std::stod(fields.at(2)), may_move ? totals[event] / 1000 : 0)
        << "in event " << fields[0] << " of model/events/tally.h";
  }

  // The comparison means something only if the probes did most of the work, amid evictions.
  const uint64_t accesses = totals.at(Event::Loads) + totals.at(Event::Stores);
  EXPECT_GT(accesses, 5'000'000U);
  EXPECT_LT(std::stoull(words_of(lines[0]).at(1)), accesses / 4);
  EXPECT_GT(totals.at(Event::DataFromL2), 10'000U);
  EXPECT_GT(totals.at(Event::DtlbL2Hits4K), 1'000U);
}

INSTANTIATE_TEST_SUITE_P(Each, FastPaths,
                         ::testing::Values("zen4", "skylake-server", "neoverse-v3"),
                         name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
