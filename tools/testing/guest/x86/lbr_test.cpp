// SPDX-License-Identifier: GPL-2.0-only
// Branch stacks on x86. The Lbr suite is for AMD too. All of these hold on the stock kernel too.
#include <gtest/gtest.h>

#include <set>

#include "guest/intel/pebs.h"
#include "guest/support/branch_event.h"
#include "guest/x86/x86.h"

namespace softpmu::testing {
namespace {

/// Still longer than the way into a cold handler. Otherwise the next overflow could come before
/// Linux has unmasked Intel's interrupt, and the samples would stop.
constexpr uint64_t kShortPeriod = 10'007;

class Lbr : public ::testing::Test {
 protected:
  void TearDown() override { expect_clean_log(); }

  static size_t depth() { return std::stoul(pmu_file("cpu", "caps/branches")); }

  static std::set<unsigned> types_in_walk(uint64_t filter) {
    std::set<unsigned> types;
    for (const perf_branch_entry& entry :
         branches_of(PerfEvent(branch_event(filter)).record(walk))) {
      if (in_walk(entry.from) && in_walk(entry.to)) {
        types.insert(entry.type);
      }
    }
    return types;
  }
};

TEST_F(Lbr, EachFilterKeepsItsKinds) {
  using Types = std::set<unsigned>;
  const auto types = [](uint64_t kind) {
    return types_in_walk(kind | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE);
  };
  EXPECT_THAT(types(PERF_SAMPLE_BRANCH_ANY),
              ::testing::IsSupersetOf({PERF_BR_COND, PERF_BR_UNCOND, PERF_BR_IND, PERF_BR_CALL,
                                       PERF_BR_IND_CALL, PERF_BR_RET}));
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_ANY_CALL), (Types{PERF_BR_CALL, PERF_BR_IND_CALL}));
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_ANY_RETURN), Types{PERF_BR_RET});
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_COND), Types{PERF_BR_COND});
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_IND_CALL), Types{PERF_BR_IND_CALL});
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_IND_JUMP), Types{PERF_BR_IND});
  EXPECT_EQ(types(PERF_SAMPLE_BRANCH_CALL), Types{PERF_BR_CALL});
}

TEST_F(Lbr, AUserStackHasNoKernelSource) {
  const Branches branches =
      branches_of(PerfEvent(branch_event(kAnyUser | PERF_SAMPLE_BRANCH_TYPE_SAVE, kShortPeriod))
                      .record(walk_and_call_the_kernel));
  EXPECT_GT(branches.size(), 1000U);
  for (const perf_branch_entry& entry : branches) {
    ASSERT_FALSE(is_kernel_address(entry.from));
  }
}

TEST_F(Lbr, SystemCallsAndTheirReturnsAreRecorded) {
  std::set<unsigned> crossings;
  for (const perf_branch_entry& entry :
       branches_of(PerfEvent(branch_event(kAnyUser | kAnyKernel | PERF_SAMPLE_BRANCH_TYPE_SAVE,
                                          kShortPeriod))
                       .record(walk_and_call_the_kernel))) {
    if (is_kernel_address(entry.from) != is_kernel_address(entry.to)) {
      crossings.insert(entry.type);
    }
  }
  EXPECT_THAT(crossings, ::testing::IsSupersetOf({PERF_BR_SYSCALL, PERF_BR_SYSRET}));
}

TEST_F(Lbr, NoEntryKeepsAnEarlierOnesTypeOrPrivilege) {
  PerfEvent(branch_event(kAnyKernel | PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_PRIV_SAVE))
      .record(walk_and_call_the_kernel);
  const Branches branches = branches_of(PerfEvent(branch_event(kAnyUser)).record(walk));
  EXPECT_GT(branches.size(), 500U);
  for (const perf_branch_entry& entry : branches) {
    ASSERT_EQ(entry.new_type | entry.priv | entry.reserved, 0U);
  }
}

TEST_F(Lbr, AnEventWithoutAStackHasNoRoomForOne) {
  PerfEvent with_stack(branch_event(kAnyUser, kShortPeriod));
  perf_event_attr attr = branch_event(kAnyUser, kShortPeriod);
  attr.sample_type &= ~uint64_t{PERF_SAMPLE_BRANCH_STACK};
  attr.disabled = 0;
  PerfEvent without(attr, {.group = with_stack.fd()});
  // Parsing throws unless each record's size is right.
  EXPECT_GT(with_stack.record(walk).size(), 100U);
  EXPECT_GT(without.drain().size(), 100U);
}

using LegacyLbr = Lbr;

TEST_F(LegacyLbr, HwIdxIsTheTopOfTheRing) {
  // A record freezes the ring at once, so a sampled branch is its newest entry.
  perf_event_attr attr = one_at_a_time(pebs(kBranches, 1008, PERF_SAMPLE_BRANCH_STACK));
  attr.branch_sample_type = kAnyUser | PERF_SAMPLE_BRANCH_HW_INDEX;
  std::set<uint64_t> tops;
  for (const Sample& sample : PerfEvent(attr).record([] { count_down(1'000'000); })) {
    tops.insert(sample.hw_idx);
    if (in_count_down(sample.ip) && !sample.branches.empty()) {
      ASSERT_EQ(sample.branches[0].from, sample.ip);
    }
  }
  ASSERT_EQ(tops.size(), depth());
  EXPECT_EQ(*tops.rbegin(), depth() - 1);
}

using ArchitecturalLbr = Lbr;

TEST_F(ArchitecturalLbr, HwIdxIsZero) {
  const Samples samples =
      PerfEvent(branch_event(kAnyUser | PERF_SAMPLE_BRANCH_HW_INDEX)).record(walk);
  ASSERT_GT(samples.size(), 20U);
  EXPECT_EQ(depth(), 32U);
  EXPECT_THAT(samples, ::testing::Each(::testing::Field(&Sample::hw_idx, 0)));
}

TEST_F(ArchitecturalLbr, TypesAreGenericEvenIfNotAskedFor) {
  EXPECT_EQ(types_in_walk(PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_USER),
            std::set<unsigned>{PERF_BR_RET});
}

}  // namespace
}  // namespace softpmu::testing
