// SPDX-License-Identifier: GPL-2.0-only
// What an IBS sample says about code whose behaviour is known.
#include <asm/perf_regs.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "guest/amd/ibs.h"
#include "guest/support/places.h"
#include "guest/support/stock_fault.h"

namespace softpmu::testing {
namespace {

constexpr uint64_t kMemoryFields =
    PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;

TEST(IbsSample, AKnownLoadHasItsExactIp) {
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  Samples samples =
      PerfEvent(ibs_op(1024, kMemoryFields)).record([link] { chase(link, 1'000'000); });
  // Chosen by data address, so that a wrong IP cannot drop out of the comparison.
  std::erase_if(samples, [link](const Sample& sample) {
    return sample.addr - reinterpret_cast<uint64_t>(link) >= k4K;
  });
  ASSERT_GT(samples.size(), 800U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.ip, chase_load);
    ASSERT_NE(sample.misc & PERF_RECORD_MISC_EXACT_IP, 0);
    ASSERT_TRUE(sample.in_user_mode());
    ASSERT_EQ(sample.data_src.mem_op, PERF_MEM_OP_LOAD);
  }
}

TEST(IbsSample, AnOpWithoutAnAccessHasNoMemoryFields) {
  Samples samples = PerfEvent(ibs_op(1024, kMemoryFields)).record([] { count_down(200'000); });
  std::erase_if(samples, [](const Sample& sample) {
    return sample.ip - reinterpret_cast<uint64_t>(count_down) >= 5;
  });
  ASSERT_GT(samples.size(), 300U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.data_src.val, 0x1e05080021U);
    ASSERT_EQ(sample.addr, 0U);
    ASSERT_EQ(sample.weight.full, 0U);
  }
}

TEST(IbsSample, ADeviceReadIsIoAndNeverRemote) {
  constexpr off_t kIoApic = 0xfec00000;
  const Fd memory(check(open("/dev/mem", O_RDONLY | O_SYNC), "/dev/mem"));
  void* device = mmap(nullptr, k4K, PROT_READ, MAP_SHARED, memory.get(), kIoApic);
  ASSERT_NE(device, MAP_FAILED);
  Samples samples = PerfEvent(ibs_op(512, kMemoryFields | PERF_SAMPLE_PHYS_ADDR)).record([device] {
    for (int turn = 0; turn < 100'000; ++turn) {
      *static_cast<volatile uint32_t*>(device);
    }
  });
  std::erase_if(samples, [device](const Sample& sample) {
    return sample.addr != reinterpret_cast<uint64_t>(device);
  });
  ASSERT_GT(samples.size(), 50U);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.data_src.mem_lvl_num, PERF_MEM_LVLNUM_IO);
    ASSERT_EQ(sample.data_src.mem_remote, 0U);
    ASSERT_EQ(sample.data_src.mem_hops, 0U);
    ASSERT_EQ(sample.phys_addr, kIoApic);
  }
}

TEST(IbsSample, ModeFollowsTheOpAndUserRegistersTheTaskDespiteSkid) {
  // On a distribution's kernel, the return from an NMI would use up a much shorter period.
  perf_event_attr attr = ibs_op(1552, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_CALLCHAIN);
  attr.sample_regs_user = 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
  const Samples samples = PerfEvent(attr).record([] { call_the_kernel_unevenly(30'000); });
  const auto stack = reinterpret_cast<uint64_t>(&attr);
  size_t skidded_into_kernel = 0;
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.in_user_mode(), !is_kernel_address(sample.ip));
    skidded_into_kernel +=
        sample.in_user_mode() && sample.callchain.at(0) == PERF_CONTEXT_KERNEL ? 1 : 0;
    // The kernel cannot find the user's registers in the first and last few entry instructions.
    if (sample.in_user_mode() && !sample.user_regs.empty()) {
      ASSERT_NEAR(sample.user_regs[0], stack, 4096) << kStockFault;
      ASSERT_FALSE(is_kernel_address(sample.user_regs[1]));
    }
  }
  EXPECT_GT(skidded_into_kernel, 10U);
}

TEST(IbsL3Filter, KeepsJustDram) {
  Mapping mapping(32 * k2M, k2M);
  void* link = mapping.link_lines(32 * k2M);
  perf_event_attr attr = ibs_op(1024, kMemoryFields);
  attr.config |= uint64_t{1} << 16;
  const Samples samples = PerfEvent(attr).record([link] { chase(link, 500'000); });
  ASSERT_GT(at_chase_load(samples).size(), 100U);
  for (const Sample& sample : samples) {
    if (sample.data_src.mem_op != PERF_MEM_OP_STORE) {
      ASSERT_EQ(sample.data_src.mem_lvl_num, PERF_MEM_LVLNUM_RAM);
      ASSERT_GT(sample.weight.var2_w, sample.weight.var1_dw);
      ASSERT_EQ(sample.weight.var3_w, 0);
    }
  }
}

TEST(IbsL3Filter, KeepsJustFetchesFromDram) {
  // Each line of this code jumps to the next, and the last returns.
  constexpr size_t kSize = 128 * k4K;
  const Mapping mapping(kSize, k4K);
  char* code = mapping.data();
  for (size_t line = 0; line < kSize; line += 64) {
    std::copy_n(line + 64 < kSize ? "\xeb\x3e" : "\xc3", 2, code + line);
  }
  check(mprotect(code, kSize, PROT_READ | PROT_EXEC), "mprotect");
  const Mapping evictor(64 * k2M, k2M);
  for (size_t line = 0; line < 64 * k2M; line += 64) {
    static_cast<volatile char*>(evictor.data())[line] = 1;
  }

  perf_event_attr attr = ibs_fetch(256, PERF_SAMPLE_RAW);
  attr.config |= uint64_t{1} << 59;
  const auto samples_in_the_code = [&] {
    return std::ranges::count_if(PerfEvent(attr).record(reinterpret_cast<void (*)()>(code)),
                                 [code](const Sample& sample) {
                                   EXPECT_EQ(raw_register(sample, 0) >> 61 & 1, 1U) << "L3Miss";
                                   return sample.ip - reinterpret_cast<uint64_t>(code) < kSize;
                                 });
  };
  EXPECT_GT(samples_in_the_code(), 10);
  EXPECT_EQ(samples_in_the_code(), 0) << "now that it is cached";
}

}  // namespace
}  // namespace softpmu::testing
