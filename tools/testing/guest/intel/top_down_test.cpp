// SPDX-License-Identifier: GPL-2.0-only
// SLOTS and PERF_METRICS, through the kernel's events for them.
#include <gtest/gtest.h>

#include <deque>

#include "guest/intel/pebs.h"
#include "workloads/bottlenecks.h"

namespace softpmu::testing {
namespace {

constexpr uint64_t kSlots = 0x0400;
constexpr uint64_t kFirstMetric = 0x8000;
enum Metric : size_t { kRetiring, kBadSpeculation, kFrontEnd, kBackEnd };

/// The four shares of the slots that `work` takes in user space.
std::vector<double> shares_of(const std::function<void()>& work) {
  perf_event_attr attr = make_attr(PERF_TYPE_RAW, kSlots, 0, 0);
  attr.exclude_kernel = 1;
  const PerfEvent slots(attr, {}, {.pages = 1});
  std::deque<PerfEvent> metrics;
  for (uint64_t byte = 0; byte <= kBackEnd; ++byte) {
    attr.config = kFirstMetric + (byte << 8);
    metrics.emplace_back(Twins::enabled(attr), Target{.group = slots.fd()}, Buffer{.pages = 1});
  }
  slots.enable();
  work();
  slots.disable();

  std::vector<double> shares;
  shares.reserve(metrics.size());
  for (const PerfEvent& metric : metrics) {
    shares.push_back(static_cast<double>(metric.count()) / static_cast<double>(slots.count()));
  }
  // The kernel ignores a share that rounding has made smaller, so each task switch can add a
  // little.
  EXPECT_NEAR(shares[kRetiring] + shares[kBadSpeculation] + shares[kFrontEnd] + shares[kBackEnd], 1,
              0.05);
  return shares;
}

TEST(TopDown, EachLoopIsBoundByItsOwnCause) {
  EXPECT_GT(shares_of([] { add_independently(100'000); })[kRetiring], 0.9);
  EXPECT_GT(shares_of([] { branch_walk(100'000); })[kBadSpeculation], 0.2);
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  EXPECT_GT(shares_of([link] { chase(link, 50'000); })[kBackEnd], 0.95);
}

TEST(TopDown, SharesSurviveTaskSwitches) {
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  const auto in_turns = [&link](bool sleeps) {
    return shares_of([&link, sleeps] {
      for (int turn = 0; turn < 10; ++turn) {
        add_independently(100'000);
        link = chase(link, 3000);
        if (sleeps) {
          usleep(200);
        }
      }
    });
  };
  const std::vector<double> unbroken = in_turns(false);
  EXPECT_NEAR(unbroken[kRetiring], 0.55, 0.25);
  EXPECT_NEAR(in_turns(true)[kRetiring], unbroken[kRetiring], 0.05);
}

}  // namespace
}  // namespace softpmu::testing
