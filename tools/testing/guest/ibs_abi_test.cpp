// SPDX-License-Identifier: GPL-2.0-only
// What the IBS PMUs accept and refuse. The IbsAbi tests hold on the stock driver too.
#include <gtest/gtest.h>

#include <cstring>

#include "guest/ibs.h"

namespace softpmu::testing {
namespace {

uint64_t raw_register(const Sample& sample, size_t index) {
  uint64_t value = 0;
  std::memcpy(&value, &sample.raw.at(sizeof(uint32_t) + index * sizeof value), sizeof value);
  return value;
}

TEST(IbsAbi, SysfsDescribesTheFormats) {
  EXPECT_EQ(pmu_file("ibs_op", "format/cnt_ctl"), "config:19");
  EXPECT_EQ(pmu_file("ibs_op", "format/l3missonly"), "config:16");
  EXPECT_EQ(pmu_file("ibs_op", "caps/zen4_ibs_extensions"), "1");
  EXPECT_EQ(pmu_file("ibs_fetch", "format/rand_en"), "config:57");
  EXPECT_EQ(pmu_file("ibs_fetch", "format/l3missonly"), "config:59");
  EXPECT_EQ(pmu_file("ibs_fetch", "caps/zen4_ibs_extensions"), "1");
}

TEST(IbsAbi, PeriodComesFromTheAttributeOrTheConfigButNotBoth) {
  perf_event_attr attr = ibs_op(0, PERF_SAMPLE_PERIOD);
  EXPECT_EQ(open_error(attr), EINVAL);
  attr.config |= 0x1000 >> 4;
  EXPECT_EQ(PerfEvent(attr).record([] { count_down(20'000); }).at(0).period, 0x1000U);
  attr.sample_period = 0x1000;
  EXPECT_EQ(open_error(attr), EINVAL);
}

TEST(IbsAbi, RefusesWhatTheHardwareCannotDo) {
  const auto error_after = [](void (*change)(perf_event_attr&)) {
    perf_event_attr attr = ibs_op(4096);
    change(attr);
    return open_error(attr);
  };
  EXPECT_EQ(error_after([](auto&) {}), 0);
  EXPECT_EQ(error_after([](auto& attr) { attr.config |= uint64_t{1} << 40; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_user = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_kernel = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_hv = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_idle = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_host = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) {
              attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
              attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
            }),
            EOPNOTSUPP);
}

TEST(IbsAbi, AGroupHoldsOneEventOfAUnit) {
  const PerfEvent leader(ibs_op(4096));
  EXPECT_EQ(open_error(ibs_op(4096), {.group = leader.fd()}), EINVAL);
}

TEST(IbsAbi, RawOpSampleHasTheRegistersInOrder) {
  Mapping mapping(k4K, k4K);
  void* link = mapping.link_lines(k4K);
  PerfEvent event(ibs_op(1024, PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR));
  const Sample sample = at_chase_load(event.record([link] { chase(link, 50'000); })).at(0);
  ASSERT_EQ(sample.raw.size(), 68U);
  EXPECT_EQ(sample.raw[0] | sample.raw[1] << 8, 0xbff);
  EXPECT_EQ(raw_register(sample, 0) >> 17 & 7, 7U) << "En, Val and CntCtl";
  EXPECT_EQ(raw_register(sample, 1), sample.ip);
  EXPECT_EQ(raw_register(sample, 4) & 3, 1U) << "a load and no store";
  EXPECT_EQ(raw_register(sample, 5), sample.addr);
  EXPECT_EQ(raw_register(sample, 6), sample.phys_addr);
}

TEST(IbsAbi, RawFetchSampleHasTheRegistersInOrder) {
  PerfEvent event(ibs_fetch(1024, PERF_SAMPLE_RAW));
  const Sample sample = event.record([] { count_down(50'000); }).at(0);
  ASSERT_EQ(sample.raw.size(), 36U);
  EXPECT_EQ(raw_register(sample, 0) >> 48 & 3, 3U) << "En and Val";
  EXPECT_EQ(raw_register(sample, 1), sample.ip);
  EXPECT_EQ(raw_register(sample, 2) % k4K, sample.ip % k4K);
}

TEST(IbsAbi, PreciseCyclesAreForwarded) {
  perf_event_attr attr =
      make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 4096, PERF_SAMPLE_RAW);
  attr.precise_ip = 2;
  const Sample sample = PerfEvent(attr).record([] { count_down(50'000); }).at(0);
  EXPECT_EQ(sample.raw.size(), 68U);
  EXPECT_NE(sample.misc & PERF_RECORD_MISC_EXACT_IP, 0);

  attr.precise_ip = 3;
  EXPECT_EQ(open_error(attr), EOPNOTSUPP);
  attr.precise_ip = 1;
  attr.config = PERF_COUNT_HW_BRANCH_MISSES;
  EXPECT_EQ(open_error(attr), ENOENT);
}

TEST(OurIbsAbi, AcceptsExcludeGuest) {
  perf_event_attr attr = ibs_op(4096);
  attr.exclude_guest = 1;
  EXPECT_GT(PerfEvent(attr).record([] { count_down(50'000); }).size(), 20U);
}

TEST(OurIbsAbi, RefusesPeriodsThatTheCounterCannotHold) {
  EXPECT_EQ(open_error(ibs_op(0x80)), EINVAL);
  EXPECT_EQ(open_error(ibs_op(0x90)), 0);
  EXPECT_EQ(open_error(ibs_fetch(15)), EINVAL);
  EXPECT_EQ(open_error(ibs_fetch(16)), 0);

  PerfEvent event(ibs_op(4096, PERF_SAMPLE_PERIOD));
  EXPECT_EQ(event.set_period(0x80), EINVAL);
  EXPECT_EQ(event.set_period(0x91), EINVAL);
  EXPECT_EQ(event.set_period(0x2000), 0);
  EXPECT_EQ(event.record([] { count_down(50'000); }).at(1).period, 0x2000U);
}

}  // namespace
}  // namespace softpmu::testing
