// SPDX-License-Identifier: GPL-2.0-only
// Coherence between cores, core complexes and nodes.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>
#include <thread>

#include "model/memory/memory_system.h"
#include "model/presets/preset.h"

namespace softpmu {
namespace {

constexpr uint64_t kSecondNode = uint64_t{1} << 30;

/// Two nodes of two complexes of four cores.
class Coherence : public ::testing::Test {
 protected:
  static constexpr unsigned kCpus = 16;

  Coherence() {
    for (unsigned cpu = 0; cpu < kCpus; ++cpu) {
      cores_.emplace_back(
          preset_.memory, false, fabric_, cpu, tallies_.at(cpu),
          timings_.emplace_back(preset_.pipeline, preset_.latency, tallies_.at(cpu)));
    }
  }

  Level access(unsigned cpu, uint64_t addr, bool store) {
    const auto walk = [](uint64_t) { return std::optional(Page{.size = PageSize::k1G}); };
    MemorySystem& core = cores_.at(cpu);
    return core.data_by_shortcut(addr, 8, store) ? Level::L1
                                                 : core.data(addr, 8, store, walk).level;
  }
  Level load(unsigned cpu, uint64_t addr = 0) { return access(cpu, addr, false); }
  Level store(unsigned cpu, uint64_t addr = 0) { return access(cpu, addr, true); }

  const Preset& preset_ = *find_preset("zen2");
  std::deque<Timing> timings_;
  Fabric fabric_{preset_.memory, kCpus, {kSecondNode}};
  std::array<Tally, kCpus> tallies_;
  std::deque<MemorySystem> cores_;
};

TEST_F(Coherence, MemoryIsLocalOnlyToItsNode) {
  EXPECT_EQ(load(7, kSecondNode - 64), Level::Dram);
  EXPECT_EQ(load(7, kSecondNode), Level::FarDram);
  EXPECT_EQ(load(8, kSecondNode + 64), Level::Dram);
  EXPECT_EQ(load(8, 64), Level::FarDram);
}

TEST_F(Coherence, AModifiedLineIsFoundOnceAtItsDistance) {
  for (const auto& [reader, level] : std::map<unsigned, Level>{
           {1, Level::PeerModified}, {4, Level::NearModified}, {8, Level::FarModified}}) {
    store(0);
    EXPECT_EQ(load(reader), level);
    EXPECT_EQ(load(reader), Level::L1);
    EXPECT_EQ(load(0), Level::L1);
    EXPECT_EQ(load(reader + 1), Level::Peer);
  }
}

TEST_F(Coherence, ACleanLineComesFromTheNearestCache) {
  load(0);
  EXPECT_EQ(load(8), Level::FarCache);
  EXPECT_EQ(load(12), Level::NearCache);
}

TEST_F(Coherence, AStoreMissesOnlyIfItsLineIsShared) {
  load(0);
  EXPECT_EQ(store(0), Level::L1);
  load(1);
  EXPECT_EQ(store(0), Level::Peer);
  EXPECT_EQ(store(0), Level::L1);
  EXPECT_EQ(load(1, 64), Level::Dram) << "the next line is not affected";
}

TEST_F(Coherence, NoCoreHitsOnALineThatAnotherHasWritten) {
  std::minstd_rand random(3);
  std::array<uint64_t, 8> holders{};
  for (int turn = 0; turn < 50'000; ++turn) {
    const unsigned cpu = random() % kCpus;
    const size_t line = random() % holders.size();
    const bool is_store = random() % 4 == 0;
    const uint64_t self = uint64_t{1} << cpu;
    const bool hits = is_store ? holders.at(line) == self : (holders.at(line) & self) != 0;
    ASSERT_EQ(access(cpu, line * 64, is_store) == Level::L1, hits) << "turn " << turn;
    holders.at(line) = is_store ? self : holders.at(line) | self;
  }
}

TEST_F(Coherence, RacingWritersNeverBothKeepTheLine) {
  for (uint64_t line = 0; line < 50; ++line) {
    const auto write = [this, line](unsigned cpu) {
      for (int turn = 0; turn < 5000; ++turn) {
        store(cpu, line * 64);
      }
    };
    {
      const std::jthread other(write, 1);
      write(0);
    }
    ASSERT_FALSE(cores_[0].data_by_shortcut(line * 64, 8, true) &&
                 cores_[1].data_by_shortcut(line * 64, 8, true));
  }
}

}  // namespace
}  // namespace softpmu
