// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <cstdlib>

#include "model/memory/line.h"

namespace softpmu {

/// Finds patterns among the L1D's misses: three neighbouring lines in a row, up or down, or three
/// equal strides apart from one instruction. It sees virtual addresses, and so crosses pages.
class Prefetcher {
 public:
  static constexpr int64_t kStepsIntoL1 = 4;
  /// How far it runs ahead into the L2: at first, and once a stream has gone on for a while.
  static constexpr int64_t kFirstLead = 12;
  static constexpr int64_t kLongestLead = 96;
  static constexpr int64_t kLongestStride = 2048;

  /// Calls `fetch(addr, into_l1)` for each line that the miss makes worth having. That returns
  /// false if the address is not in memory.
  void on_miss(uint64_t pc, uint64_t addr, std::predicate<uint64_t, bool> auto fetch) {
    constexpr auto kLine = static_cast<int64_t>(kLineSize);
    const uint64_t line_addr = addr / kLineSize * kLineSize;
    Stream neighbours = by_page_[place_of(addr)];
    if (neighbours.follows(line_addr, kLine, kLine)) {
      neighbours.run_ahead(fetch);
      by_page_[place_of(neighbours.last + neighbours.stride)] = neighbours;
      return;
    }
    by_page_[place_of(addr)] = neighbours;
    if (Stream& strides = by_instruction_[pc % by_instruction_.size()];
        strides.follows(addr, kLine + 1, kLongestStride)) {
      strides.run_ahead(fetch);
    }
  }

 private:
  struct Stream {
    /// Whether the miss continues the stream. If not, it starts another.
    bool follows(uint64_t addr, int64_t least_stride, int64_t most_stride) {
      const auto step = static_cast<int64_t>(addr - last);
      const bool is_near =
          step >= -kStepsIntoL1 * most_stride && step <= kStepsIntoL1 * most_stride;
      last = addr;
      // Lines that the L1 had already give no miss, so a stream that is under way may skip some.
      if (is_near && stride != 0 &&
          (step == stride || (lead > 0 && step % stride == 0 && step / stride > 0))) {
        lead = std::max<int64_t>(lead - step / stride, 0);
        return true;
      }
      const bool fits = is_near && std::abs(step) >= least_stride && std::abs(step) <= most_stride;
      stride = fits ? step : 0;
      lead = 0;
      return false;
    }

    void run_ahead(std::predicate<uint64_t, bool> auto fetch) {
      const int64_t wanted = std::clamp(lead + 3 * kStepsIntoL1, kFirstLead, kLongestLead);
      int64_t in_l1 = 0;
      while (in_l1 < kStepsIntoL1 && fetch(last + (in_l1 + 1) * stride, true)) {
        ++in_l1;
      }
      lead = std::max(lead, in_l1);
      while (lead < wanted && fetch(last + (lead + 1) * stride, false)) {
        ++lead;
      }
      last += in_l1 * stride;
      lead -= in_l1;
    }

    /// The last address of the stream that the L1D has, and how many more steps the L2 has.
    uint64_t last = 0;
    int64_t lead = 0;
    int64_t stride = 0;
  };

  [[nodiscard]] size_t place_of(uint64_t addr) const {
    return addr / (kLinesPerPage * kLineSize) % by_page_.size();
  }

  /// Primes, so that addresses a power of two apart do not share an entry.
  std::array<Stream, 61> by_page_{};
  std::array<Stream, 61> by_instruction_{};
};

}  // namespace softpmu
