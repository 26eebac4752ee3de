// SPDX-License-Identifier: GPL-2.0-only
// Ways in which PEBS drains have gone wrong.
#include <asm/perf_regs.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <utility>

#include "guest/intel/pebs.h"
#include "guest/support/stock_fault.h"
#include "guest/x86/x86.h"

namespace softpmu::testing {
namespace {

class PebsFault : public ::testing::Test {
 protected:
  void SetUp() override { run_on_cpu(0); }
  void TearDown() override { expect_clean_log(); }
};

TEST_F(PebsFault, TwoReadsInARowCountRecordsThenThePartialPeriod) {
  const PerfEvent event(pebs(kExactInstructions, 100'003));
  event.enable();
  count_down(520'000);
  const uint64_t first = event.count();
  count_down(5000);
  const uint64_t second = event.count();
  EXPECT_NEAR(first, 1'042'000, 2000);
  EXPECT_NEAR(second - first, 11'000, 1000);
}

TEST_F(PebsFault, APeriodCarriesOverTaskSwitches) {
  const Samples samples = PerfEvent(pebs(kExactInstructions, 200'003)).record([] {
    for (int turn = 0; turn < 210; ++turn) {
      count_down(5000);
      usleep(200);
    }
  });
  EXPECT_EQ(samples.size(), 10U);
}

TEST_F(PebsFault, ADrainAtATaskSwitchNamesTheOldTaskAndDoesNotThrottle) {
  const SampleRateLimit limit(250);
  PerfEvent event(pebs(kExactInstructions, 1009, PERF_SAMPLE_TID), whole_cpu(0));
  const Samples samples = event.record([] {
    for (int turn = 0; turn < 10; ++turn) {
      if (fork() == 0) {
        count_down(20'000);
        _exit(0);
      }
      branch_walk(2000);
      wait(nullptr);
    }
  });
  EXPECT_GT(samples_in_count_down(samples), 350U);
  for (const Sample& sample : samples) {
    if (in_count_down(sample.ip) || in_walk(sample.ip)) {
      ASSERT_EQ(std::cmp_equal(sample.tid, getpid()), in_walk(sample.ip));
    }
  }
  EXPECT_EQ(event.notices().throttles, 0U);
}

TEST_F(PebsFault, AnotherCountersOverflowGivesAnArmedEventNoInexactSample) {
  PerfEvent cycles(make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 20'011, PERF_SAMPLE_IP));
  cycles.enable();
  const Samples samples = PerfEvent(pebs(kReturns, 32)).record([] {
    for (int turn = 0; turn < 1000; ++turn) {
      count_down(4000);
    }
  });
  EXPECT_GT(cycles.drain().size(), 150U);
  EXPECT_GE(samples.size(), 25U);
  EXPECT_TRUE(std::ranges::all_of(samples, &Sample::exact));
}

TEST_F(PebsFault, AThrottledEventStopsAndResumes) {
  PerfEvent event(pebs(kExactInstructions, 5003, PERF_SAMPLE_CALLCHAIN));
  {
    const SampleRateLimit limit(500);
    const size_t samples = event.record([] { count_down(20'000'000); }).size();
    EXPECT_GT(event.notices().throttles, 2U);
    EXPECT_LT(samples, 4000U);
    EXPECT_NEAR(samples * 5003.0, event.count(), 5003 * 2);
  }
  event.enable();
  usleep(20'000);
  event.drain();
  EXPECT_NEAR(event.record([] { count_down(500'000); }).size(), 200, 20);
}

TEST_F(PebsFault, ACallChainStartsFromTheInterrupt) {
  const Samples samples =
      PerfEvent(pebs(kReturns, 1009, PERF_SAMPLE_CALLCHAIN)).record([] { branch_walk(100'000); });
  size_t moved_on = 0;
  for (const Sample& sample : samples) {
    const auto user = std::ranges::find(sample.callchain, PERF_CONTEXT_USER);
    ASSERT_GE(sample.callchain.end() - user, 2);
    moved_on += in_walk(sample.ip) && in_walk(user[1]) && user[1] != sample.ip ? 1 : 0;
  }
  EXPECT_GT(moved_on, 150U);
}

/// Where the period changes, a sample must carry the count since the one before.
void expect_elapsed_periods(perf_event_attr attr) {
  attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ;
  attr.freq = 1;
  const Samples samples = PerfEvent(attr).record([] {
    // Each phase runs at another speed, so that the period keeps changing.
    for (int phase = 0; phase < 10; ++phase) {
      count_down(1'000'000);
      call_the_kernel(10'000);
    }
  });
  constexpr double kSkid = 400;
  double changed = 0;
  double right = 0;
  for (size_t index = 1; index + 1 < samples.size(); ++index) {
    const auto period = static_cast<double>(samples[index].period);
    const auto elapsed = samples[index].readings[0].value - samples[index - 1].readings[0].value;
    if (std::abs(period - static_cast<double>(samples[index - 1].period)) > 2 * kSkid) {
      ++changed;
      right += std::abs(static_cast<double>(elapsed) - period) <= kSkid ? 1 : 0;
    }
  }
  EXPECT_GT(changed, 20);
  // When the kernel cuts a long period short, the part that has gone by is in no sample.
  EXPECT_GT(right, 0.8 * changed) << kStockFault;
}

TEST_F(PebsFault, APreciseSampleCarriesThePeriodThatElapsed) {
  expect_elapsed_periods(pebs(kExactInstructions, 1000));
}

TEST_F(PebsFault, APlainSampleCarriesThePeriodThatElapsed) {
  perf_event_attr attr = pebs(kInstructions, 1000);
  attr.precise_ip = 0;
  expect_elapsed_periods(attr);
}

TEST_F(PebsFault, ALargeEventWithoutRecordsHasACurrentCount) {
  const PerfEvent often(pebs(kExactInstructions, 10'007));
  const PerfEvent seldom(pebs(kBranches, 1'000'000'007));
  often.enable();
  seldom.enable();
  // A task switch would drain the buffer, and leave it empty for the read.
  for (int turn = 1; turn <= 5; ++turn) {
    count_down(100'000);
    ASSERT_GE(seldom.count(), turn * 100'000U) << kStockFault;
  }
}

TEST_F(PebsFault, UserRegistersComeFromTheRecord) {
  const std::vector<uint64_t> values(100'000, 0x1234);
  perf_event_attr attr = pebs(kAllLoads, 1009, PERF_SAMPLE_REGS_USER);
  attr.sample_regs_user = 1U << PERF_REG_X86_AX;
  const Samples samples =
      at_ip(PerfEvent(attr).record([&values] { probe_values(values.data(), values.size()); }),
            probe_load);
  ASSERT_GT(samples.size(), 90U);
  for (const Sample& sample : samples) {
    ASSERT_THAT(sample.user_regs, ::testing::ElementsAre(0x1234)) << kStockFault;
  }
}

TEST_F(PebsFault, WaitingRecordsCountAsTheOldPeriod) {
  const PerfEvent event(pebs(kExactInstructions, 5003));
  event.enable();
  count_down(100'000);
  ASSERT_EQ(event.set_period(1'000'000), 0);
  EXPECT_NEAR(event.count(), 200'000, 3000) << kStockFault;
}

TEST_F(PebsFault, WaitingRecordsStayWithTheirEventWhenItLosesItsCounter) {
  // To enable a task's event stops and drains the task's others, but not the CPU's.
  const PerfEvent first(pebs(kAllStores, 1'000'000'007), whole_cpu(0));
  PerfEvent moved(pebs(kBranches, 5003), whole_cpu(0));
  // It has fewer counters to choose from, and so takes that one.
  PerfEvent newcomer(
      one_at_a_time(pebs(has_adaptive_pebs() ? kAllLoads : kExactInstructions, 1'000'000'007)));
  first.enable();
  const Samples samples = moved.record([&newcomer] {
    count_down(101'000);
    newcomer.enable();
    count_down(6000);
  });
  newcomer.disable();
  EXPECT_EQ(samples.size(), 21U) << kStockFault;
  EXPECT_TRUE(newcomer.drain().empty()) << kStockFault;
}

TEST_F(PebsFault, APreciseEventMustSample) {
  EXPECT_EQ(open_error(pebs(kExactInstructions, 0)), EINVAL);
}

/// Formats 2 and 3, whose fixed counters have no PEBS.
using OlderPebsFault = PebsFault;

TEST_F(OlderPebsFault, LoadLatencyOnCounter0DoesNotHideFixedCounter0) {
  constexpr uint32_t kPebsEnable = 0x3f1;
  const PerfEvent loads(slow_loads(30, 1009));
  loads.enable();
  ASSERT_EQ(Msrs().read(kPebsEnable), 0x1'0000'0001U);
  perf_event_attr attr =
      make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 20'003, PERF_SAMPLE_IP);
  attr.exclude_kernel = 1;
  EXPECT_NEAR(PerfEvent(attr).record([] { count_down(1'000'000); }).size(), 100, 1);
}

/// And later formats.
using PebsFormat3Fault = PebsFault;

TEST_F(PebsFormat3Fault, RecordsAndSoftwareEventsShareATimeBase) {
  PerfEvent faults(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1,
                             PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
  const Mapping fresh(2 * k4K, k4K);
  faults.enable();
  Samples samples = PerfEvent(pebs(kExactInstructions, 5003, PERF_SAMPLE_TIME)).record([&fresh] {
    *static_cast<volatile char*>(fresh.data()) = 1;
    count_down(200'000);
    *static_cast<volatile char*>(fresh.data() + k4K) = 1;
  });
  Samples bounds = faults.drain();
  std::erase_if(bounds, [&fresh](const Sample& each) {
    return each.addr - reinterpret_cast<uint64_t>(fresh.data()) >= 2 * k4K;
  });
  std::erase_if(samples, [](const Sample& each) { return !in_count_down(each.ip); });
  ASSERT_EQ(bounds.size(), 2U);
  ASSERT_GT(samples.size(), 70U);
  EXPECT_GT(samples.front().time, bounds[0].time);
  EXPECT_LT(samples.back().time, bounds[1].time);
}

TEST_F(PebsFormat3Fault, ThrottlingTheFirstOfAGroupSparesTheSecondsRecords) {
  const SampleRateLimit limit(500);
  Twins twins(pebs(instructions_for_twins(), 5003, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_TIME));
  const Samples first = twins.first.record(count_two_million_for_twins);
  const Samples second = twins.second.drain();
  EXPECT_GT(twins.first.notices().throttles, 0U);
  // The second record of a tick throttles. Later ones differ, since a tick restarts only leaders.
  EXPECT_EQ(second.at(0).time, first.at(0).time);
  EXPECT_EQ(second.at(1).time, first.at(1).time);
}

TEST_F(PebsFormat3Fault, AGroupReadInsideTheDrainSeesFinalCounts) {
  perf_event_attr attr = pebs(instructions_for_twins(), 20'003, PERF_SAMPLE_READ);
  attr.read_format = PERF_FORMAT_GROUP;
  Twins twins(attr);
  const Samples samples = twins.first.record(count_two_million_for_twins);
  ASSERT_NEAR(samples.size(), 100, 1);
  for (size_t index = 0; index < samples.size(); ++index) {
    for (const Reading& reading : samples[index].readings) {
      ASSERT_NEAR(reading.value, (index + 1) * 20'003.0, 1000) << kStockFault;
    }
  }
}

using PebsFormat2Fault = PebsFault;

TEST_F(PebsFormat2Fault, ARecordWithoutAStatusGoesToTheOnlyEvent) {
  constexpr uint32_t kStatusReset = 0x390;
  const Msrs msrs;
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  // Acknowledging after each miss clears the status of every counter that is armed.
  const Samples samples = PerfEvent(slow_loads(128, 32)).record([&] {
    for (int turn = 0; turn < 2500; ++turn) {
      link = chase(link, 1);
      msrs.write(kStatusReset, 0xf);
    }
  });
  EXPECT_GT(at_chase_load(samples).size(), 40U) << kStockFault;
}

TEST_F(PebsFormat2Fault, CollisionsCountTowardsThrottling) {
  const SampleRateLimit limit(500);
  Twins twins(pebs(kInstructions, 5003, PERF_SAMPLE_CALLCHAIN));
  twins.first.record([] { count_down(500'000); });
  // A tick restarts only the leader, so the second never has a record to itself.
  EXPECT_TRUE(twins.second.drain().empty());
  EXPECT_GE(twins.second.notices().lost_samples, 2U);
  EXPECT_GT(twins.second.notices().throttles, 0U);
}

TEST_F(PebsFormat2Fault, ACollidedRecordIsCountedAndItsCounterRestarted) {
  for (const perf_event_attr& attr :
       {pebs(kInstructions, 20'003), one_at_a_time(pebs(kInstructions, 20'003))}) {
    Twins twins(attr);
    const size_t samples = twins.first.record([] { count_down(1'000'000); }).size();
    EXPECT_NEAR(samples + twins.first.notices().lost_samples, 100, 1) << kStockFault;
    EXPECT_NEAR(twins.first.count(), 2'000'000, 5000) << kStockFault;
  }
}

/// Needs a long --skid.
using PebsLateInterrupt = PebsFault;

TEST_F(PebsLateInterrupt, ARecordSurvivesARewriteOfItsCounter) {
  PerfEvent event(one_at_a_time(pebs(kExactInstructions, 50'000)), whole_cpu(0));
  const Samples samples = event.record([&event] {
    count_down(30'000);
    ASSERT_EQ(event.page().data_head, 0U) << "the interrupt came too soon";
    ASSERT_EQ(event.set_period(1'000'000'000), 0);
    branch_walk(300'000);
  });
  ASSERT_EQ(samples.size(), 1U) << kStockFault;
  EXPECT_TRUE(in_count_down(samples[0].ip));
}

}  // namespace
}  // namespace softpmu::testing
