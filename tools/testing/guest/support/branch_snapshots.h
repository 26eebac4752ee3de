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

  /// A task switch at the wrong moment empties the buffer, so this takes the best of several:
  /// that with the most branches from wanted addresses, then the longest. Length alone would not
  /// do, because the stock kernel pads every snapshot to the depth of the buffer.
  [[nodiscard]] Branches snapshot_after(
      const std::function<void()>& work,
      const std::function<bool(uint64_t)>& wanted = [](uint64_t) { return true; }) const {
    const auto merit = [&wanted](const Branches& branches) {
      return std::pair(std::ranges::count_if(branches, wanted, &perf_branch_entry::from),
                       branches.size());
    };
    Branches best;
    for (int attempt = 0; attempt < 5; ++attempt) {
      work();
      getppid();
      const Snapshot copy = latest_->value();
      const size_t count = std::max<int64_t>(copy.bytes_or_error, 0) / sizeof(perf_branch_entry);
      const Branches taken(copy.entries.begin(), copy.entries.begin() + count);
      if (merit(taken) > merit(best)) {
        best = taken;
      }
    }
    return best;
  }

 private:
  /// Made in SetUp(), which a skipped test never reaches.
  std::unique_ptr<SharedWithBpf<Snapshot>> latest_;
  Fd link_;
};

}  // namespace softpmu::testing
