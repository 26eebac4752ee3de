// SPDX-License-Identifier: GPL-2.0-only
// Register values that IBS drivers have got wrong. Run these with --replay ibs-faults.tsv, in
// which each case has an IP of its own.
#include <gtest/gtest.h>

#include "guest/amd/ibs.h"
#include "guest/support/stock_fault.h"

namespace softpmu::testing {
namespace {

Samples replayed(const perf_event_attr& attr) {
  return PerfEvent(attr).record([] { count_down(100'000); });
}

Sample replayed(uint64_t ip) {
  return at_ip(replayed(ibs_op(4096, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
                                         PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT_STRUCT)),
               ip)
      .at(0);
}

TEST(IbsReplayed, IoIsNotRemote) {
  const perf_mem_data_src source = replayed(0x1000).data_src;
  EXPECT_EQ(source.mem_lvl_num, PERF_MEM_LVLNUM_IO);
  EXPECT_EQ(source.mem_remote | source.mem_hops, 0U);
}

TEST(IbsReplayed, ALoadWithoutASourceIsPlainNa) {
  EXPECT_EQ(replayed(0x2000).data_src.mem_lvl, PERF_MEM_LVL_NA);
}

TEST(IbsReplayed, ADevicesLoadIsIoWithoutAMiss) {
  EXPECT_EQ(replayed(0x5000).data_src.mem_lvl_num, PERF_MEM_LVLNUM_IO) << kStockFault;
}

TEST(IbsReplayed, AnUncachedLoadHasNoWeight) {
  EXPECT_EQ(replayed(0x6000).weight.full, 0U) << kStockFault;
}

TEST(IbsReplayed, AWeightHasNoThirdPart) {
  EXPECT_EQ(replayed(0x7000).weight.full, uint64_t{113} << 32 | 104) << kStockFault;
}

TEST(IbsReplayed, AUsersOpThatReachesTheKernelIsDropped) {
  perf_event_attr attr = ibs_op(4096, PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW);
  EXPECT_FALSE(at_ip(replayed(attr), 0x9000).empty());
  attr.exclude_kernel = 1;
  attr.config2 = 1;
  const Samples samples = replayed(attr);
  EXPECT_FALSE(at_ip(samples, 0x7000).empty());
  EXPECT_TRUE(at_ip(samples, 0x9000).empty());
  EXPECT_TRUE(at_ip(samples, 0xa000).empty());
}

TEST(IbsReplayed, AKernelAddressesLevelIsHiddenToo) {
  perf_event_attr attr = ibs_op(4096, PERF_SAMPLE_DATA_SRC);
  attr.exclude_kernel = 1;
  attr.config2 = 1;
  const Samples samples = replayed(attr);
  EXPECT_FALSE(at_ip(samples, 0x7000).empty());
  EXPECT_TRUE(at_ip(samples, 0x9000).empty()) << kStockFault;
}

TEST(IbsReplayedOnZen5, TheTlbIsUnknownWithoutAPhysicalAddress) {
  EXPECT_EQ(replayed(0x3000).data_src.mem_dtlb, PERF_MEM_TLB_NA) << kStockFault;
}

TEST(IbsReplayedOnZen5, APhysicalAddressNeedsALinearOne) {
  EXPECT_EQ(replayed(0x4000).phys_addr, 0U) << kStockFault;
}

TEST(IbsReplayedOnZen3, AJoinedMissIgnoresItsSource) {
  EXPECT_EQ(replayed(0x8000).data_src.mem_lvl_num, PERF_MEM_LVLNUM_LFB);
}

TEST(IbsReplayedOnZen3, EmptyFetchesAreDroppedAndThrottled) {
  const SampleRateLimit limit(500);
  PerfEvent event(ibs_fetch(4096));
  EXPECT_TRUE(event.record([] { count_down(10'000'000); }).empty());
  EXPECT_GT(event.notices().throttles, 2U) << kStockFault;
}

}  // namespace
}  // namespace softpmu::testing
