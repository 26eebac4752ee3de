// SPDX-License-Identifier: GPL-2.0-only
// The AMD PMU, programmed through its registers as a driver would, with no QEMU.
#include "model/amd_cpu.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>
#include <set>

namespace softpmu {
namespace {

constexpr uint32_t kFetchCtl = 0xc0011030;
constexpr uint32_t kOpCtl = 0xc0011033;
constexpr uint32_t kOpRip = 0xc0011034;
constexpr uint32_t kOpData = 0xc0011035;
constexpr uint32_t kOpData2 = 0xc0011036;
constexpr uint32_t kOpData3 = 0xc0011037;
constexpr uint32_t kLinearAddress = 0xc0011038;
constexpr uint32_t kPhysicalAddress = 0xc0011039;
constexpr uint32_t kBranchTarget = 0xc001103b;
constexpr uint32_t kCounterControl = 0xc0010200;
constexpr uint32_t kCounterValue = 0xc0010201;
constexpr uint32_t kGlobalStatus = 0xc0000300;

constexpr uint64_t bit(unsigned number) { return uint64_t{1} << number; }

constexpr uint64_t kOpValid = bit(18);
constexpr uint64_t kNmiLvt = 0x400;
constexpr uint64_t kLoop = 0x401000;
constexpr uint64_t kDisplacement = 0x20000000;

/// Runs a loop of four instructions: a load, two that do nothing, and a branch back.
class Amd : public ::testing::Test, public X86Machine, public Emulator {
 protected:
  Amd() {
    for (int index = 0; index < 3; ++index) {
      loop_.append({.length = 4});
    }
    loop_.append({.length = 2, .branch = BranchKind::Conditional});
    power_on({});
  }

  void power_on(const ModelOptions& options, const char* preset = "zen4") {
    cpu_.emplace(*find_preset(preset), options, 0, fabric_, *this, *this);
    cpu_->write_apic(0x500, kNmiLvt);
  }

  void hold_feed() override { followed_ = true; }
  void release_feed() override { followed_ = false; }
  void hold_clocks() override {}
  void release_clocks() override {}
  uint32_t counter_lvt() override { return kNmiLvt; }
  void interrupt(uint32_t lvt) override { nmis_ += lvt == kNmiLvt ? 1 : 0; }

  void run(int turns) {
    const auto walk = [](uint64_t) {
      return std::optional(Page{.displacement = kDisplacement, .size = PageSize::k2M});
    };
    for (int turn = 0; turn < turns; ++turn) {
      cpu_->core().begin_block(loop_, kLoop, walk);
      cpu_->core().access(site_at(kLoop), data_ += 256, 8, false, walk);
    }
  }

  uint64_t read(uint32_t msr) {
    uint64_t value = 0;
    EXPECT_EQ(cpu_->read_msr(msr, value), RegisterAccess::Done);
    return value;
  }
  void write(uint32_t msr, uint64_t value) {
    EXPECT_EQ(cpu_->write_msr(msr, value), RegisterAccess::Done);
  }

  /// Arms the op unit to tag op number `index` of the loop's 65th turn from now.
  void tag_op(uint64_t index) {
    cpu_->take_exception(32, kLoop);
    write(kOpCtl, bit(17) | bit(19) | (272 >> 4) | (16 - index) << 32);
  }

