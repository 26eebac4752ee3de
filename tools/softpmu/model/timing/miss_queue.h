// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "model/events/level.h"
#include "model/timing/latencies.h"
#include "model/timing/pipeline.h"

namespace softpmu {

/// A data access that missed the first TLB or cache, or a prefetch. The caches have acted on it
/// already. When it happens in time is known only once its block retires.
struct Fill {
  enum class Kind : uint8_t { Load, Store, SoftwarePrefetch, HardwarePrefetch };

  /// The virtual address, divided by the size of a line.
  uint64_t line;
  Kind kind;
  Level level;
  uint16_t translation_cycles = 0;
  /// Which of its block's it is for.
  uint16_t instruction = 0;
};

/// When lines arrive. Misses overlap, as far as the core's buffers and each level's bandwidth let
/// them. Times are in ticks.
class MissQueue {
 public:
  struct Arrival {
    uint64_t time = 0;
    Level level = Level::L1;
  };
  struct Passage {
    /// When it had a buffer and its turn.
    uint64_t start;
    Arrival arrival;
  };

  MissQueue(const Pipeline& pipeline, const Latencies& cycles);

  /// Its instruction was dispatched at `dispatch`, and had its physical address at `ready`.
  Passage send(const Fill& fill, uint64_t dispatch, uint64_t ready);

  /// For a line that the caches have already, but that may in truth be on its way.
  [[nodiscard]] Arrival arrival_of(uint64_t line) const {
    const Flight& flight = flights_[place_of(line)];
    return flight.line == line ? flight.arrival : Arrival{};
  }
  [[nodiscard]] uint64_t last_arrival() const { return last_arrival_; }
  [[nodiscard]] uint64_t last_store_arrival() const { return last_store_arrival_; }

  /// In cycles, with nothing in its way.
  [[nodiscard]] uint32_t latency(Level level) const { return latencies_[level]; }

 private:
  struct Flight {
    uint64_t line = 0;
    Arrival arrival;
  };
  struct Path {
    uint64_t line_ticks;
    uint64_t free_at = 0;
  };
  static constexpr unsigned kFlightBits = 9;

  /// Scatters arrays that lie a power of two apart.
  static size_t place_of(uint64_t line) { return line * 0x9e3779b97f4a7c15 >> (64 - kFlightBits); }

  uint64_t last_arrival_ = 0;
  uint64_t last_store_arrival_ = 0;
  ByLevel<uint32_t> latencies_;
  /// From the L2, the L3, and beyond.
  std::array<Path, 3> paths_;
  uint32_t buffer_count_;
  uint32_t next_buffer_ = 0;
  /// When each is free again. They are taken in turn.
  std::array<uint64_t, Pipeline::kMostMisses> buffers_{};
  std::array<Flight, 1U << kFlightBits> flights_{};
};

}  // namespace softpmu
