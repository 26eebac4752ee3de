// SPDX-License-Identifier: GPL-2.0-only
// IBS for an ordinary user, at the default perf_event_paranoid.
#include <gtest/gtest.h>

#include <optional>

#include "guest/ibs.h"

namespace softpmu::testing {
namespace {

constexpr size_t kOpPhysicalAddress = 6;
/// Few enough pages for an ordinary user to lock.
constexpr Buffer kSmall{.pages = 512};

/// While this lives, the process has no capabilities.
class AsUser {
 public:
  AsUser() { check(seteuid(1000), "seteuid"); }
  AsUser(const AsUser&) = delete;
  AsUser& operator=(const AsUser&) = delete;
  ~AsUser() { EXPECT_EQ(seteuid(0), 0); }
};

perf_event_attr for_user_space(perf_event_attr attr) {
  attr.exclude_kernel = 1;
  attr.exclude_callchain_kernel = 1;
  attr.config2 = 1;
  return attr;
}

/// A user's register can hold a small negative number, or a mask of the upper half.
bool could_be_the_kernels(uint64_t value) {
  return value >> 56 == 0xff && value < -4096ULL && value != ~uint64_t{UINT32_MAX};
}

void chase_and_call(int calls) {
  Mapping mapping(k4K, k4K);
  chase(mapping.link_lines(k4K), 100'000);
  call_the_kernel(calls);
}

TEST(IbsUser, MayNotSampleTheKernelOrPhysicalAddresses) {
  const AsUser user;
  EXPECT_EQ(open_error(ibs_op(4096)), EACCES);
  EXPECT_EQ(open_error(for_user_space(ibs_op(4096, PERF_SAMPLE_PHYS_ADDR))), EACCES);
  EXPECT_EQ(open_error(for_user_space(ibs_op(4096))), 0);
}

TEST(IbsUser, SeesNoKernelOrPhysicalAddress) {
  const AsUser user;
  constexpr uint64_t kFields = PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN |
                               PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER;
  for (perf_event_attr attr : {ibs_op(512, kFields), ibs_fetch_out_of_step(128, kFields)}) {
    attr.sample_regs_intr = attr.sample_regs_user = 0xff01ff;  // the general ones, and IP
    const Samples samples =
        PerfEvent(for_user_space(attr), {}, kSmall).record([] { chase_and_call(60'000); });
    ASSERT_GT(samples.size(), 1000U);
    for (const Sample& sample : samples) {
      std::vector<uint64_t> addresses = sample.intr_regs;
      addresses.insert(addresses.end(), sample.user_regs.begin(), sample.user_regs.end());
      std::ranges::copy_if(sample.callchain, std::back_inserter(addresses),
                           [](uint64_t entry) { return entry < PERF_CONTEXT_MAX; });
      addresses.insert(addresses.end(), {sample.ip, sample.addr, raw_register(sample, 1)});
      const bool is_op = sample.raw.size() == 68;
      if (is_op) {
        addresses.insert(addresses.end(), {raw_register(sample, 5), raw_register(sample, 7)});
      }
      ASSERT_TRUE(std::ranges::none_of(addresses, could_be_the_kernels))
          << ::testing::PrintToString(addresses);
      ASSERT_EQ(raw_register(sample, is_op ? kOpPhysicalAddress : 2), 0U);
    }
  }
}

TEST(IbsUser, PrivilegeIsThatOfTheOpener) {
  const perf_event_attr attr = for_user_space(ibs_op(512, PERF_SAMPLE_RAW));
  const auto load = [](PerfEvent& event) {
    Samples loads = at_chase_load(event.record([] { chase_and_call(0); }));
    std::erase_if(loads, [](const Sample& sample) { return !sample.exact(); });
    return loads.at(0);
  };
  PerfEvent roots(attr, {}, kSmall);
  std::optional<PerfEvent> users;
  {
    const AsUser user;
    users.emplace(attr, Target{}, kSmall);
    EXPECT_NE(raw_register(load(roots), kOpPhysicalAddress), 0U);
  }
  const Sample hidden = load(*users);
  EXPECT_EQ(raw_register(hidden, kOpPhysicalAddress), 0U);
  EXPECT_NE(raw_register(hidden, 4) & 1U << 18, 0U) << "the valid bit stays";
}

}  // namespace
}  // namespace softpmu::testing
