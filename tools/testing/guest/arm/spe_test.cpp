// SPDX-License-Identifier: GPL-2.0-only
// SPE through Linux's own driver, which is the model's judge.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "guest/arm/spe_event.h"
#include "guest/support/as_user.h"
#include "guest/support/branch_event.h"
#include "guest/support/pagemap.h"
#include "guest/support/stock_fault.h"

// Loops whose lengths divide 1025, the default interval.
asm(R"(
  .text
  .irp length, 5, 41
  .globl loop_of_\length
loop_of_\length:
  .rept \length - 2
  nop
  .endr
  subs x0, x0, #1
  b.ne loop_of_\length
  ret
  .endr
)");
extern "C" void loop_of_5(uint64_t turns);
extern "C" void loop_of_41(uint64_t turns);

namespace softpmu::testing {
namespace {

using ::testing::Each;
using ::testing::Field;
using Kind = SpeRecord::Kind;

constexpr uint64_t kL1Refill = 1U << 3;
constexpr uint64_t kNotTaken = 1U << 6;
constexpr uint64_t kMispredicted = 1U << 7;

perf_event_attr in_user_code(uint64_t config) {
  perf_event_attr attr = spe_event(config);
  attr.exclude_kernel = 1;
  return attr;
}

/// Has every kind of op, with loads that hit and loads that miss.
void mixed_work() {
  static Mapping mapping(k2M, k2M);
  static void* const link = mapping.link_lines(k2M);
  chase(link, 50'000);
  branch_walk(20'000);
  for (int turn = 0; turn < 20'000; ++turn) {
    *static_cast<volatile char*>(mapping.data() + 8) = 1;
  }
}

TEST(Spe, ALoadHasItsAddressAndThePhysicalOneOfPagemap) {
  for (const size_t page_size : {k4K, k2M}) {
    Mapping mapping(2 * k2M, page_size);
    void* link = mapping.link_lines(2 * k2M);
    SpeRecords loads =
        SpeEvent(spe_event(spe::kPhysicalAddresses)).record([link] { chase(link, 300'000); });
    std::erase_if(loads, [](const SpeRecord& each) { return each.pc != chase_load; });
    EXPECT_GT(loads.size(), 200U);
    for (const SpeRecord& load : loads) {
      const uint64_t addr = load.addr.value_or(0);
      ASSERT_EQ(load.kind, Kind::Load);
      ASSERT_LT(addr - reinterpret_cast<uint64_t>(mapping.data()), 2 * k2M);
      ASSERT_EQ(addr % 64, 0U);
      ASSERT_EQ(load.phys_addr, phys_from_pagemap(addr));
    }
  }
}

TEST(Spe, AShortLoopDoesNotAliasWithTheDefaultInterval) {
  for (const auto& [loop, length] : {std::pair{&loop_of_5, 5U}, {&loop_of_41, 41U}}) {
    constexpr uint64_t kSamplesEach = 200;
    const auto run = [function = loop] { function(1025 * kSamplesEach); };
    std::map<uint64_t, double> samples;
    double total = 0;
    for (const SpeRecord& record : SpeEvent(in_user_code(0)).record(run)) {
      if (const uint64_t index = (record.pc - reinterpret_cast<uint64_t>(loop)) / 4;
          index < length) {
        ++samples[index];
        ++total;
      }
    }
    EXPECT_EQ(samples.size(), length);
    EXPECT_THAT(samples,
                Each(::testing::Pair(::testing::_, ::testing::DoubleNear(kSamplesEach, 80))));
    EXPECT_NEAR(total / length, kSamplesEach, 0.02 * kSamplesEach);
  }
}

TEST(Spe, TheTypeFilterKeepsAnyOfItsKinds) {
  using Kinds = std::set<Kind>;
  const auto kinds = [](uint64_t config) {
    Kinds seen;
    for (const SpeRecord& record : SpeEvent(in_user_code(config)).record(mixed_work)) {
      seen.insert(record.kind);
    }
    return seen;
  };
  EXPECT_EQ(kinds(0), (Kinds{Kind::Other, Kind::Load, Kind::Store, Kind::Branch}));
  EXPECT_EQ(kinds(spe::kLoads), Kinds{Kind::Load});
  EXPECT_EQ(kinds(spe::kStores | spe::kBranches), (Kinds{Kind::Store, Kind::Branch}));
}

TEST(Spe, EventsAndLatencyFilterTogether) {
  perf_event_attr attr = in_user_code(0);
  attr.config1 = kMispredicted;
  const SpeRecords mispredicted = SpeEvent(attr).record([] { branch_walk(200'000); });
  EXPECT_GT(mispredicted.size(), 50U);
  EXPECT_THAT(mispredicted, Each(Field(&SpeRecord::kind, Kind::Branch)));

  attr.config1 = kL1Refill;
  const SpeRecords misses = SpeEvent(attr).record(mixed_work);
  EXPECT_GT(std::ranges::count(misses, chase_load, &SpeRecord::pc), 20);
  attr.config2 = 4000;
  const SpeRecords slow_misses = SpeEvent(attr).record(mixed_work);
  EXPECT_THAT(slow_misses, Each(Field(&SpeRecord::total_latency, ::testing::Ge(4000U))));
  attr.config1 = 0;
  attr.config2 = 15;
  const SpeRecords slow = SpeEvent(attr).record(mixed_work);
  EXPECT_GT(slow.size(), 20U);
  EXPECT_THAT(slow, Each(Field(&SpeRecord::total_latency, ::testing::Ge(15U))));
}

TEST(Spe, ABranchHasItsOutcomeAndIfTakenItsTarget) {
  std::map<uint64_t, std::set<std::optional<uint64_t>>> targets;
  for (const SpeRecord& record :
       SpeEvent(in_user_code(spe::kBranches)).record([] { branch_walk(100'000); })) {
    if (in_walk(record.pc)) {
      ASSERT_EQ(record.target.has_value(), (record.events & kNotTaken) == 0);
      targets[record.pc].insert(record.target);
    }
  }
  // Three conditions, of which two go both ways; two jumps, three calls and their returns.
  EXPECT_EQ(targets.size(), 11U);
  EXPECT_EQ(std::ranges::count_if(targets, [](auto& each) { return each.second.size() == 2; }), 2);
}

TEST(Spe, TimestampsAreTheGenericTimers) {
  const auto now = [] {
    uint64_t count = 0;
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
    return count;
  };
  uint64_t last = now();
  const SpeRecords records = SpeEvent(spe_event(spe::kTimestamps)).record([] {
    count_down(100'000);
    usleep(20'000);
    count_down(100'000);
  });
  ASSERT_GT(records.size(), 300U);
  for (const SpeRecord& record : records) {
    ASSERT_GE(record.time.value_or(0), std::exchange(last, record.time.value_or(0)));
  }
  EXPECT_LE(last, now());
  uint64_t per_second = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(per_second));
  EXPECT_GE(last - records.front().time.value_or(0), per_second / 50) << "the sleep must show";
}

TEST(Spe, EachLevelIsSampledOnlyIfAskedAndNamesTheTask) {
  for (const bool in_kernel : {false, true}) {
    perf_event_attr attr = spe_event(0);
    attr.exclude_user = in_kernel ? 1 : 0;
    attr.exclude_kernel = in_kernel ? 0 : 1;
    const SpeRecords records = SpeEvent(attr).record([] {
      for (int turn = 0; turn < 5; ++turn) {
        walk_and_call_the_kernel();
      }
    });
    EXPECT_GT(records.size(), 500U);
    for (const SpeRecord& record : records) {
      ASSERT_EQ(is_kernel_address(record.pc), in_kernel);
      ASSERT_EQ(record.level != 0, in_kernel);
    }
    // A few fall in a task switch, after the next task's ID is in place.
    EXPECT_GT(std::ranges::count(records, gettid(), &SpeRecord::context), 0.95 * records.size());
  }
}

TEST(Spe, AnOrdinaryUserSeesNoKernelOrPhysicalAddress) {
  const AsUser user;
  EXPECT_EQ(open_error(spe_event(0)), EACCES);
  EXPECT_EQ(open_error(in_user_code(spe::kPhysicalAddresses)), EACCES);
  const SpeRecords records = SpeEvent(in_user_code(0), {}, 32).record(walk_and_call_the_kernel);
  EXPECT_GT(records.size(), 100U);
  for (const SpeRecord& record : records) {
    ASSERT_FALSE(
        is_kernel_address(record.pc | record.target.value_or(0) | record.addr.value_or(0)));
    ASSERT_FALSE(record.phys_addr || record.context);
  }
}

TEST(Spe, AFullBufferIsReportedAndSamplingResumesOnceItIsEmptied) {
  SpeEvent event(in_user_code(0), {}, 4);
  const auto in_loop = [&event](uint64_t samples) {
    return std::ranges::count_if(event.record([samples] { count_down(samples * 1025 / 2); }),
                                 in_count_down, &SpeRecord::pc);
  };
  EXPECT_NEAR(in_loop(150), 150, 3) << "the interrupt at half the buffer must lose none";
  EXPECT_EQ(event.truncations(), 0U);
  EXPECT_NEAR(in_loop(1000), 4 * k4K / 64.0, 65);
  EXPECT_GT(event.truncations(), 0U);
  EXPECT_NEAR(in_loop(100), 100, 3);
}

/// Needs --smp 2.
TEST(SpeHotplug, ACpuThatGoesOfflineKeepsItsRecords) {
  SpeEvent event(in_user_code(0), whole_cpu(1));
  event.enable();
  run_on_cpu(1);
  count_down(100 * 1025 / 2);
  run_on_cpu(0);
  write_file("/sys/devices/system/cpu/cpu1/online", "0");
  write_file("/sys/devices/system/cpu/cpu1/online", "1");
  SpeRecords records;
  ASSERT_NO_THROW(records = event.drain()) << kStockFault;
  EXPECT_NEAR(std::ranges::count_if(records, in_count_down, &SpeRecord::pc), 100, 3);
}

}  // namespace
}  // namespace softpmu::testing
