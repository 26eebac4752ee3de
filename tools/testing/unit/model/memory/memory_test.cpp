// SPDX-License-Identifier: GPL-2.0-only
// Caches, TLBs and the prefetcher.
#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <map>
#include <random>

#include "model/memory/memory_system.h"
#include "model/presets/preset.h"

namespace softpmu {
namespace {

constexpr uint64_t kPage = 4096;

TEST(Cache, AgreesWithAListPerSet) {
  Cache cache({.kib = 2, .ways = 4});
  std::map<uint32_t, std::list<uint32_t>> sets;
  std::minstd_rand random(1);
  for (int turn = 0; turn < 20'000; ++turn) {
    const uint32_t line = random() % 64;
    std::list<uint32_t>& set = sets[line % 8];
    ASSERT_EQ(cache.touch(Line{line}) != Copy::None, set.remove(line) != 0) << "turn " << turn;
    set.push_front(line);
    set.resize(std::min<size_t>(set.size(), 4));
  }
}

using FirstLevelCacheOfWays = ::testing::TestWithParam<uint32_t>;

TEST_P(FirstLevelCacheOfWays, AgreesWithAListPerSetThoughHitsTakeShortcuts) {
  const uint32_t ways = GetParam();
  Shortcuts shortcuts;
  FirstLevelCache cache({.kib = ways, .ways = ways}, shortcuts);
  std::map<uint32_t, std::list<uint32_t>> sets;
  std::minstd_rand random(1);
  int taken = 0;
  for (uint64_t turn = 1; turn < 20'000; ++turn) {
    const uint32_t line = random() % (uint64_t{20} * ways);
    const bool short_cut = shortcuts.take(line * kLineSize, 8, false, turn);
    taken += short_cut ? 1 : 0;
    std::list<uint32_t>& set = sets[line % 16];
    ASSERT_EQ(short_cut || cache.touch(line * kLineSize, Line{line}, false, turn) != Copy::None,
              set.remove(line) != 0)
        << "turn " << turn;
    set.push_front(line);
    set.resize(std::min<size_t>(set.size(), ways));
  }
  EXPECT_GT(taken, 10'000);
}

INSTANTIATE_TEST_SUITE_P(Any, FirstLevelCacheOfWays, ::testing::Values(1, 2, 3, 6, 9, 12, 16));

TEST(Shortcuts, ChangeNoCount) {
  const Preset& preset = *find_preset("zen4");
  struct Machine {
    Tally tally;
    Timing timing;
    Fabric fabric;
    MemorySystem memory;
    explicit Machine(const Preset& of)
        : timing(of.pipeline, of.latency, tally),
          fabric(of.memory),
          memory(of.memory, true, fabric, 0, tally, timing) {}
  };
  Machine quick(preset);
  Machine plain(preset);
  // Small pages that alias one another, then large ones.
  const auto walk = [](uint64_t addr) {
    return std::optional(addr < 256 * kPage ? Page{.displacement = -(addr & 64 * kPage)}
                                            : Page{.size = PageSize::k2M});
  };
  std::minstd_rand random(4);
  int taken = 0;
  uint64_t addr = 0;
  for (int turn = 0; turn < 200'000; ++turn) {
    const std::array<uint64_t, 4> choices{addr + 24, random() % (4 * kPage),
                                          random() % 200 * kPage + random() % 4 * 200,
                                          random() % 8 * 512 * kPage + random() % (20 * kPage)};
    addr = choices.at(random() % choices.size());
    const bool store = random() % 3 == 0;
    if (quick.memory.data_by_shortcut(addr, 8, store)) {
      ++taken;
    } else {
      quick.memory.data(addr, 8, store, walk);
    }
    plain.memory.data(addr, 8, store, walk);
    if (random() % 500 == 0) {
      quick.memory.flush_tlbs(addr, addr);
      plain.memory.flush_tlbs(addr, addr);
    }
  }
  for (unsigned event = 0; event < static_cast<unsigned>(Event::Count); ++event) {
    EXPECT_EQ(quick.tally[Event{} + event], plain.tally[Event{} + event]) << "event " << event;
  }
  EXPECT_GT(taken, 20'000);
}

TEST(Tlb, NeverAnswersWithAFlushedPage) {
  constexpr uint64_t kSpan = uint64_t{4} << 30;
  const auto size_at = [](uint64_t addr) { return static_cast<PageSize>((addr >> 30) % 3); };
  Shortcuts shortcuts;
  Tlb tlb({.l1_entries = 8, .l2_entries = 64, .l2_ways = 4}, shortcuts);
  std::map<uint64_t, uint64_t> displacements;
  std::minstd_rand random(2);
  int hits = 0;
  for (int turn = 0; turn < 50'000; ++turn) {
    const uint64_t addr = (random() % 16 * (kSpan / 16)) + random() % 4 * kPage;
    uint64_t& displacement = displacements[addr & ~offset_mask(size_at(addr))];
    if (random() % 8 == 0) {
      displacement += kSpan;
      tlb.flush(addr, addr + kPage - 1);
    }
    const Page* page = tlb.find_in_l1(addr);
    page = page != nullptr ? page : tlb.find_in_l2(addr);
    if (page == nullptr) {
      tlb.insert(addr, {.displacement = displacement, .size = size_at(addr)});
    } else {
      ++hits;
      ASSERT_EQ(page->displacement, displacement) << "turn " << turn;
    }
  }
  EXPECT_GT(hits, 20'000);
}

class Memory : public ::testing::Test {
 protected:
  void switch_on(bool prefetch, Page page = {}) {
    memory_.emplace(preset_.memory, prefetch, fabric_, 0, tally_, timing_);
    page_ = page;
  }

  Access load(uint64_t addr, unsigned size = 8) {
    return memory_->data(addr, size, false, [this](uint64_t) { return std::optional(page_); });
  }

  /// Goes twice round the range, and describes the first access of the second lap.
  Access second_lap(uint64_t bytes, uint64_t stride) {
    for (uint64_t addr = 0; addr < bytes; addr += stride) {
      load(addr);
    }
    return load(0);
  }

  const Preset& preset_ = *find_preset("zen4");
  Tally tally_;
  Timing timing_{preset_.pipeline, preset_.latency, tally_};
  Fabric fabric_{preset_.memory};
  std::optional<MemorySystem> memory_;
  Page page_;
};

TEST_F(Memory, AWorkingSetLivesInTheSmallestCacheThatHoldsIt) {
  switch_on(false, {.size = PageSize::k1G});
  EXPECT_EQ(load(0).level, Level::Dram);
  EXPECT_EQ(second_lap(32 << 10, 64).level, Level::L1);
  EXPECT_EQ(second_lap(64 << 10, 64).level, Level::L2);
  EXPECT_EQ(second_lap(2 << 20, 64).level, Level::L3);
  EXPECT_EQ(second_lap(40 << 20, 64).level, Level::Dram);
}

TEST_F(Memory, TranslationsFallThroughBothTlbs) {
  switch_on(false);
  EXPECT_EQ(load(0).translation, Translation::Walk);
  EXPECT_EQ(second_lap(32 * kPage, kPage).translation, Translation::L1Tlb);
  EXPECT_EQ(second_lap(1000 * kPage, kPage).translation, Translation::L2Tlb);
  EXPECT_EQ(second_lap(8000 * kPage, kPage).translation, Translation::Walk);
}

TEST_F(Memory, CachesSeePhysicalAddresses) {
  switch_on(false, {.displacement = 0x100000});
  EXPECT_EQ(load(0x40).phys_addr, 0x100040U);
  page_.displacement -= kPage;
  EXPECT_EQ(load(kPage + 0x40).level, Level::L1);
}

TEST_F(Memory, AStraddlingAccessFillsBothLines) {
  switch_on(false);
  load(60);
  EXPECT_EQ(tally_[Event::LoadMisses], 2U);
  EXPECT_EQ(tally_[Event::Loads], 1U);
}

TEST_F(Memory, DevicesAreNeverCached) {
  switch_on(true, {.is_io = true});
  load(0);
  EXPECT_EQ(load(0).level, Level::Io);
}

TEST_F(Memory, ThePrefetcherFollowsStreamsAndStridesAcrossPages) {
  switch_on(true);
  const auto misses = [this](uint64_t start, int64_t step) {
    const uint64_t before = tally_[Event::DataFromDram];
    for (int64_t line = 0; line < 640; ++line) {
      load(start + line * step);
    }
    return tally_[Event::DataFromDram] - before;
  };
  EXPECT_EQ(misses(1 << 20, 64), 3U);
  EXPECT_EQ(misses((4 << 20) - 64, -64), 3U);
  EXPECT_EQ(misses(8 << 20, 200), 3U);
  EXPECT_EQ(misses(16 << 20, Prefetcher::kLongestStride + 64), 640U);
}

TEST_F(Memory, ASoftwarePrefetchFillsTheCachesUnlessItWouldFault) {
  switch_on(false);
  memory_->software_prefetch(kPage, [](uint64_t) { return std::optional(Page{}); });
  memory_->software_prefetch(2 * kPage, [](uint64_t) { return std::optional<Page>(); });
  EXPECT_EQ(load(kPage).level, Level::L1);
  EXPECT_EQ(load(2 * kPage).level, Level::Dram);
  EXPECT_EQ(tally_[Event::SoftwarePrefetches], 2U);
}

TEST_F(Memory, APageWalkIsSlowerWhenItsEntryIsInNoCache) {
  switch_on(false);
  const Latencies& cycles = preset_.latency;
  EXPECT_EQ(load(0).translation_cycles, cycles.page_walk + cycles.dram - cycles.l2);
  EXPECT_EQ(load(kPage).translation_cycles, cycles.page_walk) << "eight entries share a line";
}

}  // namespace
}  // namespace softpmu
