// SPDX-License-Identifier: GPL-2.0-only
// Periods so short that the return from the PMU's NMI uses them up. The kernel throttles such an
// event, and the program runs for what is left of the tick.
#include <gtest/gtest.h>
#include <sys/ioctl.h>

#include "guest/amd/ibs.h"

namespace softpmu::testing {
namespace {

/// More than the kernel allows in one tick. Then the event stops itself, so the test cannot hang.
constexpr size_t kMostSamples = 10'000;

void expect_a_storm_to_take_little_time(perf_event_attr attr) {
  attr.sample_type |= PERF_SAMPLE_TIME;
  PerfEvent event(attr);
  check(ioctl(event.fd(), PERF_EVENT_IOC_REFRESH, kMostSamples), "PERF_EVENT_IOC_REFRESH");
  event.disable();
  const Samples samples = event.drain();
  ASSERT_GT(samples.size(), 1000U);
  // The clocks run in only one gap of 29, which is enough for frequency mode to get out of a storm.
  size_t gaps_with_time = 0;
  for (size_t index = 100; index < 1000; ++index) {
    gaps_with_time += samples[index + 1].time != samples[index].time ? 1 : 0;
  }
  EXPECT_NEAR(gaps_with_time, 900 / 29.0, 2);
  EXPECT_GT(event.notices().throttles, 0U);
}

TEST(AmdNmiStorm, OfACounterLeavesTheTickToTheProgram) {
  expect_a_storm_to_take_little_time(
      make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 100, 0));
}

TEST(AmdNmiStorm, SoDoesOneOfIbs) { expect_a_storm_to_take_little_time(ibs_fetch(0x10)); }

}  // namespace
}  // namespace softpmu::testing
