// SPDX-License-Identifier: GPL-2.0-only
#include "model/memory/memory_system.h"

#include <utility>

namespace softpmu {
namespace {

/// Whatever misses the L3 counts as coming from DRAM.
constexpr Event fill_event(Event from_l2, Level level) {
  return from_l2 + (distance_of(level) - 1);
}

}  // namespace

MemorySystem::MemorySystem(const MemoryShape& shape, bool prefetch, Fabric& fabric, unsigned cpu,
                           Tally& tally, Timing& timing)
    : tally_(tally),
      timing_(timing),
      l1d_(shape.l1d, data_shortcuts_),
      l1i_(shape.l1i, code_shortcuts_),
      dtlb_(shape.dtlb, data_shortcuts_),
      itlb_(shape.itlb, code_shortcuts_),
      l2_(shape.l2),
      fabric_(fabric),
      cpu_(cpu) {
  fabric.attach(cpu, l1d_, l2_);
  if (prefetch) {
    prefetcher_.emplace();
  }
}

void MemorySystem::flush_tlbs(uint64_t first, uint64_t last) {
  dtlb_.flush(first, last);
  itlb_.flush(first, last);
}

// The emulator does not say where a table is, so its lines get places of their own, above any RAM.
// The upper levels are taken to be in the walker's own caches.
Level MemorySystem::read_page_table(const Access& access) {
  constexpr uint64_t kEntriesInALine = 8;
  constexpr uint32_t kLinesForEachSize = 1U << 24;
  constexpr uint32_t kFirstLine = kAddressableLines - 3 * kLinesForEachSize;
  const uint64_t number = (access.addr >> shift_of(access.page_size)) / kEntriesInALine;
  const auto line =
      static_cast<Line>(kFirstLine + static_cast<uint32_t>(access.page_size) * kLinesForEachSize +
                        (number + number / kLinesForEachSize) % kLinesForEachSize);
  return l2_.touch(line) != Copy::None ? Level::L2 : fabric_.fetch_unshared(cpu_, line);
}

void MemorySystem::note_tlb_miss(const Tlb& tlb, Access& access) {
  const bool walked = access.translation == Translation::Walk;
  const auto size = static_cast<unsigned>(access.page_size);
  access.translation_cycles =
      timing_.translation_cycles(access.translation, walked ? read_page_table(access) : Level::L2);
  if (&tlb == &dtlb_) {
    tally_.add((walked ? Event::DtlbWalks4K : Event::DtlbL2Hits4K) + size);
  } else {
    tally_.add(walked ? Event::ItlbWalks4K + size : Event::ItlbL2Hits);
    timing_.charge_code_translation(access.translation_cycles);
  }
}

void MemorySystem::tally_data(const Access& access, unsigned size, bool store) {
  const bool split = access.addr % kLineSize + size > kLineSize;
  tally_.add(store ? Event::Stores : Event::Loads);
  if (access.level == Level::L1 && access.translation == Translation::L1Tlb && !split) {
    return;
  }
  tally_.add(Event::UnusualAccesses);
  tally_.add(store ? Event::SplitStores : Event::SplitLoads, split ? 1 : 0);
  tally_.add(store ? Event::StoreWalks : Event::LoadWalks,
             access.translation == Translation::Walk ? 1 : 0);
  if (!store) {
    tally_.add(Event::SlowLoads, timing_.latency(access) > slow_load_cycles_ ? 1 : 0);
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
  } else {
    look_up_data(access, store);
  }
  if (access.level != Level::L1 || access.translation != Translation::L1Tlb) {
    timing_.note_fill({.line = access.addr / kLineSize,
                       .kind = store ? Fill::Kind::Store : Fill::Kind::Load,
                       .level = access.level,
                       .translation_cycles = access.translation_cycles});
  }
}

void MemorySystem::look_up_data(Access& access, bool store) {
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
  tally_.add(requests_of(store ? Requester::Store : Requester::Load, supplier_at(access.level)));
  if (store) {
    stored_line_ = line;
    stored_line_arrival_ = now + timing_.latency(access.level);
  }
}

void MemorySystem::prefetch_line(uint64_t addr, const Page& page, Fill::Kind kind, bool into_l1) {
  const Line line = line_at(addr + page.displacement);
  if (into_l1 && !l1d_.prefetch(line, next_data_stamp())) {
    return;
  }
  const Level level = beyond_l1(line, false);
  tally_.add(Event::Prefetches, into_l1 && kind == Fill::Kind::HardwarePrefetch ? 1 : 0);
  tally_.add(requests_of(Requester::Prefetch, supplier_at(level)));
  if (into_l1 || level != Level::L2) {
    timing_.note_fill({.line = addr / kLineSize, .kind = kind, .level = level});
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
  const uint64_t before = std::exchange(last_code_miss_, access.addr / kLineSize);
  timing_.charge_code_miss(access.level, last_code_miss_ == before + 1);
}

}  // namespace softpmu
