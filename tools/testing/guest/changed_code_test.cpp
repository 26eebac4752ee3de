// SPDX-License-Identifier: GPL-2.0-only
// QEMU remembers where each call and return led. It must forget that whenever the code changes.
#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "guest/support/perf_event.h"
#include "support/process.h"
#include "workloads/memory.h"

namespace softpmu::testing {
namespace {

constexpr int kRounds = 100;

// code_returning() makes a function that returns a small number.
#ifdef __x86_64__
constexpr uint64_t kBreakpointLength = sizeof(long);
auto code_returning(uint32_t number) {
  return std::to_array<uint8_t>({0xb8, static_cast<uint8_t>(number), 0, 0, 0, 0xc3});
}
#else
constexpr uint64_t kBreakpointLength = HW_BREAKPOINT_LEN_4;
auto code_returning(uint32_t number) {
  return std::to_array<uint32_t>({0x52800000 | number << 5, 0xd65f03c0});
}
#endif

/// Page N of a file starts with a function that returns N. One of them is mapped at a time.
class ChangedCode : public ::testing::Test {
 protected:
  ChangedCode() {
    check(ftruncate(file_.get(), 2 * k4K), "ftruncate");
    for (const uint32_t number : {1, 0}) {
      map_page(number);
      rewrite(number);
    }
  }

  void map_page(uint32_t number) const {
    const void* mapped =
        mmap(page_.data(), k4K, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_FIXED,
             file_.get(), static_cast<off_t>(number * k4K));
    ASSERT_EQ(mapped, page_.data());
  }
  void rewrite(uint32_t number) const {
    const auto code = code_returning(number);
    std::memcpy(page_.data(), code.data(), sizeof code);
    __builtin___clear_cache(page_.data(), page_.data() + sizeof code);
  }
  /// Twice, so that the second call finds what the first left behind.
  [[nodiscard]] int call() const {
    const auto function = reinterpret_cast<int (*)()>(page_.data());
    const int first = function();
    return first == function() ? first : -1;
  }

  Fd file_{memfd_create("code", 0)};
  Mapping page_{k4K, k4K};
};

TEST_F(ChangedCode, RunsAsItWasLastWritten) {
  for (int number = 0; number < kRounds; ++number) {
    rewrite(number);
    ASSERT_EQ(call(), number);
  }
}

TEST_F(ChangedCode, RunsAsItWasLastMapped) {
  for (int round = 0; round < kRounds; ++round) {
    map_page(round % 2);
    ASSERT_EQ(call(), round % 2);
  }
}

TEST_F(ChangedCode, GoesWithTheWholeOfItsHugePage) {
  const Mapping huge(k2M, k2M);
  const auto code = code_returning(7);
  char* place = huge.data() + k2M / 2;
  std::memcpy(place, code.data(), sizeof code);
  __builtin___clear_cache(place, place + sizeof code);
  const auto call_once_it_is_data = [&] {
    const auto function = reinterpret_cast<int (*)()>(place);
    mprotect(huge.data(), k2M, PROT_READ | PROT_EXEC);
    function();
    mprotect(huge.data(), k2M, PROT_READ);
    function();
  };
  EXPECT_EXIT(call_once_it_is_data(), ::testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(ChangedCode, DiffersBetweenProcessesAtOneAddress) {
  run_on_cpu(0);
  const pid_t child = check(fork(), "fork");
  const int own = child == 0 ? 1 : 0;
  map_page(own);
  int wrong = 0;
  for (int round = 0; round < kRounds; ++round) {
    wrong += call() != own ? 1 : 0;
    sched_yield();
  }
  if (child == 0) {
    _exit(wrong);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(wrong, 0);
}

TEST_F(ChangedCode, IsStillWatchedAfterItsPageHasHeldData) {
  volatile char* data = page_.data();
  for (int number = 0; number < kRounds; ++number) {
    for (size_t offset = k4K / 2; offset < k4K; ++offset) {
      data[offset] = static_cast<char>(number);
    }
    ASSERT_EQ(call(), std::max(number - 1, 0));
    rewrite(number);
    ASSERT_EQ(call(), number);
  }
}

TEST_F(ChangedCode, StopsAtABreakpointThatIsNewerThanItsFirstCall) {
  perf_event_attr attr = make_attr(PERF_TYPE_BREAKPOINT, 0, 0, 0);
  attr.bp_type = HW_BREAKPOINT_X;
  attr.bp_addr = reinterpret_cast<uint64_t>(page_.data());
  attr.bp_len = kBreakpointLength;
  attr.exclude_kernel = 1;
  const PerfEvent hits(attr);
  for (int round = 0; round < kRounds; ++round) {
    ASSERT_EQ(call(), 0);
    hits.enable();
    ASSERT_EQ(call(), 0);
    hits.disable();
  }
  EXPECT_EQ(hits.count(), 2U * kRounds);
}

}  // namespace
}  // namespace softpmu::testing
