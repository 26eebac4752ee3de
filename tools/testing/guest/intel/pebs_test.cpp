// SPDX-License-Identifier: GPL-2.0-only
// What PEBS samples say about known code. The Pebs tests hold on the stock drain too.
#include "guest/intel/pebs.h"

#include <asm/perf_regs.h>
#include <gtest/gtest.h>

#include <map>

#include "guest/support/stock_fault.h"
#include "guest/x86/x86.h"

namespace softpmu::testing {
namespace {

constexpr uint64_t kMemoryFields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;

class Pebs : public ::testing::Test {
 protected:
  void SetUp() override { run_on_cpu(0); }
  void TearDown() override { expect_clean_log(); }
};

TEST_F(Pebs, AKnownLoadHasItsExactIpOrTheNext) {
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  for (const unsigned precise_ip : {1, 2}) {
    perf_event_attr attr = pebs(kAllLoads, 1009, PERF_SAMPLE_ADDR);
    attr.precise_ip = precise_ip;
    Samples samples = PerfEvent(attr).record([link] { chase(link, 500'000); });
    // Chosen by data address, so that a wrong IP cannot drop out of the comparison.
    std::erase_if(samples, [link](const Sample& sample) {
      return sample.addr - reinterpret_cast<uint64_t>(link) >= k4K;
    });
    EXPECT_NEAR(samples.size(), 500'000.0 / 1010, 2);
    for (const Sample& sample : samples) {
      ASSERT_EQ(sample.ip, precise_ip == 2 ? chase_load : chase_load + 3);
      ASSERT_EQ(sample.exact(), precise_ip == 2);
    }
  }
}

TEST_F(Pebs, InstructionsAreSampledEvenlyThroughABlock) {
  const std::vector<uint64_t> values(100'000);
  std::map<uint64_t, int> by_ip;
  for (const Sample& sample : PerfEvent(every_nth_instruction(1009)).record([&values] {
         probe_values(values.data(), values.size());
       })) {
    by_ip[sample.ip] += sample.ip - reinterpret_cast<uint64_t>(probe_values) < 21 ? 1 : 0;
  }
  std::erase_if(by_ip, [](const auto& entry) { return entry.second == 0; });
  EXPECT_THAT(by_ip, ::testing::SizeIs(6));
  for (const auto& [ip, samples] : by_ip) {
    EXPECT_NEAR(samples, 99, 2) << std::hex << ip;
  }
}

TEST_F(Pebs, CyclesGoToTheLoadThatStalls) {
  constexpr uint64_t kEveryCycle = 0x108001c0;
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  const Samples samples =
      PerfEvent(pebs(kEveryCycle, 20'011)).record([link] { chase(link, 50'000); });
  ASSERT_GT(samples.size(), 200U);
  EXPECT_GT(at_chase_load(samples).size(), samples.size() * 9 / 10);
}

TEST_F(Pebs, RegistersAreThoseAfterTheInstruction) {
  constexpr uint64_t kZeroFlag = 1U << 6;
  std::vector<uint64_t> values(200'000);
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = index % 3 == 0 ? 0 : index * 0x123456789;
  }
  // A load is found as it happens, and an instruction by counting ahead.
  for (perf_event_attr attr : {pebs(kAllLoads, 1009, PERF_SAMPLE_REGS_INTR),
                               every_nth_instruction(1009, PERF_SAMPLE_REGS_INTR)}) {
    attr.sample_regs_intr =
        1U << PERF_REG_X86_AX | 1U << PERF_REG_X86_DI | 1U << PERF_REG_X86_FLAGS;
    const Samples samples =
        at_ip(PerfEvent(attr).record([&values] { probe_values(values.data(), values.size()); }),
              probe_load);
    ASSERT_GT(samples.size(), 150U);
    size_t zeros = 0;
    for (const Sample& sample : samples) {
      const uint64_t value =
          values.at((sample.intr_regs.at(1) - reinterpret_cast<uint64_t>(values.data())) / 8);
      ASSERT_EQ(sample.intr_regs[0], value);
      ASSERT_EQ((sample.intr_regs[2] & kZeroFlag) != 0, value == 0);
      zeros += value == 0 ? 1 : 0;
    }
    EXPECT_GT(zeros, 20U);
    EXPECT_GT(samples.size() - zeros, 20U);
  }
}

TEST_F(Pebs, EveryWeightExceedsTheThreshold) {
  Mapping mapping(32 * k2M, k4K);
  void* far = mapping.link_lines(32 * k2M);
  Mapping small(k2M, k2M);
  void* near = small.link_lines(16 * k4K);
  for (const uint64_t cycles : {3, 4, 30, 128}) {
    const Samples samples = PerfEvent(slow_loads(cycles, 101, PERF_SAMPLE_WEIGHT)).record([&] {
      chase(near, 30'000);
      far = chase(far, 30'000);
    });
    EXPECT_GT(samples.size(), cycles < 30 ? 500U : 30U);
    for (const Sample& sample : samples) {
      ASSERT_GT(sample.weight.full, cycles);
    }
  }
}

TEST_F(Pebs, StoresSayWhetherTheyHit) {
  const Mapping mapping(8 * k2M, k2M);
  const auto sources = [&mapping](size_t stride) {
    std::map<uint64_t, size_t> counts;
    for (const Sample& sample : PerfEvent(pebs(kAllStores, 101, kMemoryFields)).record([&] {
           for (size_t store = 0; store < 30'000; ++store) {
             *static_cast<volatile char*>(mapping.data() + store * stride % (8 * k2M)) = 1;
           }
         })) {
      if (sample.addr - reinterpret_cast<uint64_t>(mapping.data()) < 8 * k2M) {
        ++counts[sample.data_src.val];
      }
    }
    return counts;
  };
  EXPECT_GT(sources(0)[0x1e05080144], 100U);
  EXPECT_GT(sources(k4K + 64)[0x1e05080184], 100U) << "too long a stride for the prefetcher";
}

TEST_F(Pebs, SamplesTimesPeriodIsTheCount) {
  for (const perf_event_attr& attr : {pebs(kExactInstructions, 10'007), pebs(kBranches, 1009),
                                      pebs(kInstructions, 10'007, PERF_SAMPLE_CALLCHAIN),
                                      one_at_a_time(pebs(kBranches, 10'007))}) {
    PerfEvent event(attr);
    const size_t samples = event.record([] { count_down(2'000'000); }).size();
    EXPECT_GT(samples, 190U);
    EXPECT_NEAR(samples * attr.sample_period, event.count(), attr.sample_period);
  }
}

/// And later formats.
using PebsFormat3 = Pebs;

TEST_F(PebsFormat3, EventsThatOverflowTogetherEachGetTheirSample) {
  Twins twins(pebs(instructions_for_twins(), 20'003));
  EXPECT_NEAR(twins.first.record(count_two_million_for_twins).size(), 100, 1);
  EXPECT_NEAR(twins.second.drain().size(), 100, 1);
  EXPECT_EQ(twins.first.notices().lost_samples + twins.second.notices().lost_samples, 0U);
}

using PebsFormat2 = Pebs;

TEST_F(PebsFormat2, EventsThatOverflowTogetherReportEachLoss) {
  Twins twins(pebs(kInstructions, 20'003));
  EXPECT_EQ(twins.first.record([] { count_down(1'000'000); }).size(), 0U);
  EXPECT_EQ(twins.second.drain().size(), 0U);
  EXPECT_NEAR(twins.first.notices().lost_samples, 100, 1);
  EXPECT_NEAR(twins.second.notices().lost_samples, 100, 1);
}

using OrderedDrain = Pebs;

TEST_F(OrderedDrain, TimeNeverStepsBackAmongLargeEvents) {
  constexpr uint64_t kFields = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_TID;
  PerfEvent first(pebs(kExactInstructions, 3001, kFields), whole_cpu(0));
  const PerfEvent second(pebs(kBranches, 1009, kFields), whole_cpu(0), {.shared_with = first.fd()});
  const PerfEvent third(pebs(kReturns, 503, kFields), whole_cpu(0), {.shared_with = first.fd()});
  const Samples samples = first.record([&] {
    second.enable();
    third.enable();
    branch_walk(200'000);
    second.disable();
    third.disable();
  });
  for (const PerfEvent* event : {&std::as_const(first), &second, &third}) {
    EXPECT_GT(std::ranges::count(samples, event->id(), &Sample::id), 600);
  }
  EXPECT_TRUE(std::ranges::is_sorted(samples, {}, &Sample::time)) << kStockFault;
  const auto same_time = [](const Sample& one, const Sample& next) {
    return one.time == next.time;
  };
  Samples distinct;
  std::ranges::unique_copy(samples, std::back_inserter(distinct), same_time);
  EXPECT_GT(distinct.size(), samples.size() * 9 / 10) << "each has its record's own time";
}

TEST_F(OrderedDrain, ABufferThatFillsInMidBatchCountsEachLoss) {
  PerfEvent event(pebs(kExactInstructions, 1009), {}, {.pages = 1, .may_overflow = true});
  size_t samples = event.record([] { count_down(1'000'000); }).size();
  // A loss is reported with the next record that fits.
  samples += event.record([] { count_down(2000); }).size();
  EXPECT_GT(event.notices().lost_records, 1000U);
  EXPECT_EQ(samples + event.notices().lost_records, event.count() / 1009);
}

}  // namespace
}  // namespace softpmu::testing
