// SPDX-License-Identifier: GPL-2.0-only
#include "model/memory_system.h"

namespace softpmu {
namespace {

/// A store retires into a buffer, which hides most of its miss.
constexpr uint32_t kStoreOverlap = 4;

constexpr Event fill_event(Event from_l2, Level level) {
  return from_l2 + (static_cast<unsigned>(level) - static_cast<unsigned>(Level::L2));
}

}  // namespace

MemorySystem::MemorySystem(const Preset& preset, bool prefetch, Cache& l3, Tally& tally)
    : tally_(tally),
      l1d_(preset.l1d),
      l1i_(preset.l1i),
      l2_(preset.l2),
      l3_(l3),
      dtlb_(preset.dtlb),
      itlb_(preset.itlb),
      latency_(preset.latency) {
  if (prefetch) {
    prefetcher_.emplace();
  }
}

void MemorySystem::flush_tlbs(uint64_t first, uint64_t last) {
  dtlb_.flush(first, last);
  itlb_.flush(first, last);
}

uint32_t MemorySystem::latency(Level level) const {
  const std::array by_level{latency_.l1, latency_.l2, latency_.l3, latency_.dram, latency_.io};
  return by_level[static_cast<size_t>(level)];
}

uint32_t MemorySystem::latency(Translation translation) const {
  if (translation == Translation::Walk) {
    return latency_.page_walk;
  }
  return translation == Translation::L2Tlb ? latency_.l2_tlb : 0;
}

MemorySystem::Refill MemorySystem::charge(const Tlb& tlb, Refill refill) {
  const bool walked = refill.translation == Translation::Walk;
  const auto size = static_cast<unsigned>(refill.page->size);
  if (&tlb == &dtlb_) {
    tally_.add((walked ? Event::DtlbWalks4K : Event::DtlbL2Hits4K) + size);
    tally_.stall(latency(refill.translation));
  } else {
    tally_.add(walked ? Event::ItlbWalks4K + size : Event::ItlbL2Hits);
    tally_.stall_front_end(latency(refill.translation));
  }
  return refill;
}

Level MemorySystem::beyond_l1(Line line) {
  if (l2_.touch(line)) {
    return Level::L2;
  }
  return l3_.touch(line) ? Level::L3 : Level::Dram;
}

Level MemorySystem::data_miss(Line line, bool is_io, bool store) {
  if (is_io) {
    tally_.stall(latency_.io);
    return Level::Io;
  }

  const Level level = beyond_l1(line);
  tally_.add(store ? Event::StoreMisses : Event::LoadMisses);
  tally_.add(fill_event(Event::DataFromL2, level));
  tally_.stall((latency(level) - latency_.l1) / (store ? kStoreOverlap : 1));

  if (prefetcher_) {
    prefetcher_->on_miss(line, [this](Line ahead, bool into_l1) {
      beyond_l1(ahead);
      if (into_l1 && !l1d_.touch(ahead)) {
        tally_.add(Event::Prefetches);
      }
    });
  }
  return level;
}

Level MemorySystem::code_miss(Line line, bool is_io) {
  const Level level = is_io ? Level::Io : beyond_l1(line);
  if (!is_io) {
    tally_.add(fill_event(Event::CodeFromL2, level));
  }
  tally_.stall_front_end(latency(level) - latency_.l1);
  return level;
}

}  // namespace softpmu
