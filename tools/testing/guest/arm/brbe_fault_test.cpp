// SPDX-License-Identifier: GPL-2.0-only
// Situations in which a BRBE driver is known to go wrong.
#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <random>
#include <set>
#include <utility>

#include "guest/support/branch_event.h"
#include "guest/support/kernel_symbol.h"
#include "guest/support/stock_fault.h"
#include "guest/support/survive.h"

namespace softpmu::testing {
namespace {

bool crosses_levels(const perf_branch_entry& entry) { return entry.type >= PERF_BR_SYSCALL; }

void expect_only_user_branches(const Samples& samples) {
  const Branches branches = branches_of(samples);
  ASSERT_GT(branches.size(), 500U);
  for (const perf_branch_entry& entry : branches) {
    ASSERT_FALSE(is_kernel_address(entry.from) || is_kernel_address(entry.to)) << kStockFault;
    ASSERT_FALSE(crosses_levels(entry));
    ASSERT_EQ(entry.priv, PERF_BR_PRIV_USER);
  }
}

void expect_only_kernel_addresses(const Samples& samples) {
  const Branches branches = branches_of(samples);
  ASSERT_GT(branches.size(), 500U);
  for (const perf_branch_entry& entry : branches) {
    ASSERT_TRUE(is_kernel_address(entry.from) || (entry.from == 0 && crosses_levels(entry)))
        << kStockFault;
    ASSERT_TRUE(is_kernel_address(entry.to) || (entry.to == 0 && crosses_levels(entry)));
  }
}

TEST(BrbeFault, AnOverflowFreezesBeforeTheHandlerRuns) {
  const uint64_t handler = kernel_symbol("armv8pmu_handle_irq");
  // Whatever earlier tests have taught the predictor, it cannot know which system call is next.
  const Branches branches = branches_of(PerfEvent(branch_event(kAnyKernel, 5003)).record([] {
    std::mt19937 random(1);
    for (int turn = 0; turn < 2000; ++turn) {
      syscall(std::array{SYS_getppid, SYS_getuid}[random() % 2]);  // with no branch to learn from
    }
  }));
  EXPECT_GT(std::ranges::count_if(branches, [](auto each) { return each.cycles != 0; }), 500);
  EXPECT_GT(std::ranges::count_if(branches, [](auto each) { return each.mispred != 0; }), 0);
  EXPECT_EQ(std::ranges::count_if(branches, [handler](auto each) { return each.to == handler; }),
            0);
}

/// The parent walks and the child counts down, a few branches at a time.
void expect_no_leak_between_tasks(std::optional<perf_event_attr> unrelated) {
  run_on_cpu(0);
  const pid_t child = check(fork(), "fork");
  if (child == 0) {
    for (;;) {
      count_down(8);
      sched_yield();
    }
  }
  std::optional<PerfEvent> other;
  if (unrelated) {
    other.emplace(*unrelated).enable();
  }
  const Samples samples = PerfEvent(branch_event(kAnyUser, 10'007), whole_cpu(0)).record([] {
    for (int turn = 0; turn < 3000; ++turn) {
      branch_walk(1);
      sched_yield();
    }
  });
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);

  size_t parents = 0;
  size_t childs = 0;
  for (const Sample& sample : samples) {
    for (const perf_branch_entry& entry : sample.branches) {
      ASSERT_TRUE(!in_walk(entry.from) || std::cmp_equal(sample.tid, getpid()));
      ASSERT_TRUE(!in_count_down(entry.from) || std::cmp_equal(sample.tid, child));
      parents += in_walk(entry.from) ? 1 : 0;
      childs += in_count_down(entry.from) ? 1 : 0;
    }
  }
  EXPECT_GT(std::min(parents, childs), 100U);
}

TEST(BrbeFault, TasksDoNotSeeEachOthersBranches) { expect_no_leak_between_tasks(std::nullopt); }

TEST(BrbeFault, NorWhenOneHasAnUnrelatedEvent) {
  expect_no_leak_between_tasks(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0, 0));
  expect_no_leak_between_tasks(make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0));
}

TEST(BrbeFault, UserAndKernelEventsAtOnceEachSeeTheirOwn) {
  const Pair pair(kAnyUser, kAnyKernel, walk_and_call_the_kernel);
  expect_only_user_branches(pair.first);
  expect_only_kernel_addresses(pair.second);
}

TEST(BrbeFault, AUserEventSeesNoSystemCall) {
  expect_only_user_branches(PerfEvent(branch_event(kAnyUser)).record(walk_and_call_the_kernel));
}

