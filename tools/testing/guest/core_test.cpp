// SPDX-License-Identifier: GPL-2.0-only
// Faults of the core's sample path. guest_runs/core.cmake says which fail on the stock kernel.
#include <gmock/gmock.h>

#include "guest/intel/pebs.h"
#include "guest/support/kernel_symbol.h"
#include "guest/support/perf_event.h"
#include "guest/support/stock_fault.h"
#include "guest/support/survive.h"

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
  const Samples others = second.drain();
  ASSERT_GE(samples.size(), 20U);
  ASSERT_GE(others.size(), 20U);
  EXPECT_GE(std::ranges::count(samples, first.id(), &Sample::id), 20) << kStockFault;
  EXPECT_GE(std::ranges::count(others, second.id(), &Sample::id), 20) << kStockFault;
}

TEST(SharedSampleData, OneEventsCallChainIsNotInTheOthersSize) {
  // Whichever the kernel serves first, one of the others follows an event with a call chain.
  PerfEvent before(page_faults(PERF_SAMPLE_ADDR));
  const PerfEvent with_chain(page_faults(PERF_SAMPLE_CALLCHAIN));
  PerfEvent after(page_faults(PERF_SAMPLE_ADDR));
  before.enable();
  with_chain.enable();
  after.enable();
  fault_in_pages();
  after.disable();
  before.disable();
  for (PerfEvent* event : {&before, &after}) {
    ASSERT_GE(event->count(), 20U);
    Samples samples;
    // Parsing throws if a record's fields do not add up to its size.
    ASSERT_NO_THROW(samples = event->drain()) << kStockFault;
    EXPECT_GE(samples.size(), 20U);
    EXPECT_THAT(samples, ::testing::Each(::testing::Field(&Sample::addr, ::testing::Ne(0))));
  }
}

TEST(EmptyUserStack, LeavesTheNextFieldInPlace) {
  PerfEvent event(page_faults(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CODE_PAGE_SIZE));
  // The first round can fault in its own code, whose page then rightly has no size.
  event.record(fault_in_pages);
  const Samples samples = event.record(fault_in_pages);
  ASSERT_GE(samples.size(), 20U);
  EXPECT_THAT(samples,
              ::testing::Each(::testing::Field(&Sample::code_page_size, ::testing::Ge(k4K))))
      << kStockFault;
}

TEST(Skid, AUserEventsSampleHoldsNothingOfTheKernel) {
  perf_event_attr attr =
      make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 1009,
                PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CODE_PAGE_SIZE);
  attr.exclude_kernel = 1;
  attr.sample_regs_intr = 0xff;
  Samples samples = PerfEvent(attr).record([] { call_the_kernel(30'000); });
  std::erase_if(samples, [](const Sample& sample) { return sample.in_user_mode(); });
  ASSERT_GT(samples.size(), 10U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.ip, 0U) << kStockFault;
    ASSERT_THAT(sample.intr_regs, ::testing::IsEmpty()) << kStockFault;
    ASSERT_EQ(sample.code_page_size, 0U) << kStockFault;
  }
}

TEST(KernelPageSize, IsKnownFromAUsersTask) {
  PerfEvent clock(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1'000'000,
                            PERF_SAMPLE_IP | PERF_SAMPLE_CODE_PAGE_SIZE));
  // Samples come by the clock, so no fixed amount of work suits both silicon and a busy host.
  Samples samples = clock.record([&clock] {
    constexpr uint64_t kSampleBytes = 24;
    for (int turn = 0; turn < 100'000 && clock.page().data_head < 100 * kSampleBytes; ++turn) {
      call_the_kernel(100);
    }
  });
  std::erase_if(samples, [](const Sample& sample) { return sample.in_user_mode(); });
  ASSERT_GT(samples.size(), 10U);
  for (const Sample& sample : samples) {
    ASSERT_GE(sample.code_page_size, k4K) << kStockFault;
  }
}

