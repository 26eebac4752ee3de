// SPDX-License-Identifier: GPL-2.0-only
// Faults of the core's sample path. Each of these fails on the stock kernel.
#include <gmock/gmock.h>

#include "guest/pebs.h"
#include "guest/perf_event.h"

namespace softpmu::testing {
namespace {

perf_event_attr page_faults(uint64_t sample_type) {
  return make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1, sample_type);
}

void fault_in_pages() {
  const Mapping fresh(20 * k4K, k4K);
  std::fill_n(static_cast<volatile char*>(fresh.data()), 20 * k4K, 1);
}

TEST(SharedSampleData, EachSoftwareEventGetsItsOwnId) {
  PerfEvent first(page_faults(PERF_SAMPLE_ID));
  PerfEvent second(page_faults(PERF_SAMPLE_ID));
  second.enable();
  const Samples samples = first.record(fault_in_pages);
  second.disable();
  EXPECT_GE(std::ranges::count(samples, first.id(), &Sample::id), 20);
  EXPECT_GE(std::ranges::count(second.drain(), second.id(), &Sample::id), 20);
}

TEST(SharedSampleData, OneEventsCallChainIsNotInTheOthersSize) {
  // Whichever the kernel serves first, one of the others follows an event with a call chain.
  PerfEvent before(page_faults(PERF_SAMPLE_ADDR));
  const PerfEvent with_chain(page_faults(PERF_SAMPLE_CALLCHAIN));
  PerfEvent after(page_faults(PERF_SAMPLE_ADDR));
  before.enable();
  with_chain.enable();
  const Samples samples = after.record(fault_in_pages);
  before.disable();
  EXPECT_GE(before.drain().size(), 20U);
  EXPECT_GE(samples.size(), 20U);
  EXPECT_THAT(samples, ::testing::Each(::testing::Field(&Sample::addr, ::testing::Ne(0))));
}

TEST(EmptyUserStack, LeavesTheNextFieldInPlace) {
  const Samples samples =
      PerfEvent(page_faults(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CODE_PAGE_SIZE))
          .record(fault_in_pages);
  ASSERT_GE(samples.size(), 20U);
  EXPECT_THAT(samples,
              ::testing::Each(::testing::Field(&Sample::code_page_size, ::testing::Ge(k4K))));
}

TEST(Skid, AUserEventsSampleHoldsNothingOfTheKernel) {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 1009,
                                   PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR);
  attr.exclude_kernel = 1;
  attr.sample_regs_intr = 0xff;
  Samples samples = PerfEvent(attr).record([] { call_the_kernel(30'000); });
  std::erase_if(samples, [](const Sample& sample) { return sample.in_user_mode(); });
  ASSERT_GT(samples.size(), 10U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.ip, 0U);
    ASSERT_THAT(sample.intr_regs, ::testing::IsEmpty());
  }
}

TEST(KernelPageSize, IsKnownFromAUsersTask) {
  Samples samples = PerfEvent(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 200'000,
                                        PERF_SAMPLE_IP | PERF_SAMPLE_CODE_PAGE_SIZE))
                        .record([] { call_the_kernel(200'000); });
  std::erase_if(samples, [](const Sample& sample) { return sample.in_user_mode(); });
  ASSERT_GT(samples.size(), 10U);
  for (const Sample& sample : samples) {
    ASSERT_GE(sample.code_page_size, k4K);
  }
}

#ifdef __x86_64__
TEST(LostRecord, LeavesTheNextSamplesTimeAlone) {
  perf_event_attr attr = pebs(kExactInstructions, 1009, PERF_SAMPLE_TIME);
  attr.sample_id_all = 1;
  PerfEvent event(attr, {}, {.pages = 1, .may_overflow = true});
  event.record([] { count_down(200'000); });
  const Samples samples = event.record([] { count_down(20'000); });
  ASSERT_GT(event.notices().lost_records, 0U);
  ASSERT_GT(samples.size(), 30U);
  EXPECT_TRUE(std::ranges::is_sorted(samples, {}, &Sample::time));
}
#endif

}  // namespace
}  // namespace softpmu::testing