TEST(BrbeFault, ExcludingTheKernelIsEnoughToHideIt) {
  perf_event_attr attr = branch_event(PERF_SAMPLE_BRANCH_ANY, 5003);
  attr.exclude_kernel = 1;
  expect_only_user_branches(PerfEvent(attr).record(walk_and_call_the_kernel));
}

TEST(BrbeFault, NoStackSpansAnExec) {
  run_on_cpu(0);
  // Waiting for the host's files would switch tasks, and that empties the buffer anyway.
  const Fd copy = memory_file("workload", read_file("workload"));
  const std::string program = path_of(copy);
  perf_event_attr attr =
      branch_event(PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_USER, 20'011);
  attr.exclude_kernel = 1;
  const Samples samples = PerfEvent(attr, whole_cpu(0)).record([&] {
    for (int turn = 0; turn < 10; ++turn) {
      if (fork() == 0) {
        const sched_param unpreempted{.sched_priority = 1};
        sched_setscheduler(0, SCHED_FIFO, &unpreempted);
        branch_walk(10);
        execl(program.c_str(), "workload", "count", "100000", nullptr);
        _exit(1);
      }
      wait(nullptr);
    }
  });
  size_t after_exec = 0;
  for (const Sample& sample : samples) {
    // Only the static program is linked this low. An interrupt that skids into the kernel gives 0.
    if (sample.ip != 0 && sample.ip < k1G) {
      ++after_exec;
      ASSERT_TRUE(
          std::ranges::none_of(sample.branches, [](auto each) { return in_walk(each.from); }))
          << kStockFault << "at " << std::hex << sample.ip;
    }
  }
  EXPECT_GT(after_exec, 20U);
}

TEST(BrbeFault, AnEntryKeepsNothingOfAFaultThatUsedItsSlot) {
  const Mapping fresh(2 * k2M, k4K);
  const Branches branches =
      branches_of(PerfEvent(branch_event(kAnyUser | kAnyKernel, 5003)).record([&fresh] {
        for (size_t offset = 0; offset < 2 * k2M; offset += k4K) {
          fresh.data()[offset] = 1;
        }
      }));
  EXPECT_GT(std::ranges::count_if(branches,
                                  [](auto each) {
                                    return each.type == PERF_BR_EXTEND_ABI &&
                                           each.new_type == PERF_BR_NEW_FAULT_DATA;
                                  }),
            0);
  for (const perf_branch_entry& entry : branches) {
    ASSERT_TRUE(entry.type == PERF_BR_EXTEND_ABI || entry.new_type == 0);
  }
}

TEST(BrbeFault, AUserBranchToZeroIsNotAHalfRecord) {
  const Pair pair(kAnyUser, kAnyKernel,
                  [] { survive(SIGSEGV, 1500, [] { asm volatile("br xzr"); }); });
  EXPECT_GT(std::ranges::count_if(branches_of(pair.first), [](auto each) { return each.to == 0; }),
            0);
  expect_only_kernel_addresses(pair.second);
}

TEST(BrbeFault, ABreakpointHasAnEntryRecord) {
  PerfEvent event(branch_event(kAnyUser | kAnyKernel, 5003));
  const Branches branches =
      branches_of(event.record([] { survive(SIGTRAP, 1500, [] { asm volatile("brk #0"); }); }));
  EXPECT_GT(std::ranges::count_if(branches,
                                  [](auto each) {
                                    return each.type == PERF_BR_EXTEND_ABI &&
                                           each.new_type == PERF_BR_ARM64_DEBUG_INST &&
                                           !is_kernel_address(each.from) &&
                                           is_kernel_address(each.to);
                                  }),
            0)
      << kStockFault;
}

TEST(BrbeFault, AWatchpointHasAnEntryRecord) {
  static volatile uint64_t watched;
  perf_event_attr attr = make_attr(PERF_TYPE_BREAKPOINT, 0, 0, 0);
  attr.bp_type = HW_BREAKPOINT_W;
  attr.bp_addr = reinterpret_cast<uint64_t>(&watched);
  attr.bp_len = sizeof watched;
  const PerfEvent watchpoint(attr);
  watchpoint.enable();
  const Branches branches =
      branches_of(PerfEvent(branch_event(kAnyUser | kAnyKernel, 5003)).record([] {
        for (int turn = 0; turn < 1500; ++turn) {
          watched = turn;
        }
      }));
  EXPECT_GT(std::ranges::count_if(branches,
                                  [](auto each) {
                                    return each.type == PERF_BR_EXTEND_ABI &&
                                           each.new_type == PERF_BR_ARM64_DEBUG_DATA;
                                  }),
            0)
      << kStockFault;
}

TEST(BrbeFault, CyclesOfAnotherEventsBranchesAreNotLost) {
  const Pair pair(kAnyUser, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER, walk);
  ASSERT_EQ(pair.first.size(), pair.second.size());
  size_t compared = 0;
  for (size_t index = 0; index < pair.first.size(); ++index) {
    std::vector<uint64_t> since_last_call;
    for (const perf_branch_entry& entry : pair.first[index].branches) {
      if (entry.type == PERF_BR_CALL || entry.type == PERF_BR_IND_CALL) {
        since_last_call.push_back(0);
      }
      if (!since_last_call.empty()) {
        since_last_call.back() += entry.cycles;
      }
    }
    const Branches& calls = pair.second[index].branches;
    ASSERT_EQ(calls.size(), since_last_call.size());
    for (size_t call = 0; call < calls.size(); ++call) {
      ASSERT_TRUE(calls[call].cycles == 0 || calls[call].cycles == since_last_call[call])
          << kStockFault;
      compared += calls[call].cycles != 0 ? 1 : 0;
    }
  }
  EXPECT_GT(compared, 1000U);
}

TEST(BrbeFault, CrossingRecordsLookTheSameBesideAUserEvent) {
  const auto shapes = [](const Samples& samples) {
    std::set<std::array<uint64_t, 3>> seen;
    for (const perf_branch_entry& entry : branches_of(samples)) {
      if (entry.type == PERF_BR_SYSCALL || (entry.type == PERF_BR_ERET && entry.to == 0)) {
        seen.insert({entry.type, entry.priv, entry.predicted});
      }
    }
    return seen;
  };
  const auto alone =
      shapes(PerfEvent(branch_event(kAnyKernel, 5003)).record(walk_and_call_the_kernel));
  EXPECT_EQ(alone.size(), 2U);
  EXPECT_EQ(shapes(Pair(kAnyKernel, kAnyUser, walk_and_call_the_kernel).first), alone)
      << kStockFault;
}

perf_event_attr frequent_user_event(uint64_t config) {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, config, 3001, PERF_SAMPLE_IP);
  attr.exclude_kernel = 1;
  return attr;
}