  const Preset& preset_ = *find_preset("zen4");
  Fabric fabric_{preset_};
  Block loop_{true};
  std::optional<AmdCpu> cpu_;
  uint64_t data_ = 0x600000;
  int nmis_ = 0;
  bool followed_ = false;
};

TEST_F(Amd, AdvertisesIbsAndStartsMasked) {
  std::array<uint32_t, 4> answer{};
  cpu_->cpuid(0x8000001b, 0, answer);
  EXPECT_EQ(answer[0], 0xbffU);
  EXPECT_EQ(read(0xc001103a), 0x100U);
  cpu_->reset_apic();
  uint64_t lvt = 0;
  cpu_->read_apic(0x500, lvt);
  EXPECT_EQ(lvt, 0x10000U);
  EXPECT_FALSE(followed_);
}

TEST_F(Amd, ATaggedLoadFillsTheDataRegisters) {
  tag_op(0);
  EXPECT_TRUE(followed_);
  run(65);
  EXPECT_EQ(read(kOpCtl) & kOpValid, 0U) << "the op has not retired";
  const uint64_t addr = data_;
  run(100);
  EXPECT_NE(read(kOpCtl) & kOpValid, 0U);
  EXPECT_EQ(nmis_, 1) << "the unit stops at its sample";
  EXPECT_EQ(read(kOpRip), kLoop);
  EXPECT_EQ(read(kLinearAddress), addr);
  EXPECT_EQ(read(kPhysicalAddress), addr + kDisplacement);
  EXPECT_EQ(read(kOpData2), 3U);
  // A load; 2M TLB hit; L1 miss; both addresses valid; L2 miss; 8 bytes; the miss's latency
  EXPECT_EQ(read(kOpData3), bit(0) | bit(4) | bit(7) | bit(17) | bit(18) | bit(20) | 4 << 22 |
                                uint64_t{preset_.latency.dram} << 32);
}

TEST_F(Amd, ATaggedBranchReportsItsTargetAndNoAccess) {
  tag_op(3);
  run(100);
  EXPECT_EQ(read(kOpRip), kLoop + 12);
  EXPECT_EQ(read(kOpData) >> 34, 0b1010U) << "a branch, taken and predicted";
  EXPECT_EQ(read(kBranchTarget), kLoop);
  EXPECT_EQ(read(kOpData3), 0U);
}

TEST_F(Amd, TheInterruptSkids) {
  power_on({.skid = 100'000});
  tag_op(0);
  run(100);
  EXPECT_NE(read(kOpCtl) & kOpValid, 0U);
  EXPECT_EQ(nmis_, 0);
  write(kOpCtl, 0);
  run(1000);
  EXPECT_EQ(nmis_, 1) << "stopping the unit does not recall it";
}

TEST_F(Amd, AnOpThatFaultsGivesNoSample) {
  tag_op(1);
  run(65);
  cpu_->core().unwind(kLoop + 4);
  cpu_->take_exception(14, kLoop + 4);
  EXPECT_EQ(cpu_->core().tally()[Event::Instructions], 64U * 4 + 1);
  run(10);
  EXPECT_EQ(read(kOpCtl) & kOpValid, 0U);
  run(100);
  EXPECT_NE(read(kOpCtl) & kOpValid, 0U) << "the count starts again";
}

TEST_F(Amd, CountingCyclesTagsEveryOpAsTheSeedDecides) {
  const auto tagged = [this](uint32_t seed) {
    power_on({.seed = seed});
    std::vector<uint64_t> ips;
    for (int sample = 0; sample < 50; ++sample) {
      write(kOpCtl, bit(17) | 0x10);
      run(300);
      ips.push_back(read(kOpRip));
      data_ = 0x600000;
    }
    return ips;
  };
  tagged(1);  // warms the shared L3
  const std::vector<uint64_t> ips = tagged(1);
  EXPECT_EQ(std::set(ips.begin(), ips.end()).size(), 4U);
  EXPECT_EQ(tagged(1), ips);
  EXPECT_NE(tagged(2), ips);
}

TEST_F(Amd, AFetchSampleHasCountedAWholePeriod) {
  write(kFetchCtl, bit(48) | 2);
  run(31);
  EXPECT_EQ(read(kFetchCtl) & bit(49), 0U);
  run(1);
  EXPECT_NE(read(kFetchCtl) & bit(49), 0U);
  EXPECT_EQ(read(kFetchCtl) >> 16 & 0xffff, 2U);
  EXPECT_EQ(read(kFetchCtl + 1), kLoop);
  EXPECT_EQ(read(kFetchCtl + 2), kLoop + kDisplacement);
}

TEST_F(Amd, CountersObeyTheirModeAndOverflow) {
  write(kCounterControl, 0xc0 | bit(16) | bit(20) | bit(22));
  write(kCounterValue, bit(48) - 100);
  write(kCounterControl + 2, 0xc0 | bit(17) | bit(22));
  run(25);
  EXPECT_EQ(read(kGlobalStatus), 0U);
  run(26);
  EXPECT_EQ(read(kGlobalStatus), 1U);
  EXPECT_EQ(nmis_, 1);
  EXPECT_EQ(read(kCounterValue), 100U);
  EXPECT_EQ(read(kCounterValue + 2), 0U);
}

TEST_F(Amd, TheFeedIsReleasedLongAfterTheLastUnitStops) {
  tag_op(0);
  write(kOpCtl, 0);
  run(1000);
  EXPECT_TRUE(followed_);
  run(static_cast<int>(2 * FeedHold::kLingerCycles / preset_.latency.dram));
  EXPECT_FALSE(followed_);
}

TEST_F(Amd, ReservedBitsFaultAndOtherRegistersAreLeftAlone) {
  EXPECT_EQ(cpu_->write_msr(kOpCtl, bit(30)), RegisterAccess::Fault);
  EXPECT_EQ(cpu_->write_msr(kFetchCtl + 1, 0), RegisterAccess::Fault);
  EXPECT_EQ(cpu_->write_msr(0x10, 0), RegisterAccess::Unclaimed);
}

TEST_F(Amd, EachGenerationHasItsOwnFiltersAndCodes) {
  for (const int zen : {2, 3, 4, 5}) {
    power_on({}, ("zen" + std::to_string(zen)).c_str());
    const auto accepts = [this](uint64_t control) {
      return cpu_->write_msr(kOpCtl, control) == RegisterAccess::Done;
    };
    EXPECT_EQ(accepts(bit(16)), zen >= 4);
    EXPECT_EQ(accepts(bit(63)), zen == 5);

    // The first lap leaves these lines in the L3, for a core whose own caches are cold.
    data_ = 0x600000;
    run(100);
    power_on({}, ("zen" + std::to_string(zen)).c_str());
    data_ = 0x600000;
    tag_op(0);
    write(kFetchCtl, bit(48) | 1);
    run(100);
    EXPECT_EQ(read(kOpData2), (std::array{0x22U, 2U, 0x21U, 0x21U}.at(zen - 2)));
    EXPECT_EQ(read(kFetchCtl) >> 53 & 3, zen == 3 ? 2U : 1U) << "a 2M page";
  }
}

TEST_F(Amd, OnlyZen5GivesThePageSizeOfATlbMiss) {
  for (const bool zen5 : {false, true}) {
    power_on({}, zen5 ? "zen5" : "zen4");
    tag_op(0);
    run(64);
    data_ += 1 << 21;
    run(2);
    EXPECT_EQ(read(kOpData3) >> 2 & 0xf, zen5 ? 0b0111U : 0b0011U);
  }
}

TEST_F(Amd, Zen2ReloadsItsFetchCounterOnlyAsTheEnableRises) {
  power_on({}, "zen2");
  write(kFetchCtl, bit(48) | 2);
  run(32);
  write(kFetchCtl, bit(48) | 2);
  run(1);
  EXPECT_NE(read(kFetchCtl) & bit(49), 0U);
}

TEST_F(Amd, InjectedFaultsReallyHappen) {
  const auto times_in_100 = [this](const char* fault, const std::function<bool()>& happened) {
    ModelOptions options;
    options.faults.add(fault);
    power_on(options);
    int times = 0;
    for (int turn = 0; turn < 100; ++turn) {
      write(kOpCtl, 0);
      write(kFetchCtl, 0);
      run(400);
      nmis_ = 0;
      tag_op(1);
      times += happened() ? 1 : 0;
    }
    return times;
  };
  const auto after_stop = [this] {
    write(kOpCtl, 0);
    run(10);
    return read(kOpCtl) & kOpValid;
  };
  const std::map<const char*, std::function<bool()>> faults{
      {"late-nmi", [this] { return run(70), nmis_ == 0; }},
      {"empty-nmi", [&] { return after_stop() == 0 && nmis_ == 1; }},
      {"stop-race", [&] { return after_stop() != 0 && nmis_ == 1; }},
      {"shared-nmi", [this] { return write(kFetchCtl, bit(48) | 5), run(300), nmis_ == 1; }},
      {"stale-data", [this] { return run(70), read(kLinearAddress) >> 63 != 0; }},
      {"invalid-rip", [this] { return run(70), (read(kOpData) & bit(38)) != 0; }}};
  for (const auto& [fault, happened] : faults) {
    EXPECT_GT(times_in_100(fault, happened), 10) << fault;
    EXPECT_EQ(times_in_100("none", happened), 0) << fault;
  }
}

TEST_F(Amd, AHandlerThatANestedNmiRepeatsIsStillAHandler) {
  constexpr uint64_t kHandler = 0xffffffff81000000;
  Block iret(false);
  iret.append({.length = 2, .branch = BranchKind::InterruptReturn});
  const auto return_from_interrupt = [&] {
    cpu_->core().begin_block(iret, kHandler, [](uint64_t) { return std::optional(Page{}); });
  };
  const auto take_nmi = [&] {
    write(kOpCtl, bit(17) | bit(19) | (272 >> 4));
    run(200);
    cpu_->take_exception(2, kLoop);
  };
  const auto in_handler = [&] {
    const uint64_t before = cpu_->statistics().register_accesses;
    read(kOpCtl);
    return cpu_->statistics().register_accesses > before;
  };

  // Linux repeats the handler only if it had interrupted the kernel.
  for (const bool repeats : {true, false}) {
    take_nmi();
    take_nmi();
    return_from_interrupt();
    return_from_interrupt();
    if (repeats) {
      cpu_->core().begin_block(loop_, kHandler, [](uint64_t) { return std::optional(Page{}); });
      EXPECT_TRUE(in_handler());
      return_from_interrupt();
    }
    run(1);
    EXPECT_FALSE(in_handler()) << repeats;
  }
}

TEST_F(Amd, StillSamplesAfterRandomWrites) {
  constexpr std::array kBases{kFetchCtl, kCounterControl, kGlobalStatus, 0xc0010000U};
  std::mt19937_64 random(4);
  for (int turn = 0; turn < 200'000; ++turn) {
    const uint32_t msr = kBases.at(random() % kBases.size()) + random() % 16;
    uint64_t value =
        random() >> random() % 64 & (random() % 2 == 0 ? ~0ULL : 0x07ff'ffff'000f'000f);
    cpu_->write_msr(msr, value);
    cpu_->write_apic(random() % 0x1000, value);
    cpu_->read_msr(msr, value);
    cpu_->read_pmc(random() % 8, value);
    run(static_cast<int>(random() % 3));
    if (random() % 16 == 0) {
      cpu_->core().unwind(kLoop + random() % 20);
      cpu_->take_exception(random() % 32, random());
    }
  }
  tag_op(2);
  run(100);
  EXPECT_EQ(read(kOpRip), kLoop + 8);
}

}  // namespace
}  // namespace softpmu
