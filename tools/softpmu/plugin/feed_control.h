// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "model/isa/block.h"
#include "model/pmu/emulator.h"
#include "plugin/qemu.h"

namespace softpmu {

/// Decides in what detail QEMU translates blocks, and owns the model's description of each. While
/// nobody holds the feed, blocks carry no callbacks and the guest runs at QEMU's speed.
class FeedControl final : public Emulator {
 public:
  void hold_feed(Detail detail) override {
    ++holders_of(detail);
    switch_if_needed();
  }
  void release_feed(Detail detail) override {
    --holders_of(detail);
    switch_if_needed();
  }
  void hold_clocks() override { qemu_plugin_hw_hold_clocks(true); }
  void release_clocks() override { qemu_plugin_hw_hold_clocks(false); }

  void never_only_count() override {
    for_counts_ = Detail::Full;
    switch_if_needed();
  }

  /// That of every block that runs. It changes only in choose_edition().
  [[nodiscard]] Detail detail() const { return detail_; }
  [[nodiscard]] Detail wanted() const {
    if (full_holders_ != 0) {
      return Detail::Full;
    }
    return counts_holders_ != 0 ? for_counts_.load() : Detail::None;
  }

  /// They last until the detail falls.
  void add_steps(Steps steps) {
    Steps before = wanted_steps_;
    while (before < steps && !wanted_steps_.compare_exchange_weak(before, steps)) {
    }
    if (steps > steps_ && wanted() == Detail::Full) {
      qemu_plugin_hw_switch_edition();
    }
  }
  [[nodiscard]] Steps steps() const { return steps_; }

  /// Every vCPU is stopped. Returns a number for each way of translating.
  unsigned choose_edition() {
    detail_ = wanted();
    if (detail_ != Detail::Full) {
      wanted_steps_ = Steps::None;
    }
    steps_ = wanted_steps_.load();
    // Only the highest detail has steps, so no two ways have the same sum.
    return static_cast<unsigned>(detail_.load()) + static_cast<unsigned>(steps_.load());
  }

  Block& new_block(bool user) {
    const std::scoped_lock lock(blocks_mutex_);
    return blocks_.emplace_back(user);
  }
  /// QEMU has discarded its own, and every vCPU is stopped.
  void free_blocks() {
    note_heap();
    blocks_.clear();
  }

  /// Returns the most so far. Only the blocks grow, so the heap peaks just before they are freed.
  uint64_t note_heap() {
    const struct mallinfo2 heap = mallinfo2();
    peak_heap_ = std::max<uint64_t>(peak_heap_, heap.uordblks + heap.hblkhd);
    return peak_heap_;
  }

 private:
  /// Even if another vCPU has asked already, this one must run no more of the old blocks.
  void switch_if_needed() const {
    if (wanted() != detail_) {
      qemu_plugin_hw_switch_edition();
    }
  }

  std::atomic<unsigned>& holders_of(Detail detail) {
    return detail == Detail::Full ? full_holders_ : counts_holders_;
  }

  std::atomic<unsigned> full_holders_ = 0;
  std::atomic<unsigned> counts_holders_ = 0;
  std::atomic<Detail> for_counts_ = Detail::Counts;
  std::atomic<Detail> detail_ = Detail::None;
  std::atomic<Steps> steps_ = Steps::None;
  std::atomic<Steps> wanted_steps_ = Steps::None;
  uint64_t peak_heap_ = 0;
  std::mutex blocks_mutex_;
  std::deque<Block> blocks_;
};

}  // namespace softpmu