/// The fewest instructions that the kernel needs for a page fault whose sample has these fields.
double cost_of_a_sampled_fault(uint64_t fields) {
  constexpr size_t kPages = 50;
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0);
  attr.exclude_user = 1;
  const PerfEvent instructions(attr);
  // A minor fault is counted once the page is mapped.
  const PerfEvent faults(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, fields));
  const Mapping fresh(kPages * k4K, k4K);
  instructions.enable();
  faults.enable();
  uint64_t fewest = UINT64_MAX;
  for (size_t page = 0; page < kPages; ++page) {
    const uint64_t before = instructions.count();
    static_cast<volatile char*>(fresh.data())[page * k4K] = 1;
    fewest = std::min(fewest, instructions.count() - before);
  }
  return static_cast<double>(fewest);
}

TEST(OneWalk, APhysicalAddressAddsLittleToAPageSize) {
  // Each sample has two words, and these two cost nothing but their output.
  const double no_walk = cost_of_a_sampled_fault(PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD);
  const double size = cost_of_a_sampled_fault(PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_PERIOD);
  const double both = cost_of_a_sampled_fault(PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_PHYS_ADDR);
  ASSERT_GT(size - no_walk, 30);
  EXPECT_LT(both - size, (size - no_walk) / 2) << kStockFault;
}

#ifdef __aarch64__
/// Loads from the kernel's text, and calls it. Unlike x86, arm64 reports the page faults to perf.
Samples faults_at_the_kernel(PerfEvent& event) {
  static const uint64_t text = kernel_symbol("_stext");
  Samples samples = event.record([] {
    survive(SIGSEGV, 1, [] { asm volatile("ldr xzr, [%0]" : : "r"(text)); });
    survive(SIGSEGV, 1, [] { asm volatile("br %0" : : "r"(text)); });
  });
  std::erase_if(samples, [](const Sample& sample) { return sample.addr != text; });
  return samples;
}

constexpr uint64_t kAddressesAndSizes =
    PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

TEST(ProbingTheKernel, GivesAnOrdinaryUserNoPageSize) {
  perf_event_attr attr = page_faults(kAddressesAndSizes);
  attr.exclude_kernel = 1;
  check(seteuid(1000), "seteuid");
  PerfEvent event(attr, {}, {.pages = 8});
  attr.sample_type |= PERF_SAMPLE_PHYS_ADDR;
  EXPECT_EQ(open_error(attr), EACCES);
  check(seteuid(0), "seteuid");

  const Samples samples = faults_at_the_kernel(event);
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_EQ(samples[0].data_page_size, 0U);
  EXPECT_EQ(samples[0].code_page_size, k4K);  // the load is the user's own
  EXPECT_EQ(samples[1].data_page_size, 0U);
  EXPECT_EQ(samples[1].code_page_size, 0U);
}

TEST(ProbingTheKernel, GivesThePageSizeToAnEventThatMayProfileIt) {
  PerfEvent event(page_faults(kAddressesAndSizes));
  const Samples samples = faults_at_the_kernel(event);
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_GE(samples[0].data_page_size, k4K) << kStockFault;
  EXPECT_GE(samples[1].code_page_size, k4K) << kStockFault;
}
#endif

#ifdef __x86_64__
TEST(LostRecord, LeavesTheNextSamplesTimeAlone) {
  perf_event_attr attr = pebs(kExactInstructions, 1009, PERF_SAMPLE_TIME);
  attr.sample_id_all = 1;
  PerfEvent event(attr, {}, {.pages = 1, .may_overflow = true});
  event.record([] { count_down(200'000); });
  const Samples samples = event.record([] { count_down(20'000); });
  ASSERT_GT(event.notices().lost_records, 0U);
  ASSERT_GT(samples.size(), 30U);
  EXPECT_TRUE(std::ranges::is_sorted(samples, {}, &Sample::time)) << kStockFault;
}
#endif

}  // namespace
}  // namespace softpmu::testing
