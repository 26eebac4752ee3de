// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/events/tally.h"

namespace softpmu {

struct SlotUse {
  // Every slot is in one of these four.
  uint64_t retiring = 0;
  uint64_t bad_speculation = 0;
  uint64_t front_end = 0;
  uint64_t back_end = 0;
  // Each of these is a part of one of those, in the same order.
  uint64_t string_ops = 0;
  uint64_t mispredicts = 0;
  uint64_t fetch_latency = 0;
  uint64_t memory = 0;

  [[nodiscard]] uint64_t all() const { return retiring + bad_speculation + front_end + back_end; }
};

/// PERF_METRICS, of Ice Lake and later: what the slots of fixed counter 3 were used for. Each of
/// its bytes is a share, in 255ths, of the slots since it was last written. The first four add up
/// to 255. Sapphire Rapids has four more, each a part of one of those.
class PerfMetrics {
 public:
  static constexpr uint32_t kMsr = 0x329;

  explicit PerfMetrics(unsigned bytes) : bytes_(bytes) {}

  /// Takes the core's totals, and counts their growth if `counting`. Says whether the slots have
  /// now outgrown a counter's 48 bits, in which case the shares start afresh.
  bool advance(const Tally& tally, bool counting);

  [[nodiscard]] uint64_t read() const;
  /// A kernel saves the slots and the shares at a task switch, and later writes both back, the
  /// slots first. The totals are rebuilt from them, so what the shares rounded away is lost.
  void write(uint64_t value, uint64_t slots);

 private:
  unsigned bytes_;
  SlotUse seen_;
  SlotUse counted_;
};

}  // namespace softpmu
