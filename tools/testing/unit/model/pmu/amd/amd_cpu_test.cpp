// SPDX-License-Identifier: GPL-2.0-only
// The AMD PMU, programmed through its registers as a driver would, with no QEMU.
#include <functional>
#include <map>
#include <random>
#include <set>

#include "unit/model/pmu/amd/amd_fixture.h"

namespace softpmu {
namespace {

constexpr uint32_t kFetchCtl = 0xc0011030;
constexpr uint32_t kOpRip = 0xc0011034;
constexpr uint32_t kOpData = 0xc0011035;
constexpr uint32_t kOpData2 = 0xc0011036;
constexpr uint32_t kOpData3 = 0xc0011037;
constexpr uint32_t kLinearAddress = 0xc0011038;
constexpr uint32_t kPhysicalAddress = 0xc0011039;
constexpr uint32_t kBranchTarget = 0xc001103b;

constexpr uint64_t kOpValid = bit(18);

TEST_F(Amd, AdvertisesIbsAndStartsMasked) {
  std::array<uint32_t, 4> answer{};
  cpu_->cpuid(0x8000001b, 0, answer);
  EXPECT_EQ(answer[0], 0xbffU);
  EXPECT_EQ(read(0xc001103a), 0x100U);
  cpu_->reset_apic();
  uint64_t lvt = 0;
  cpu_->read_apic(0x500, lvt);
  EXPECT_EQ(lvt, 0x10000U);
  EXPECT_EQ(feed(), Detail::None);
}

TEST_F(Amd, ATaggedLoadFillsTheDataRegisters) {
  tag_op(0);
  EXPECT_EQ(feed(), Detail::Full);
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

constexpr uint64_t kCountEverywhere = bit(16) | bit(17) | bit(22);

TEST_F(Amd, NoConditionalBranchIsLostWhenTheEmulatorFreesItsBlocks) {
  write(kCounterControl, kCountEverywhere | 0xd1);
  run(10);
  cpu_->core().keep_block();
  const Block original = std::exchange(loop_, Block(true));
  cpu_->take_exception(32, kLoop);
  loop_ = original;
  EXPECT_EQ(read(kCounterValue), 10U);
}

TEST_F(Amd, TheReadOnlyTotalsAgreeWithTheCounters) {
  write(kCounterControl, kCountEverywhere | 0x76);
  run(100);
  cpu_->take_exception(32, kLoop);
  EXPECT_GT(read(kCounterValue), 0U);
  EXPECT_EQ(read(0xc00000e7), read(kCounterValue));
  EXPECT_EQ(read(0xc00000e8), read(kCounterValue));
  EXPECT_EQ(read(0xc00000e9), 400U);
  EXPECT_EQ(cpu_->write_msr(0xc00000e9, 0), RegisterAccess::Fault);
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
  EXPECT_EQ(feed(), Detail::Full);
  run(static_cast<int>(2 * FeedHold::kLingerCycles / preset_.latency.dram));
  EXPECT_EQ(feed(), Detail::None);
}

TEST_F(Amd, TheFeedHasOnlyTheDetailThatTheCountersCanSee) {
  const auto feed_for = [this](uint64_t event, uint64_t period) {
    write(kCounterControl, 0);
    run(static_cast<int>(2 * FeedHold::kLingerCycles / preset_.latency.dram));
    write(kCounterValue, bit(48) - period);
    write(kCounterControl, event | bit(16) | bit(20) | bit(22));
    return feed();
  };
  EXPECT_EQ(feed_for(0x76, bit(40)), Detail::Full) << "cycles";
  EXPECT_EQ(feed_for(0xc4, bit(40)), Detail::Full) << "taken branches";
  EXPECT_EQ(feed_for(0xc0, 100'000), Detail::Full) << "samples of instructions";
  EXPECT_EQ(feed_for(0xc2, bit(40)), Detail::Counts) << "branches";
  EXPECT_EQ(feed_for(0xc0, bit(40)), Detail::Counts) << "instructions";
  read(0xc00000e9);
  EXPECT_TRUE(may_only_count_) << "the total of instructions";
  read(0xc00000e8);
  EXPECT_FALSE(may_only_count_) << "the total of cycles";
}

TEST_F(Amd, AnIdleProcessorDoesNotKeepTheFeed) {
  FeedHold idle(*this, Detail::Full, false);
  FeedHold busy(*this, Detail::Full, false);
  constexpr uint64_t kLinger = FeedHold::kLingerCycles * kTicksPerCycle;
  idle.update(Detail::Full, 0);
  busy.update(Detail::None, 5 * kLinger);
  idle.update(Detail::None, 0);
  for (const uint64_t now : {6 * kLinger, 7 * kLinger - 1}) {
    busy.update(Detail::None, now);
    EXPECT_EQ(feed(), Detail::Full);
  }
  busy.update(Detail::None, 7 * kLinger);
  EXPECT_EQ(feed(), Detail::None);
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

TEST_F(Amd, AnExternalNmiComesLongAfterTheLastStop) {
  for (const bool injected : {false, true}) {
    ModelOptions options;
    options.faults.add(injected ? "external-nmi" : "none");
    power_on(options);
    const auto run_for = [this](uint64_t cycles) {
      const uint64_t end = cpu_->core().tally()[Event::Cycles] + cycles;
      while (cpu_->core().tally()[Event::Cycles] < end) {
        run(10);
      }
    };
    for (int stop = 0; stop < 2; ++stop) {
      tag_op(1);
      write(kOpCtl, 0);
      run_for(5'900'000);
      EXPECT_EQ(nmis_, 0);
    }
    run_for(20'000'000);
    EXPECT_EQ(nmis_, injected ? 1 : 0);
  }
}

TEST_F(Amd, ClocksStandStillWhileAStoppedUnitOwesAnNmi) {
  power_on({.skid = 1'000'000});
  tag_op(1);
  write(kOpCtl, 0);
  EXPECT_EQ(clock_holds_, 0) << "it had no sample";

  tag_op(1);
  run(100);
  EXPECT_EQ(clock_holds_, 0) << "it has not been stopped";
  write(kOpCtl, 0);
  while (nmis_ == 0) {
    ASSERT_EQ(clock_holds_, 1);
    run(1);
  }
  EXPECT_EQ(clock_holds_, 1) << "the NMI has yet to be taken";
  run(2000);
  EXPECT_EQ(clock_holds_, 0);
}

TEST_F(Amd, AHandlerThatANestedNmiRepeatsIsStillAHandler) {
  constexpr uint64_t kHandler = 0xffffffff81000000;
  Block iret(false);
  iret.append({.length = 2, .branch = BranchKind::InterruptReturn});
  summarise(iret);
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

TEST_F(Amd, ClocksRunBetweenHandlersExceptInALongStorm) {
  Block iret(false);
  iret.append({.length = 2, .branch = BranchKind::InterruptReturn});
  summarise(iret);
  const auto leave = [&] {
    cpu_->core().begin_block(iret, kLoop, [](uint64_t) { return std::optional(Page{}); });
  };
  // Each handler brings on the next. Two returns end it, as tag_op() takes an interrupt too.
  const auto holds_after_a_handler = [&] {
    cpu_->take_exception(2, kLoop);
    EXPECT_EQ(clock_holds_, 1);
    tag_op(1);
    run(200);
    leave();
    leave();
    return clock_holds_;
  };
  tag_op(1);
  run(200);
  for (uint64_t turn = 0; turn < X86Cpu::kLongestStorm; ++turn) {
    ASSERT_EQ(holds_after_a_handler(), 0) << turn;
  }
  uint64_t held_gaps = 0;
  for (uint64_t turn = 0; turn < 2 * X86Cpu::kFreeGapEvery; ++turn) {
    held_gaps += holds_after_a_handler();
  }
  EXPECT_EQ(held_gaps, 2 * X86Cpu::kFreeGapEvery - 2);
  EXPECT_EQ(clock_holds_, 1);
  run(X86Cpu::kStormGapCycles);
  EXPECT_EQ(clock_holds_, 0);
  EXPECT_EQ(holds_after_a_handler(), 0);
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
