// SPDX-License-Identifier: GPL-2.0-only
// Ways in which the handling of adaptive PEBS records has gone wrong.
#include <asm/perf_regs.h>
#include <asm/ptrace.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>

#include <array>
#include <map>
#include <set>

#include "guest/intel/pebs.h"
#include "guest/support/bpf.h"
#include "guest/support/branch_event.h"
#include "guest/support/stock_fault.h"
#include "guest/x86/x86.h"

namespace softpmu::testing {
namespace {

class AdaptiveFault : public ::testing::Test {
 protected:
  void SetUp() override { run_on_cpu(0); }
  void TearDown() override { expect_clean_log(); }
};

perf_event_attr with_branches(perf_event_attr attr, uint64_t filter = kAnyUser) {
  attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  attr.branch_sample_type = filter;
  return attr;
}

TEST_F(AdaptiveFault, AnOrdinaryEventKeepsItsOwnBranchesInAPmiThatDrains) {
  // It overflows at each record of the second, and so at the one that fills the buffer.
  perf_event_attr attr = with_branches(pebs(kBranches, 2004));
  attr.precise_ip = 0;
  PerfEvent ordinary(attr);
  const PerfEvent often(Twins::enabled(with_branches(pebs(kBranches, 2003))),
                        {.group = ordinary.fd()});
  const PerfEvent in_the_walk(Twins::enabled(with_branches(pebs(kReturns, 150))),
                              {.group = ordinary.fd()});
  const std::vector<uint64_t> values(100);
  const Samples samples = ordinary.record([&values] {
    for (int turn = 0; turn < 50; ++turn) {
      branch_walk(100);
      probe_values(values.data(), values.size());
      count_down(60'000);
    }
  });
  ASSERT_GT(samples_in_count_down(samples), 1000U);
  for (const Sample& sample : samples) {
    if (in_count_down(sample.ip) && !sample.branches.empty()) {
      ASSERT_FALSE(in_walk(sample.branches[0].from)) << kStockFault;
    }
  }
}

TEST_F(AdaptiveFault, RecordsShrinkWhenTheEventWithBranchesLeaves) {
  constexpr uint64_t kSampleBytes = 16;
  const PerfEvent stays(pebs(kBranches, 211), whole_cpu(0));
  stays.enable();
  for (const perf_event_attr& visitor :
       {with_branches(pebs(kReturns, 1'000'003)), one_at_a_time(pebs(kReturns, 1'000'003))}) {
    PerfEvent(visitor).record([] { count_down(1000); });
    const uint64_t head_before = stays.page().data_head;
    const uint64_t interrupts_before = pmu_interrupts();
    count_down(1'000'000);
    const uint64_t interrupts = pmu_interrupts() - interrupts_before;
    EXPECT_GT(stays.page().data_head - head_before, 2000 * kSampleBytes);
    EXPECT_LE(interrupts, 3U) << kStockFault;
  }
}

TEST_F(AdaptiveFault, ASharedRecordsLatencyGoesOnlyToTheLoadEvent) {
  constexpr uint64_t kFields = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT;
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  PerfEvent loads(slow_loads(30, 3, kFields));
  PerfEvent cycles(Twins::enabled(pebs(kCycles, 10'007, kFields)), {.group = loads.fd()});
  std::set<uint64_t> times_of_loads;
  for (const Sample& sample : loads.record([link] { chase(link, 30'000); })) {
    ASSERT_GT(sample.weight.var1_dw, 30U);
    times_of_loads.insert(sample.time);
  }
  size_t shared = 0;
  size_t weighted = 0;
  for (const Sample& sample : cycles.drain()) {
    shared += times_of_loads.count(sample.time);
    weighted += sample.weight.full != 0 ? 1 : 0;
  }
  EXPECT_GT(shared, 20U);
  EXPECT_EQ(weighted, 0U) << kStockFault;
}

TEST_F(AdaptiveFault, RecordsOfTheWrongSizeAreLostAndTheRestAreRead) {
  constexpr uint32_t kRecordGroups = 0x3f2;
  constexpr uint64_t kMemory = 1;
  constexpr uint64_t kMemoryAndRegisters = 3;
  const Msrs msrs;
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  for (const uint64_t wrong_groups : {uint64_t{0}, kMemoryAndRegisters}) {
    PerfEvent event(pebs(kAllLoads, 10'007, PERF_SAMPLE_ADDR));
    const Samples samples = event.record([&] {
      chase(link, 100'000);
      msrs.write(kRecordGroups, wrong_groups);
      chase(link, 110'000);
      msrs.write(kRecordGroups, kMemory);
      chase(link, 100'000);
    });
    const auto is_right = [link](const Sample& sample) {
      return sample.ip == chase_load && sample.addr - reinterpret_cast<uint64_t>(link) < k4K;
    };
    EXPECT_NEAR(event.notices().lost_samples, 11, 1) << kStockFault;
    EXPECT_NEAR(samples.size(), 20, 1) << kStockFault;
    EXPECT_NEAR(std::ranges::count_if(samples, is_right), 20, 1) << kStockFault;
    EXPECT_NEAR(event.count(), 310'000, 2000) << kStockFault;
  }
}

/// Needs two CPUs.
using AdaptiveHotplug = AdaptiveFault;

TEST_F(AdaptiveHotplug, ACpuThatComesBackStillReadsItsRecords) {
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  // With registers, a record's size is no multiple of the basic group's.
  perf_event_attr attr = pebs(kAllLoads, 1009, PERF_SAMPLE_REGS_INTR);
  attr.sample_regs_intr = 1U << PERF_REG_X86_AX;
  const auto sample_on_the_second_cpu = [link, &attr] {
    run_on_cpu(1);
    return PerfEvent(attr).record([link] { chase(link, 200'000); });
  };
  ASSERT_NEAR(at_chase_load(sample_on_the_second_cpu()).size(), 198, 2);
  run_on_cpu(0);
  write_file("/sys/devices/system/cpu/cpu1/online", "0");
  write_file("/sys/devices/system/cpu/cpu1/online", "1");
  const Samples samples = sample_on_the_second_cpu();
  EXPECT_NEAR(samples.size(), 198, 2) << kStockFault;
  EXPECT_NEAR(at_chase_load(samples).size(), 198, 2) << kStockFault;
}

using AdaptiveArchitecturalLbr = AdaptiveFault;

TEST_F(AdaptiveArchitecturalLbr, HwIdxIsZero) {
  const perf_event_attr attr =
      with_branches(pebs(kBranches, 10'007), kAnyUser | PERF_SAMPLE_BRANCH_HW_INDEX);
  // The last is not precise, and must not inherit the others' index.
  for (const perf_event_attr& each :
       {attr, one_at_a_time(attr), branch_event(attr.branch_sample_type)}) {
    const Samples samples = PerfEvent(each).record(walk);
    ASSERT_GT(samples.size(), 20U);
    EXPECT_THAT(samples, ::testing::Each(::testing::Field(&Sample::hw_idx, 0))) << kStockFault;
  }
}

using AdaptiveLegacyLbr = AdaptiveFault;

constexpr uint64_t kUnknownIndex = ~uint64_t{0};

TEST_F(AdaptiveLegacyLbr, ACallStacksHwIdxIsItsOwnOrUnknown) {
  const perf_event_attr attr = with_branches(
      one_at_a_time(pebs(kInstructions, 5003)),
      PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX);
  // Every call adds one to the top of the stack, so that less the depth is the same throughout.
  std::map<uint64_t, size_t> bottoms;
  size_t unknown = 0;
  const Samples samples = PerfEvent(attr).record(walk);
  for (const Sample& sample : samples) {
    if (sample.hw_idx == kUnknownIndex) {
      ++unknown;
    } else if (in_walk(sample.ip)) {
      ++bottoms[(sample.hw_idx - sample.branches.size()) % 32];
    }
  }
  ASSERT_GT(samples.size(), 300U);
  EXPECT_LT(unknown, samples.size() / 2);
  EXPECT_THAT(bottoms, ::testing::SizeIs(1)) << kStockFault;
}

TEST_F(AdaptiveLegacyLbr, ALargeEventsHwIdxIsUnknown) {
  const uint64_t filter = kAnyUser | PERF_SAMPLE_BRANCH_HW_INDEX;
  const Samples samples = PerfEvent(with_branches(pebs(kBranches, 10'007), filter)).record(walk);
  ASSERT_GT(samples.size(), 20U);
  EXPECT_THAT(samples, ::testing::Each(::testing::Field(&Sample::hw_idx, kUnknownIndex)));
}

/// Needs a kernel with BPF.
using AdaptiveBpf = AdaptiveFault;

struct Seen {
  uint64_t at_the_load;
  uint64_t with_its_value;
};

/// Counts the samples at probe_load, and those of them with this in RAX.
Fd load_checker(const SharedWithBpf<Seen>& seen, int32_t value) {
  const auto add_one = [](int16_t field) {
    return std::to_array<bpf_insn>({{BPF_LDX | BPF_DW | BPF_MEM, 2, 6, field, 0},
                                    {BPF_ALU64 | BPF_ADD, 2, 0, 0, 1},
                                    {BPF_STX | BPF_DW | BPF_MEM, 6, 2, field, 0}});
  };
  std::vector<bpf_insn> code{{BPF_LD | BPF_DW, 6, BPF_PSEUDO_MAP_VALUE, 0, seen.fd()},
                             {},
                             {BPF_LD | BPF_DW, 3, 0, 0, static_cast<int32_t>(probe_load)},
                             {0, 0, 0, 0, static_cast<int32_t>(probe_load >> 32)},
                             {BPF_LDX | BPF_DW | BPF_MEM, 4, 1, offsetof(pt_regs, rip), 0},
                             {BPF_LDX | BPF_DW | BPF_MEM, 5, 1, offsetof(pt_regs, rax), 0},
                             {BPF_ALU64 | BPF_MOV, 0, 0, 0, 0},
                             {BPF_JMP | BPF_JNE | BPF_X, 4, 3, 7, 0}};
  std::ranges::copy(add_one(offsetof(Seen, at_the_load)), std::back_inserter(code));
  code.push_back({BPF_JMP | BPF_JNE, 5, 0, 3, value});
  std::ranges::copy(add_one(offsetof(Seen, with_its_value)), std::back_inserter(code));
  code.push_back({BPF_JMP | BPF_EXIT, 0, 0, 0, 0});
  return load_bpf(BPF_PROG_TYPE_PERF_EVENT, code);
}

void expect_the_records_registers(bool already_running) {
  constexpr int32_t kValue = 0x1234;
  const std::vector<uint64_t> values(100'000, kValue);
  const SharedWithBpf<Seen> seen;
  const Fd program = load_checker(seen, kValue);
  const PerfEvent event(one_at_a_time(pebs(kAllLoads, 1009)), whole_cpu(0));
  if (already_running) {
    event.enable();
  }
  check(ioctl(event.fd(), PERF_EVENT_IOC_SET_BPF, program.get()), "cannot attach the program");
  event.enable();
  probe_values(values.data(), values.size());
  event.disable();
  ASSERT_GT(seen.value().at_the_load, 50U);
  EXPECT_EQ(seen.value().with_its_value, seen.value().at_the_load) << kStockFault;
}

TEST_F(AdaptiveBpf, AProgramSeesTheRecordsRegisters) { expect_the_records_registers(false); }

TEST_F(AdaptiveBpf, SoDoesOneThatComesLate) { expect_the_records_registers(true); }

}  // namespace
}  // namespace softpmu::testing
