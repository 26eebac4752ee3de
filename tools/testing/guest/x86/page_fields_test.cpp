// SPDX-License-Identifier: GPL-2.0-only
// Physical addresses and page sizes, against the kernel's own account of them.
#include <gtest/gtest.h>

#include "guest/amd/ibs.h"
#include "guest/intel/pebs.h"
#include "guest/support/pagemap.h"
#include "guest/support/stock_fault.h"

namespace softpmu::testing {
namespace {

constexpr uint64_t kPageFields = PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;

class PageFields : public ::testing::TestWithParam<size_t> {
 protected:
  static Samples sample_a_chase(void* link, uint64_t sample_type) {
    const perf_event_attr attr = has_pmu_file("ibs_op", "type")
                                     ? ibs_op(1024, sample_type)
                                     : pebs(kAllLoads, 1009, sample_type);
    return PerfEvent(attr).record([link] { chase(link, 500'000); });
  }
};

// 16M of 4K pages overflows both TLBs, so hardware values and walks both appear.
TEST_P(PageFields, AgreeWithPagemapWithAndWithoutTheAddress) {
  Mapping mapping(8 * k2M, GetParam());
  void* link = mapping.link_lines(8 * k2M);

  const Samples with_addr = sample_a_chase(link, kPageFields | PERF_SAMPLE_ADDR);
  // Without the page size, PEBS is drained in large batches.
  for (const Samples& samples :
       {with_addr, sample_a_chase(link, PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_ADDR)}) {
    ASSERT_GT(at_chase_load(samples).size(), 200U);
    for (const Sample& sample : samples) {
      if (sample.in_user_mode() && sample.addr != 0) {
        ASSERT_EQ(sample.phys_addr, phys_from_pagemap(sample.addr));
      }
    }
  }
  for (const Samples& samples : {with_addr, sample_a_chase(link, PERF_SAMPLE_DATA_PAGE_SIZE)}) {
    const Samples loads = at_chase_load(samples);
    ASSERT_GT(loads.size(), 200U);
    for (const Sample& sample : loads) {
      ASSERT_EQ(sample.data_page_size, GetParam()) << kStockFault;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachSize, PageFields, ::testing::Values(k4K, k2M, k1G));

TEST(CodePageSize, ComesWithFetchSamples) {
  const Samples samples = PerfEvent(ibs_fetch(1024, PERF_SAMPLE_CODE_PAGE_SIZE)).record([] {
    count_down(500'000);
    call_the_kernel_unevenly(10'000);
  });
  size_t user = 0;
  size_t huge_kernel = 0;
  for (const Sample& sample : samples) {
    user += sample.in_user_mode() ? 1 : 0;
    huge_kernel += sample.code_page_size == k2M ? 1 : 0;
    ASSERT_TRUE(sample.code_page_size == k4K ||
                (sample.code_page_size == k2M && !sample.in_user_mode()));
  }
  EXPECT_GT(user, 400U);
  EXPECT_GT(huge_kernel, 20U);
}

TEST(SoftwareEvent, GetsItsPageFieldsFromTheWalk) {
  // A minor fault is counted once the page is mapped.
  PerfEvent faults(make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 1,
                             PERF_SAMPLE_ADDR | kPageFields));
  for (const size_t size : {k4K, k2M}) {
    const Mapping fresh(size, size);
    char* byte = fresh.data() + size - 7;
    Samples samples = faults.record([byte] { *static_cast<volatile char*>(byte) = 1; });
    std::erase_if(samples, [byte](const Sample& each) {
      return each.addr != reinterpret_cast<uint64_t>(byte);
    });
    ASSERT_EQ(samples.size(), 1U);
    EXPECT_EQ(samples[0].phys_addr, phys_from_pagemap(samples[0].addr));
    EXPECT_EQ(samples[0].data_page_size, size);
  }
}

/// Needs a long --skid. The page is gone by the time of the NMI, so a walk would find nothing.
class Unmapped : public ::testing::Test {
 protected:
  struct Observation {
    Sample sample;
    uint64_t true_phys_addr = 0;
  };

  static Observation sample_then_unmap(size_t page_size, uint64_t sample_type) {
    // Two ops in three are not the load. A task event would lose its sample at a switch.
    for (uint64_t attempt = 0; attempt < 60; ++attempt) {
      Mapping mapping(page_size, page_size);
      void* link = mapping.link_lines(64);
      const uint64_t phys_addr = phys_from_pagemap(reinterpret_cast<uint64_t>(link));
      PerfEvent event(ibs_op(60'000 + 16 * attempt, sample_type), whole_cpu(0));
      event.enable();
      chase(link, 40'000);
      mapping.unmap();
      const bool nmi_came_after_unmapping = event.page().data_head == 0;
      count_down(3'000'000);
      event.disable();
      const Samples samples = event.drain();
      if (nmi_came_after_unmapping && !samples.empty() && samples[0].ip == chase_load) {
        return {.sample = samples[0], .true_phys_addr = phys_addr};
      }
    }
    throw std::runtime_error("no NMI was late enough");
  }
};

TEST_F(Unmapped, PhysAddrIsTheHardwares) {
  const Observation seen = sample_then_unmap(k4K, PERF_SAMPLE_PHYS_ADDR);
  EXPECT_NE(seen.true_phys_addr, 0U);
  EXPECT_EQ(seen.sample.phys_addr, seen.true_phys_addr);
}

TEST_F(Unmapped, Size4KIsTheHardwares) {
  EXPECT_EQ(sample_then_unmap(k4K, PERF_SAMPLE_ADDR | kPageFields).sample.data_page_size, k4K)
      << kStockFault;
}

TEST_F(Unmapped, Size2MIsTheHardwares) {
  EXPECT_EQ(sample_then_unmap(k2M, PERF_SAMPLE_ADDR | kPageFields).sample.data_page_size, k2M)
      << kStockFault;
}

/// The control for those above: the stock driver leaves sizes to the walk.
using UnmappedOnStock = Unmapped;

TEST_F(UnmappedOnStock, TheWalkFindsNothing) {
  for (const size_t size : {k4K, k2M}) {
    EXPECT_EQ(sample_then_unmap(size, PERF_SAMPLE_ADDR | kPageFields).sample.data_page_size, 0U);
  }
}

}  // namespace
}  // namespace softpmu::testing
