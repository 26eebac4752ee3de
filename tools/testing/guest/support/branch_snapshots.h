// SPDX-License-Identifier: GPL-2.0-only
// bpf_get_branch_snapshot()
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "guest/support/bpf.h"
#include "guest/support/branch_event.h"

namespace softpmu::testing {

struct Snapshot {
  int64_t bytes_or_error;
  std::array<perf_branch_entry, 64> entries;
};

/// Takes a snapshot at the start of each system call, from a raw tracepoint.
class BranchSnapshots : public ::testing::Test {
 protected:
  void SetUp() override {
    latest_ = std::make_unique<SharedWithBpf<Snapshot>>();
    const auto code = std::to_array<bpf_insn>({
        {BPF_LD | BPF_DW, 6, BPF_PSEUDO_MAP_VALUE, 0, latest_->fd()},
        {},
        {BPF_ALU64 | BPF_MOV | BPF_X, 1, 6, 0, 0},
        {BPF_ALU64 | BPF_ADD, 1, 0, 0, offsetof(Snapshot, entries)},
        {BPF_ALU64 | BPF_MOV, 2, 0, 0, sizeof(Snapshot::entries)},
        {BPF_ALU64 | BPF_MOV, 3, 0, 0, 0},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_branch_snapshot},
        {BPF_STX | BPF_DW | BPF_MEM, 6, 0, 0, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    });
    const Fd program = load_bpf(BPF_PROG_TYPE_RAW_TRACEPOINT, code);
    link_ = bpf(BPF_RAW_TRACEPOINT_OPEN, [&program](bpf_attr& attr) {
      attr.raw_tracepoint.name = reinterpret_cast<uint64_t>("sys_enter");
      attr.raw_tracepoint.prog_fd = program.get();
    });
  }

  /// A task switch at the wrong moment empties the buffer, so this takes the best of several.
  [[nodiscard]] Branches snapshot_after(const std::function<void()>& work) const {
    Branches best;
    for (int attempt = 0; attempt < 5; ++attempt) {
      work();
      getppid();
      const Snapshot copy = latest_->value();
      const size_t count = std::max<int64_t>(copy.bytes_or_error, 0) / sizeof(perf_branch_entry);
      const Branches taken(copy.entries.begin(), copy.entries.begin() + count);
      if (fullness(taken) > fullness(best)) {
        best = taken;
      }
    }
    return best;
  }

 private:
  /// Real branches come first: the stock kernel pads an emptied buffer to its full size.
  static std::pair<ptrdiff_t, size_t> fullness(const Branches& branches) {
    const auto is_real = [](const perf_branch_entry& each) { return each.from != 0; };
    return {std::ranges::count_if(branches, is_real), branches.size()};
  }

  /// Made in SetUp(), which a skipped test never reaches.
  std::unique_ptr<SharedWithBpf<Snapshot>> latest_;
  Fd link_;
};

}  // namespace softpmu::testing
