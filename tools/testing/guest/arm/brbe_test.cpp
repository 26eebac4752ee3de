// SPDX-License-Identifier: GPL-2.0-only
// BRBE's interface. The BrbeAbi tests hold on mainline's driver too.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "guest/support/branch_event.h"
#include "guest/support/stock_fault.h"
#include "support/process.h"

namespace softpmu::testing {
namespace {

size_t deepest(const Samples& samples) {
  size_t depth = 0;
  for (const Sample& sample : samples) {
    depth = std::max(depth, sample.branches.size());
  }
  return depth;
}

size_t depth_on_cpu(int cpu) {
  run_on_cpu(cpu);
  const Samples samples = PerfEvent(branch_event(kAnyUser)).record(walk);
  EXPECT_GT(samples.size(), 20U);
  return deepest(samples);
}

TEST(BrbeAbi, StacksAreAsDeepAsSysfsSays) {
  EXPECT_EQ(std::to_string(depth_on_cpu(0)), pmu_file(arm_pmu(), "caps/branches"));
}

TEST(BrbeAbi, EachFilterGivesExactlyItsBranches) {
  const auto branches_by_type = [](uint64_t filter) {
    std::map<unsigned, std::set<uint64_t>> sources;
    PerfEvent event(branch_event(filter | PERF_SAMPLE_BRANCH_USER));
    for (const perf_branch_entry& entry : branches_of(event.record(walk))) {
      if (in_walk(entry.from) && in_walk(entry.to)) {
        sources[entry.type].insert(entry.from);
      }
    }
    return sources;
  };
  const auto all = branches_by_type(PERF_SAMPLE_BRANCH_ANY);
  const std::map<unsigned, size_t> in_the_source{{PERF_BR_COND, 3},     {PERF_BR_UNCOND, 1},
                                                 {PERF_BR_IND, 1},      {PERF_BR_CALL, 2},
                                                 {PERF_BR_IND_CALL, 1}, {PERF_BR_RET, 3}};
  ASSERT_EQ(all.size(), in_the_source.size());
  for (const auto& [type, count] : in_the_source) {
    EXPECT_EQ(all.at(type).size(), count) << "type " << type;
  }

  const std::map<uint64_t, std::set<unsigned>> filters{
      {PERF_SAMPLE_BRANCH_ANY_CALL, {PERF_BR_CALL, PERF_BR_IND_CALL}},
      {PERF_SAMPLE_BRANCH_ANY_RETURN, {PERF_BR_RET}},
      {PERF_SAMPLE_BRANCH_CALL, {PERF_BR_CALL}},
      {PERF_SAMPLE_BRANCH_IND_CALL, {PERF_BR_IND_CALL}},
      {PERF_SAMPLE_BRANCH_COND, {PERF_BR_COND}},
      {PERF_SAMPLE_BRANCH_IND_JUMP, {PERF_BR_IND}},
      {PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL, {PERF_BR_COND, PERF_BR_CALL}}};
  for (const auto& row : filters) {
    auto expected = all;
    std::erase_if(expected, [&row](const auto& each) { return !row.second.contains(each.first); });
    EXPECT_EQ(branches_by_type(row.first), expected) << "filter " << row.first;
  }
}

TEST(BrbeAbi, WithTheKernelCallsIncludeSystemCallsAndReturnsTheirEnds) {
  const auto types = [](uint64_t filter) {
    std::set<unsigned> seen;
    PerfEvent event(branch_event(filter | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL));
    for (const perf_branch_entry& entry : branches_of(event.record(walk_and_call_the_kernel))) {
      seen.insert(entry.type);
    }
    return seen;
  };
  using ::testing::Contains;
  EXPECT_THAT(types(PERF_SAMPLE_BRANCH_ANY_CALL),
              ::testing::AllOf(Contains(PERF_BR_SYSCALL), ::testing::Not(Contains(PERF_BR_ERET))));
  EXPECT_THAT(types(PERF_SAMPLE_BRANCH_ANY_RETURN),
              ::testing::ElementsAre(PERF_BR_RET, PERF_BR_ERET));
  EXPECT_THAT(types(PERF_SAMPLE_BRANCH_CALL), ::testing::ElementsAre(PERF_BR_CALL));
}

TEST(BrbeAbi, CyclesAndFlagsCanBeLeftOut) {
  const auto has = [](uint64_t options) {
    const Branches branches = branches_of(PerfEvent(branch_event(kAnyUser | options)).record(walk));
    return std::pair(
        std::ranges::any_of(branches, [](auto each) { return each.cycles != 0; }),
        std::ranges::any_of(branches, [](auto each) { return each.mispred || each.predicted; }));
  };
  EXPECT_EQ(has(PERF_SAMPLE_BRANCH_NO_CYCLES), std::pair(false, true));
  EXPECT_EQ(has(PERF_SAMPLE_BRANCH_NO_FLAGS), std::pair(true, false));
}

TEST(BrbeAbi, RefusesWhatTheHardwareLacks) {
  constexpr uint64_t kCounters = 1U << 19;
  for (const uint64_t lacking : std::to_array<uint64_t>(
           {PERF_SAMPLE_BRANCH_ABORT_TX, PERF_SAMPLE_BRANCH_IN_TX, PERF_SAMPLE_BRANCH_NO_TX,
            PERF_SAMPLE_BRANCH_CALL_STACK, kCounters})) {
    EXPECT_EQ(open_error(branch_event(kAnyUser | lacking)), EOPNOTSUPP) << lacking;
  }
  EXPECT_EQ(open_error(branch_event(PERF_SAMPLE_BRANCH_TYPE_SAVE)), EOPNOTSUPP);

  perf_event_attr attr = branch_event(kAnyUser);
  attr.exclude_guest = 0;
  attr.exclude_user = 1;
  EXPECT_EQ(open_error(attr), 0);
  attr.exclude_kernel = 1;
  EXPECT_EQ(open_error(attr), EOPNOTSUPP);
  attr = branch_event(kAnyUser);
  attr.exclude_host = 1;
  EXPECT_EQ(open_error(attr), EOPNOTSUPP);
}

TEST(OurBrbe, HwIdxIsUnknownEvenWithAnEmptyStack) {
  for (const uint64_t filter : {PERF_SAMPLE_BRANCH_COND, PERF_SAMPLE_BRANCH_IND_JUMP}) {
    perf_event_attr attr =
        branch_event(filter | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_HW_INDEX);
    attr.sample_type |= PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CODE_PAGE_SIZE;
    size_t checked = 0;
    for (const Sample& sample : PerfEvent(attr).record([] { count_down(1'000'000); })) {
      ASSERT_EQ(sample.hw_idx, UINT64_MAX) << kStockFault;
      ASSERT_EQ(sample.data_src.val, 0x1e05080021U);
      checked += in_count_down(sample.ip) && sample.code_page_size == k4K &&
                         sample.branches.empty() == (filter == PERF_SAMPLE_BRANCH_IND_JUMP)
                     ? 1
                     : 0;
    }
    EXPECT_GT(checked, 30U);
  }
}

/// Needs --branch-records 0, or arm64.nobrbe.
TEST(BrbeAbsent, BranchEventsAreRefused) {
  EXPECT_EQ(open_error(branch_event(kAnyUser)), EOPNOTSUPP);
  EXPECT_NO_THROW(pmu_file(arm_pmu(), "caps/slots"));
  EXPECT_ANY_THROW(pmu_file(arm_pmu(), "caps/branches"));
}

/// Needs --branch-records 0,8,16,32,64.
TEST(BrbeMixed, EachCpuRecordsAsMuchAsItCan) {
  EXPECT_EQ(pmu_file(arm_pmu(), "caps/branches"), "64");
  int cpu = 0;
  for (const size_t depth : {0, 8, 16, 32, 64}) {
    EXPECT_EQ(depth_on_cpu(cpu++), depth);
  }
}

TEST(BrbeMixed, HotplugLeavesNoJunk) {
  const PerfEvent running(branch_event(kAnyUser), whole_cpu(4));
  running.enable();
  write_file("/sys/devices/system/cpu/cpu4/online", "0");
  write_file("/sys/devices/system/cpu/cpu4/online", "1");
  run_on_cpu(4);
  // So rare a branch that the model's junk, which is all below 1G, would never be pushed out.
  PerfEvent event(branch_event(PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_USER));
  const Branches branches = branches_of(event.record([] {
    branch_walk(1);
    count_down(500'000);
  }));
  EXPECT_TRUE(std::ranges::all_of(branches, [](auto each) { return each.from >= k1G; }));
  EXPECT_EQ(depth_on_cpu(4), 64U);
}

}  // namespace
}  // namespace softpmu::testing
