// SPDX-License-Identifier: GPL-2.0-only
// What the groups of an adaptive record say about known code. These hold on the stock drain too.
#include <asm/perf_regs.h>
#include <gtest/gtest.h>

#include <deque>
#include <map>

#include "guest/intel/pebs.h"
#include "guest/support/branch_event.h"
#include "guest/x86/x86.h"

// At `vector_load`, XMM13 becomes each value in turn. The next instruction clears it.
asm(R"(
  .text
load_vectors:
  movq %rdx, %xmm0
vector_load:
  movdqu (%rdi), %xmm13
  pxor %xmm13, %xmm13
  add $16, %rdi
  dec %rsi
  jnz vector_load
  ret
)");
extern "C" void load_vectors(const uint64_t* values, uint64_t count, uint64_t for_xmm0);
extern "C" const char vector_load[];

namespace softpmu::testing {
namespace {

class AdaptivePebs : public ::testing::Test {
 protected:
  void SetUp() override { run_on_cpu(0); }
  void TearDown() override { expect_clean_log(); }
};

TEST_F(AdaptivePebs, XmmRegistersAreThoseAfterTheInstruction) {
  constexpr uint64_t kConstant = 0x0123'4567'89ab'cdef;
  constexpr uint64_t kBothHalves = 3;
  std::vector<uint64_t> values(400'000);
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = index * 0x1'0000'0001 + 1;
  }
  perf_event_attr attr = pebs(kAllLoads, 1009, PERF_SAMPLE_REGS_INTR);
  attr.sample_regs_intr =
      1U << PERF_REG_X86_DI | kBothHalves << PERF_REG_X86_XMM0 | kBothHalves << PERF_REG_X86_XMM13;
  const Samples samples = at_ip(PerfEvent(attr).record([&values] {
    load_vectors(values.data(), values.size() / 2, kConstant);
  }),
                                reinterpret_cast<uint64_t>(vector_load));
  ASSERT_GT(samples.size(), 190U);
  for (const Sample& sample : samples) {
    const uint64_t addr = sample.intr_regs.at(0);
    const size_t index = (addr - reinterpret_cast<uint64_t>(values.data())) / 8;
    ASSERT_THAT(sample.intr_regs,
                ::testing::ElementsAre(addr, kConstant, 0, values.at(index), values.at(index + 1)));
  }
}

TEST_F(AdaptivePebs, EachRecordOfALargeBufferHasItsOwnBranches) {
  perf_event_attr attr = pebs(kBranches, 1009, PERF_SAMPLE_BRANCH_STACK);
  attr.branch_sample_type = kAnyUser;
  const uint64_t interrupts_before = pmu_interrupts();
  const Samples samples = PerfEvent(attr).record(walk);
  ASSERT_GT(samples.size(), 700U);
  EXPECT_LT(pmu_interrupts() - interrupts_before, samples.size() / 60);
  size_t newest_is_the_sample = 0;
  for (const Sample& sample : samples) {
    newest_is_the_sample +=
        !sample.branches.empty() && sample.branches[0].from == sample.ip ? 1 : 0;
  }
  // The others are conditions that were not taken.
  EXPECT_GT(newest_is_the_sample, samples.size() * 8 / 10);
}

TEST_F(AdaptivePebs, FixedCountersAndAllEightGeneralOnesReload) {
  perf_event_attr on_fixed_counter = pebs(kInstructions, 20'003);
  on_fixed_counter.precise_ip = 3;
  PerfEvent leader(on_fixed_counter);
  std::deque<PerfEvent> others;
  for (uint64_t index = 0; index < 8; ++index) {
    others.emplace_back(Twins::enabled(pebs(kBranches, 5000 + 500 * index)),
                        Target{.group = leader.fd()});
  }
  EXPECT_NEAR(leader.record([] { count_down(1'000'000); }).size(), 100, 1);
  for (uint64_t index = 0; index < others.size(); ++index) {
    // A record takes one event more than the period. It is lost if a task switch rewrites the
    // counter between its overflow and that event.
    const uint64_t records = 1'000'000 / (5000 + 500 * index + 1);
    EXPECT_NEAR(others[index].drain().size(), records, 1) << index;
  }
}

TEST_F(AdaptivePebs, AnEventGetsNothingFromAnothersGroups) {
  perf_event_attr rich = pebs(kAllLoads, 1009, PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR);
  rich.sample_regs_intr = 1U << PERF_REG_X86_AX;
  rich.precise_ip = 1;
  const PerfEvent other(rich);
  other.enable();
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  // Parsing throws unless each record's size is right.
  const Samples samples = PerfEvent(pebs(kAllLoads, 1009)).record([link] { chase(link, 500'000); });
  EXPECT_NEAR(at_chase_load(samples).size(), 495, 2);
  EXPECT_TRUE(std::ranges::all_of(samples, &Sample::exact));
}

/// Sapphire Rapids.
using SplitLatency = AdaptivePebs;

constexpr uint64_t kAuxiliary = 0x8203;
constexpr uint64_t kStoreLatency = 0x02cd;
constexpr uint64_t kTimedFields =
    PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;

TEST_F(SplitLatency, ALoadHasBothLatenciesAndItsSourceBehindTheAuxiliaryEvent) {
  const perf_event_attr attr = slow_loads(128, 101, kTimedFields);
  EXPECT_EQ(open_error(attr), ENODATA);

  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  PerfEvent auxiliary(make_attr(PERF_TYPE_RAW, kAuxiliary, 0, 0));
  PerfEvent loads(Twins::enabled(attr), {.group = auxiliary.fd()});
  auxiliary.record([link] { chase(link, 30'000); });
  const Samples samples = at_chase_load(loads.drain());
  ASSERT_GT(samples.size(), 100U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.data_src.mem_op, PERF_MEM_OP_LOAD);
    ASSERT_EQ(sample.data_src.mem_lvl_num, PERF_MEM_LVLNUM_RAM);
    ASSERT_GT(sample.weight.var1_dw, 128U);
    ASSERT_GE(sample.weight.var2_w, sample.weight.var1_dw);
  }
}

TEST_F(SplitLatency, AStoreHasItsLevelAndLatency) {
  const Mapping mapping(32 * k2M, k2M);
  const auto weights_by_level = [&mapping](size_t stride) {
    std::map<unsigned, std::vector<uint32_t>> weights;
    for (const Sample& sample : PerfEvent(pebs(kStoreLatency, 211, kTimedFields)).record([&] {
           for (size_t store = 0; store < 60'000; ++store) {
             *static_cast<volatile char*>(mapping.data() + store * stride % (32 * k2M)) = 1;
           }
         })) {
      EXPECT_EQ(sample.data_src.mem_op, PERF_MEM_OP_STORE);
      if (sample.addr - reinterpret_cast<uint64_t>(mapping.data()) < 32 * k2M) {
        weights[sample.data_src.mem_lvl_num].push_back(sample.weight.var1_dw);
      }
    }
    return weights;
  };
  using ::testing::AllOf, ::testing::Each, ::testing::Gt, ::testing::Lt, ::testing::SizeIs;
  EXPECT_THAT(weights_by_level(0)[PERF_MEM_LVLNUM_L1], AllOf(SizeIs(Gt(40)), Each(Lt(50))));
  std::fill_n(mapping.data(), 32 * k2M, 1);  // leaves only the last lines in the caches
  EXPECT_THAT(weights_by_level(k4K + 64)[PERF_MEM_LVLNUM_RAM],
              AllOf(SizeIs(Gt(40)), Each(Gt(128))));
}

}  // namespace
}  // namespace softpmu::testing
