// SPDX-License-Identifier: GPL-2.0-only
// The faults of the stock kernel's driver for AMD's LBR.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/hw_breakpoint.h>

#include <optional>
#include <set>

#include "guest/support/branch_snapshots.h"
#include "guest/support/kernel_symbol.h"
#include "guest/support/real_time.h"
#include "guest/support/stock_fault.h"

// A store that is no branch, with one close behind it.
asm(R"(
  .text
  .globl touch
touch:
  movb $1, (%rdi)
  ret
)");
extern "C" void touch(void* byte);

namespace softpmu::testing {
namespace {

constexpr uint64_t kUserJumps = PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_USER;

TEST(AmdLbrFault, UserAndKernelEventsEachKeepTheirFilter) {
  for (const bool user_first : {true, false}) {
    const Pair pair(user_first ? kAnyUser : kAnyKernel, user_first ? kAnyKernel : kAnyUser,
                    walk_and_call_the_kernel);
    const Branches users = branches_of(user_first ? pair.first : pair.second);
    const Branches kernels = branches_of(user_first ? pair.second : pair.first);
    const auto in_kernel = [](const perf_branch_entry& entry) {
      return is_kernel_address(entry.from) || is_kernel_address(entry.to);
    };
    EXPECT_GT(std::min(users.size(), kernels.size()), 100U);
    EXPECT_EQ(std::ranges::count_if(users, in_kernel), 0) << kStockFault;
    EXPECT_TRUE(std::ranges::all_of(kernels, in_kernel)) << kStockFault;
  }
}

TEST(AmdLbrFault, TheFilterOutlastsAnotherEventAndATaskSwitch) {
  run_on_cpu(0);
  PerfEvent staying(branch_event(kUserJumps), whole_cpu(0));
  staying.enable();
  PerfEvent(branch_event(kUserJumps), whole_cpu(0)).enable();
  usleep(10'000);
  Samples samples = staying.record(walk);
  std::erase_if(samples, [](const Sample& sample) { return !in_walk(sample.ip); });
  ASSERT_GT(samples.size(), 20U);
  EXPECT_GT(branches_of(samples).size(), 14 * samples.size()) << kStockFault;
}

/// The entries that lead to the page fault handler, while `cause` touches a fresh page many times.
Branches page_faults_from(const std::function<void(char*)>& cause) {
  // On a distribution's kernel, the return from an NMI would use up a much shorter one.
  constexpr int kPeriod = 3001;
  const Mapping page(k4K, k4K);
  Branches faults = branches_of(
      PerfEvent(branch_event(kAnyUser | kAnyKernel | PERF_SAMPLE_BRANCH_TYPE_SAVE, kPeriod))
          .record([&] {
            for (int turn = 0; turn < 1200; ++turn) {
              madvise(page.data(), k4K, MADV_DONTNEED);
              count_down(1 + turn * 37 % kPeriod);
              cause(page.data());
            }
          }));
  const uint64_t handler = kernel_symbol("asm_exc_page_fault");
  // An interrupt can strike at the handler's first instruction, and returns there.
  std::erase_if(faults, [handler](const perf_branch_entry& entry) {
    return entry.to != handler || entry.type == PERF_BR_ERET;
  });
  return faults;
}

TEST(AmdLbrFault, AFaultInUserCodeKeepsItsSource) {
  const auto store = reinterpret_cast<uint64_t>(touch);
  Branches faults = page_faults_from(touch);
  std::erase_if(faults, [store](const perf_branch_entry& entry) { return entry.from - store > 3; });
  ASSERT_GT(faults.size(), 5U);
  for (const perf_branch_entry& entry : faults) {
    ASSERT_EQ(entry.type, PERF_BR_IRQ);
    ASSERT_EQ(entry.from, store) << kStockFault;
  }
}

TEST(AmdLbrFault, AFaultInTheKernelIsNoLaterBranch) {
  const Fd zeros(check(open("/dev/zero", O_RDONLY), "/dev/zero"));
  Branches faults =
      page_faults_from([&](char* page) { check(read(zeros.get(), page, 8), "read"); });
  std::erase_if(faults,
                [](const perf_branch_entry& entry) { return !is_kernel_address(entry.from); });
  ASSERT_GT(faults.size(), 5U) << kStockFault;
  for (const perf_branch_entry& entry : faults) {
    ASSERT_EQ(entry.type, PERF_BR_IRQ) << kStockFault;
  }
}

class Breakpoint {
 public:
  Breakpoint() { event_.enable(); }

  static void hit() { touch(&watched_); }
  [[nodiscard]] uint64_t hits() const { return event_.count(); }

 private:
  static perf_event_attr attributes() {
    perf_event_attr attr = make_attr(PERF_TYPE_BREAKPOINT, 0, 0, 0);
    attr.bp_type = HW_BREAKPOINT_W;
    attr.bp_addr = reinterpret_cast<uint64_t>(&watched_);
    attr.bp_len = HW_BREAKPOINT_LEN_1;
    return attr;
  }

  static inline char watched_ = 0;
  PerfEvent event_{attributes(), {}, {.pages = 1}};
};

TEST(AmdLbrFault, RecordingResumesAfterABreakpoint) {
  const Breakpoint breakpoint;
  size_t fresh = 0;
  size_t stale = 0;
  for (const Sample& sample : PerfEvent(branch_event(kAnyUser)).record([] {
         for (int turn = 0; turn < 10; ++turn) {
           const RealTime undisturbed;
           branch_walk(10);
           Breakpoint::hit();
           count_down(200'000);
         }
       })) {
    if (in_count_down(sample.ip) && !sample.branches.empty()) {
      ++(in_count_down(sample.branches[0].to) ? fresh : stale);
    }
  }
  ASSERT_EQ(breakpoint.hits(), 10U);
  EXPECT_EQ(stale, 0U) << kStockFault;
  EXPECT_GT(fresh, 60U) << kStockFault;
}

TEST(AmdLbrFault, NoStackSpansABreakpointWhenTheCountersAreReprogrammed) {
  const Breakpoint breakpoint;
  perf_event_attr attr = branch_event(kUserJumps, 200'000);
  attr.exclude_kernel = 1;
  const PerfEvent other(make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0));
  size_t entries_of_the_walk = 0;
  for (int turn = 0; turn < 5; ++turn) {
    const Samples samples = PerfEvent(attr).record([&] {
      const RealTime undisturbed;
      branch_walk(3);
      Breakpoint::hit();
      branch_walk(3);  // unrecorded
      other.enable();
      count_down(300'000);
      other.disable();
    });
    entries_of_the_walk +=
        std::ranges::count_if(samples.at(0).branches, in_walk, &perf_branch_entry::from);
  }
  EXPECT_EQ(entries_of_the_walk, 0U) << kStockFault;
}

TEST(AmdLbrFault, BranchCountersAreRefused) {
  constexpr uint64_t kCounters = 1U << 19;
  EXPECT_EQ(open_error(branch_event(kAnyUser | kCounters)), EOPNOTSUPP) << kStockFault;
}

/// Each stretch of branch_walk() that the stacks claim ran with no branch taken.
std::set<std::pair<uint64_t, uint64_t>> straight_runs(const std::function<void()>& work) {
  perf_event_attr attr = branch_event(kAnyUser, 2003);
  attr.exclude_kernel = 1;
  std::set<std::pair<uint64_t, uint64_t>> runs;
  for (const Sample& sample : PerfEvent(attr).record(work)) {
    for (size_t age = 1; age < sample.branches.size(); ++age) {
      if (in_walk(sample.branches[age].from) && in_walk(sample.branches[age - 1].from)) {
        runs.emplace(sample.branches[age].to, sample.branches[age - 1].from);
      }
    }
  }
  return runs;
}

TEST(AmdLbrFault, NoStackSpansAnotherCountersOverflow) {
  // Short walks too, or the way out of the loop would seldom be among them.
  const auto true_runs = straight_runs([] {
    walk();
    for (int round = 0; round < 10'000; ++round) {
      branch_walk(1 + round % 5);
    }
  });
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 997, 0);
  attr.exclude_kernel = 1;
  const PerfEvent other(attr);
  other.enable();
  const auto runs = straight_runs(walk);
  ASSERT_GT(runs.size(), 8U);
  EXPECT_THAT(runs, ::testing::IsSubsetOf(true_runs)) << kStockFault;
}

/// Needs a kernel with BPF.
using AmdLbrSnapshot = BranchSnapshots;

TEST_F(AmdLbrSnapshot, IsEmptyWithoutAnEvent) {
  EXPECT_EQ(snapshot_after([] { branch_walk(3); }).size(), 0U) << kStockFault;
}

TEST_F(AmdLbrSnapshot, OfAPartlyFilledStackHasItsTrueSize) {
  std::optional<PerfEvent> event;
  const auto walk_with_a_new_event = [&event] {
    event.emplace(branch_event(kUserJumps, 1'000'000'000), Target{}, Buffer{.pages = 1});
    event->enable();
    branch_walk(3);
  };
  const Branches branches = snapshot_after(walk_with_a_new_event, in_walk);
  const auto of_the_walk = std::ranges::count_if(branches, in_walk, &perf_branch_entry::from);
  EXPECT_GE(of_the_walk, 3);
  // What follows the true entries is left over from earlier snapshots, and can repeat the walk.
  EXPECT_LE(of_the_walk, 3) << kStockFault;
  EXPECT_LT(branches.size(), 16U) << kStockFault;
}

}  // namespace
}  // namespace softpmu::testing
