// SPDX-License-Identifier: GPL-2.0-only
// The modelled core counters, through the kernel's stock driver.
#include <gtest/gtest.h>

#include "guest/support/perf_event.h"
#include "workloads/memory.h"

namespace softpmu::testing {
namespace {

double count_of(const perf_event_attr& attr, const std::function<void()>& work) {
  PerfEvent event(attr);
  event.record(work);
  return static_cast<double>(event.count());
}

TEST(Counters, CountAKnownLoop) {
  const auto count = [](uint64_t event) {
    return count_of(user_event(PERF_TYPE_HARDWARE, event), [] { count_down(1'000'000); });
  };
  EXPECT_NEAR(count(PERF_COUNT_HW_INSTRUCTIONS), 2'000'000, 2000);
  EXPECT_NEAR(count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS), 1'000'000, 2000);
  EXPECT_LT(count(PERF_COUNT_HW_BRANCH_MISSES), 10'000);
  EXPECT_NEAR(count(PERF_COUNT_HW_CPU_CYCLES), 1'000'000, 200'000);
}

TEST(Counters, SeeTlbMissesOnlyWithSmallPages) {
  const auto misses = [](size_t page_size) {
    Mapping mapping(32 * k2M, page_size);
    void* link = mapping.link_lines(32 * k2M);
    return count_of(user_event(PERF_TYPE_HW_CACHE,
                               PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_RESULT_MISS << 16),
                    [link] { chase(link, 100'000); });
  };
  EXPECT_GT(misses(k4K), 70'000);
  EXPECT_LT(misses(k2M), 2'000);
}

TEST(Counters, InterruptOncePerPeriod) {
  PerfEvent event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 10'000));
  EXPECT_NEAR(event.record([] { count_down(1'000'000); }).size(), 200, 1);
}

#ifdef __x86_64__
TEST(Counters, CanBeReadFromUserSpace) {
  const PerfEvent event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS));
  event.enable();
  ASSERT_NE(event.page().index, 0U);
  const auto index = static_cast<int>(event.page().index - 1);
  const uint64_t before = __builtin_ia32_rdpmc(index);
  count_down(10'000);
  EXPECT_NEAR(__builtin_ia32_rdpmc(index) - before, 20'000, 100);
}
#endif

}  // namespace
}  // namespace softpmu::testing
