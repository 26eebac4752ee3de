// SPDX-License-Identifier: GPL-2.0-only
#include "model/memory_system.h"

namespace softpmu {
namespace {

/// A store retires into a buffer, which hides most of its miss.
constexpr uint32_t kStoreOverlap = 4;

/// Whatever misses the L3 counts as coming from DRAM.
constexpr Event fill_event(Event from_l2, Level level) {
  return from_l2 + (level == Level::L2 ? 0 : 1) + (misses_l3(level) ? 1 : 0);
}

constexpr std::array<uint32_t, kLevels> latency_by_level(const Latencies& cycles) {
  const uint32_t near = cycles.l3 + cycles.other_complex;
  const uint32_t far = near + cycles.other_node;
  return {cycles.l1,
          cycles.l2,
          cycles.l3,
          cycles.l3,
          cycles.l3 + cycles.modified,
          near,
          near + cycles.modified,
          far,
          far + cycles.modified,
          cycles.dram,
          cycles.dram + cycles.other_node,
          cycles.io};
}

}  // namespace

MemorySystem::MemorySystem(const Preset& preset, bool prefetch, Fabric& fabric, unsigned cpu,
                           Tally& tally)
    : tally_(tally),
      l1d_(preset.l1d, data_shortcuts_),
      l1i_(preset.l1i, code_shortcuts_),
      dtlb_(preset.dtlb, data_shortcuts_),
      itlb_(preset.itlb, code_shortcuts_),
      l2_(preset.l2),
      fabric_(fabric),
      cpu_(cpu),
      level_latency_(latency_by_level(preset.latency)),
      translation_latency_{0, preset.latency.l2_tlb, preset.latency.page_walk, 0} {
  fabric.attach(cpu, l1d_, l2_);
  if (prefetch) {
    prefetcher_.emplace();
  }
}

void MemorySystem::flush_tlbs(uint64_t first, uint64_t last) {
  dtlb_.flush(first, last);
  itlb_.flush(first, last);
}

void MemorySystem::charge_translation(const Tlb& tlb, const Access& access) {
  const bool walked = access.translation == Translation::Walk;
  const auto size = static_cast<unsigned>(access.page_size);
  if (&tlb == &dtlb_) {
    tally_.add((walked ? Event::DtlbWalks4K : Event::DtlbL2Hits4K) + size);
    tally_.stall(latency(access.translation));
  } else {
    tally_.add(walked ? Event::ItlbWalks4K + size : Event::ItlbL2Hits);
    tally_.stall_front_end(latency(access.translation));
  }
}

void MemorySystem::tally_data(const Access& access, bool store, bool split) {
  tally_.add(store ? Event::Stores : Event::Loads);
  if (access.level == Level::L1 && access.translation == Translation::L1Tlb && !split) {
    return;
  }
  tally_.add(Event::UnusualAccesses);
  tally_.add(store ? Event::SplitStores : Event::SplitLoads, split ? 1 : 0);
  tally_.add(store ? Event::StoreWalks : Event::LoadWalks,
             access.translation == Translation::Walk ? 1 : 0);
  if (!store) {
    tally_.add(Event::SlowLoads, latency(access) > slow_load_cycles_ ? 1 : 0);
    if (access.level != Level::L1) {
      tally_.add(loads_from(access.level));
    }
  }
}

Level MemorySystem::beyond_l1(Line line, bool store) {
  const Copy in_l2 = l2_.touch(line, store);
  if (in_l2 == Copy::None) {
    return fabric_.fetch(cpu_, line, store);
  }
  return store && in_l2 == Copy::Clean ? fabric_.claim(cpu_, line, Level::L2) : Level::L2;
}

void MemorySystem::fetch_data(Access& access, bool is_io, bool store) {
  if (is_io) {
    access.level = Level::Io;
    tally_.stall(latency(Level::Io));
    return;
  }
  const Line line = line_at(access.phys_addr);
  const uint64_t now = tally_[Event::Cycles];
  l2_.prepare(line);
  fabric_.prepare(cpu_, line);
  const Copy in_l1 = l1d_.touch(access.addr, line, store, next_data_stamp());
  if (in_l1 == Copy::None) {
    access.level = beyond_l1(line, store);
  } else if (store && in_l1 == Copy::Clean) {
    l2_.touch(line, store);
    access.level = fabric_.claim(cpu_, line, Level::L1);
  } else if (!store && line == stored_line_ && now < stored_line_arrival_) {
    access.joined_miss = static_cast<uint16_t>(stored_line_arrival_ - now);
  }
  if (access.level == Level::L1) {
    return;
  }

  tally_.add(store ? Event::StoreMisses : Event::LoadMisses);
  tally_.add(fill_event(Event::DataFromL2, access.level));
  tally_.stall((latency(access.level) - latency(Level::L1)) / (store ? kStoreOverlap : 1));
  if (store) {
    stored_line_ = line;
    stored_line_arrival_ = now + latency(access.level);
  }
  if (prefetcher_) {
    prefetcher_->on_miss(line, [this](Line ahead, bool into_l1) {
      beyond_l1(ahead, false);
      if (into_l1) {
        tally_.add(Event::Prefetches, l1d_.prefetch(ahead, next_data_stamp()) ? 1 : 0);
      }
    });
  }
}

void MemorySystem::fetch_code(Access& access, bool is_io) {
  const Line line = line_at(access.phys_addr);
  if (is_io) {
    access.level = Level::Io;
  } else {
    if (l1i_.touch(access.addr, line, false, tally_[Event::Fetches]) != Copy::None) {
      return;
    }
    access.level = beyond_l1(line, false);
    tally_.add(fill_event(Event::CodeFromL2, access.level));
  }
  tally_.stall_front_end(latency(access.level) - latency(Level::L1));
}

}  // namespace softpmu
