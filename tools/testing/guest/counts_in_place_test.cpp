// SPDX-License-Identifier: GPL-2.0-only
// Translated code counts instructions and branches by itself, while no event needs the whole model.
// It must give the very same counts.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "guest/support/perf_event.h"
#include "guest/support/places.h"
#include "workloads/memory.h"

namespace softpmu::testing {
namespace {

/// The whole model runs on for a while after its last event, and this outlasts that.
void wait_until_the_model_stops() { count_down(10'000'000); }

class CountsInPlace : public ::testing::TestWithParam<uint64_t> {
 protected:
  /// Has every kind of branch, system calls, and faults in the middle of a block.
  void work() const {
    madvise(pages_.data(), kPages * k4K, MADV_DONTNEED);
    for (size_t page = 0; page < kPages; ++page) {
      pages_.data()[page * k4K] = 1;
      getppid();
    }
    branch_walk(20'000);
  }

  /// Of the work: first alone, then beside the other event, and then alone again.
  [[nodiscard]] uint64_t count_around(const perf_event_attr& other_attr) const {
    const PerfEvent other(other_attr);
    PerfEvent event(user_event(PERF_TYPE_HARDWARE, GetParam()));
    wait_until_the_model_stops();
    event.record([&] {
      work();
      other.enable();
      work();
      other.disable();
      wait_until_the_model_stops();
      work();
    });
    return event.count();
  }

  static constexpr size_t kPages = 200;
  Mapping pages_{kPages * k4K, k4K};
};

TEST_P(CountsInPlace, AreTheSameWhetherOrNotTheWholeModelTakesOver) {
  const perf_event_attr idle = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  const perf_event_attr cycles = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
  ASSERT_GT(count_around(idle), 10'000'000U);  // this one includes the dynamic linker's work
  const uint64_t in_place = count_around(idle);
  EXPECT_EQ(count_around(cycles), in_place);

  const PerfEvent throughout(cycles);
  throughout.enable();
  EXPECT_EQ(count_around(idle), in_place);
}

TEST_P(CountsInPlace, OverflowOnTime) {
  constexpr uint64_t kPeriod = 20'000'000;
  const uint64_t in_a_turn = GetParam() == PERF_COUNT_HW_INSTRUCTIONS ? 2 : 1;
  PerfEvent event(user_event(PERF_TYPE_HARDWARE, GetParam(), kPeriod));
  wait_until_the_model_stops();
  const Samples samples = event.record([=] {
    count_down((kPeriod - 1000) / in_a_turn);
    branch_walk(1000);
    count_down(1'000'000);
  });
  ASSERT_EQ(samples.size(), 1U);
  EXPECT_TRUE(in_walk(samples[0].ip));
}

INSTANTIATE_TEST_SUITE_P(Both, CountsInPlace,
                         ::testing::Values(PERF_COUNT_HW_INSTRUCTIONS,
                                           PERF_COUNT_HW_BRANCH_INSTRUCTIONS));

}  // namespace
}  // namespace softpmu::testing
