// SPDX-License-Identifier: GPL-2.0-only
// bpf_get_branch_snapshot(), from the raw tracepoint at the start of each system call.
#include <gtest/gtest.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "guest/branch_event.h"

namespace softpmu::testing {
namespace {

struct Snapshot {
  int64_t bytes_or_error;
  std::array<perf_branch_entry, 64> entries;
};

Fd bpf(int command, const std::function<void(bpf_attr&)>& fill) {
  bpf_attr attr;
  std::fill_n(reinterpret_cast<char*>(&attr), sizeof attr, 0);
  fill(attr);
  return Fd(static_cast<int>(check(syscall(SYS_bpf, command, &attr, sizeof attr), "bpf")));
}

class BrbeSnapshot : public ::testing::Test {
 protected:
  void SetUp() override {
    const Fd map = bpf(BPF_MAP_CREATE, [](bpf_attr& attr) {
      attr.map_type = BPF_MAP_TYPE_ARRAY;
      attr.key_size = 4;
      attr.value_size = sizeof(Snapshot);
      attr.max_entries = 1;
      attr.map_flags = BPF_F_MMAPABLE;
    });
    latest_ = static_cast<Snapshot*>(mmap(nullptr, k4K, PROT_READ, MAP_SHARED, map.get(), 0));
    const auto code = std::to_array<bpf_insn>({
        {BPF_LD | BPF_DW, 6, BPF_PSEUDO_MAP_VALUE, 0, map.get()},
        {},
        {BPF_ALU64 | BPF_MOV | BPF_X, 1, 6, 0, 0},
        {BPF_ALU64 | BPF_ADD, 1, 0, 0, offsetof(Snapshot, entries)},
        {BPF_ALU64 | BPF_MOV, 2, 0, 0, sizeof(Snapshot::entries)},
        {BPF_ALU64 | BPF_MOV, 3, 0, 0, 0},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_branch_snapshot},
        {BPF_STX | BPF_DW | BPF_MEM, 6, 0, 0, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    });
    const Fd program = bpf(BPF_PROG_LOAD, [&code](bpf_attr& attr) {
      attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
      attr.insns = reinterpret_cast<uint64_t>(code.data());
      attr.insn_cnt = code.size();
      attr.license = reinterpret_cast<uint64_t>("GPL");
    });
    link_ = bpf(BPF_RAW_TRACEPOINT_OPEN, [&program](bpf_attr& attr) {
      attr.raw_tracepoint.name = reinterpret_cast<uint64_t>("sys_enter");
      attr.raw_tracepoint.prog_fd = program.get();
    });
  }

  /// A task switch at the wrong moment empties the buffer, so this takes the best of several.
  [[nodiscard]] Branches after_counting_down() const {
    Branches best;
    for (int attempt = 0; attempt < 5; ++attempt) {
      count_down(100);
      getppid();
      const Snapshot copy = *latest_;
      const size_t count = std::max<int64_t>(copy.bytes_or_error, 0) / sizeof(perf_branch_entry);
      if (count > best.size()) {
        best.assign(copy.entries.begin(), copy.entries.begin() + count);
      }
    }
    return best;
  }

 private:
  const Snapshot* latest_ = nullptr;
  Fd link_;
};

TEST_F(BrbeSnapshot, IsEmptyWithoutAnEvent) { EXPECT_TRUE(after_counting_down().empty()); }

TEST_F(BrbeSnapshot, ShowsTheBranchesBeforeTheSystemCall) {
  const PerfEvent event(branch_event(kAnyUser, 1'000'000'000));
  event.enable();
  const Branches branches = after_counting_down();
  ASSERT_EQ(branches.size(), 64U);
  EXPECT_FALSE(in_count_down(branches.front().from));
  EXPECT_TRUE(in_count_down(branches.back().from));
}

TEST_F(BrbeSnapshot, ShowsKernelBranchesAndLetsSamplingGoOn) {
  PerfEvent event(branch_event(kAnyUser | kAnyKernel));
  event.enable();
  EXPECT_TRUE(is_kernel_address(after_counting_down().at(0).from));
  event.drain();
  const Branches branches = branches_of(event.record([] {
    for (int turn = 0; turn < 50; ++turn) {
      getppid();
      count_down(20'000);
    }
  }));
  EXPECT_GT(std::ranges::count_if(branches, [](auto each) { return in_count_down(each.from); }),
            30 * 64);
}

}  // namespace
}  // namespace softpmu::testing