TEST(BrbeFault, AnInterruptThatLosesNothingKeepsTheHistory) {
  PerfEvent interrupter(frequent_user_event(PERF_COUNT_HW_CPU_CYCLES));
  interrupter.enable();
  perf_event_attr attr = branch_event(kAnyUser);
  attr.exclude_kernel = 1;
  // 64 branches take about a third of the interrupter's period.
  const Samples samples = PerfEvent(attr).record([] {
    for (int turn = 0; turn < 300'000; ++turn) {
      asm volatile(".rept 120; nop; .endr");
    }
  });
  ASSERT_GT(samples.size(), 150U);
  EXPECT_GT(interrupter.drain().size(), 1000U);
  const size_t depth = std::stoul(pmu_file(arm_pmu(), "caps/branches"));
  // A task switch rightly empties the buffer.
  EXPECT_LT(
      std::ranges::count_if(samples, [depth](auto& each) { return each.branches.size() < depth; }),
      samples.size() / 10)
      << kStockFault;
}

TEST(BrbeFault, NoStackSpansAnotherCountersFreeze) {
  const auto neighbours = [] {
    std::set<std::pair<uint64_t, uint64_t>> pairs;
    for (const Sample& sample : PerfEvent(branch_event(kAnyUser, 5003)).record(walk)) {
      for (size_t age = 1; age < sample.branches.size(); ++age) {
        if (in_walk(sample.branches[age].from) && in_walk(sample.branches[age].to) &&
            in_walk(sample.branches[age - 1].to)) {
          pairs.emplace(sample.branches[age].to, sample.branches[age - 1].from);
        }
      }
    }
    return pairs;
  };
  const auto undisturbed = neighbours();
  const PerfEvent freezer(frequent_user_event(PERF_COUNT_HW_INSTRUCTIONS));
  freezer.enable();
  EXPECT_GE(undisturbed.size(), 10U);
  EXPECT_EQ(neighbours(), undisturbed);
}

}  // namespace
}  // namespace softpmu::testing
