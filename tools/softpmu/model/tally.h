// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace softpmu {

/// The model's clock is finer than a cycle, because a core retires several ops in one.
constexpr uint64_t kTicksPerCycle = 4;
constexpr uint64_t kTicksPerOp = 2;
constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

/// What a core does, in no vendor's terms. Runs of related events are in the order of the
/// enumeration that indexes them: Level for fills, PageSize for TLB events.
enum class Event : uint8_t {
  Cycles,
  FrontEndStallCycles,
  Instructions,
  RepeatedOps,
  Branches,
  TakenBranches,
  Returns,
  Mispredicts,
  LoggedBranches,
  Loads,
  Stores,
  LoadMisses,
  StoreMisses,
  DataFromL2,
  DataFromL3,
  DataFromDram,
  Prefetches,
  Fetches,
  CodeFromL2,
  CodeFromL3,
  CodeFromDram,
  DtlbL2Hits4K,
  DtlbL2Hits2M,
  DtlbL2Hits1G,
  DtlbWalks4K,
  DtlbWalks2M,
  DtlbWalks1G,
  ItlbL2Hits,
  ItlbWalks4K,
  ItlbWalks2M,
  ItlbWalks1G,
  Count,
};

constexpr Event operator+(Event first, unsigned offset) {
  return static_cast<Event>(static_cast<unsigned>(first) + offset);
}

/// Has a bit for each Event.
using EventSet = uint64_t;
static_assert(static_cast<unsigned>(Event::Count) < 64);

constexpr EventSet only(Event event) { return EventSet{1} << static_cast<unsigned>(event); }
constexpr EventSet events_from(Event first, Event last) { return 2 * only(last) - only(first); }

/// One core's clock and event totals. They only grow; counters watch their differences.
class Tally {
 public:
  void add(Event event, uint64_t count = 1) { totals_[static_cast<size_t>(event)] += count; }
  void spend_ticks(uint64_t ticks) { ticks_ += ticks; }
  void stall(uint64_t cycles) { ticks_ += cycles * kTicksPerCycle; }
  void stall_front_end(uint64_t cycles) {
    stall(cycles);
    add(Event::FrontEndStallCycles, cycles);
  }

  [[nodiscard]] uint64_t ticks() const { return ticks_; }
  [[nodiscard]] uint64_t operator[](Event event) const {
    return event == Event::Cycles ? ticks_ / kTicksPerCycle : totals_[static_cast<size_t>(event)];
  }
  [[nodiscard]] uint64_t sum(EventSet events) const {
    uint64_t total = 0;
    for (; events != 0; events &= events - 1) {
      total += (*this)[static_cast<Event>(std::countr_zero(events))];
    }
    return total;
  }
  /// One for each instruction, and one more for each access that a string instruction makes.
  [[nodiscard]] uint64_t ops() const {
    return (*this)[Event::Instructions] + (*this)[Event::RepeatedOps];
  }

 private:
  uint64_t ticks_ = 0;
  std::array<uint64_t, static_cast<size_t>(Event::Count)> totals_{};
};

}  // namespace softpmu
