// SPDX-License-Identifier: GPL-2.0-only
// A counter library's test in miniature: it counts its own branches, and checks the answer.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

namespace {

constexpr uint64_t kTurns = 1'000'000;

uint64_t count_of(int event) {
  uint64_t count = 0;
  return read(event, &count, sizeof count) == sizeof count ? count : 0;
}

}  // namespace

int main() {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.size = sizeof attributes;
  attributes.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
  attributes.exclude_kernel = 1;
  const int event = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  if (event < 0) {
    std::perror("not ok - perf_event_open");
    return 1;
  }

  const uint64_t before = count_of(event);
  for (uint64_t turn = 0; turn < kTurns; ++turn) {
    asm volatile("");  // keeps the loop
  }
  const uint64_t branches = count_of(event) - before;

  const bool is_right = branches >= kTurns && branches < kTurns + 1000;
  std::printf("%s - %lu branches in %lu turns\n", is_right ? "ok" : "not ok", branches, kTurns);
  return is_right ? 0 : 1;
}
