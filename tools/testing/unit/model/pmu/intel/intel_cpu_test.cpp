// SPDX-License-Identifier: GPL-2.0-only
// Intel's counters, LBR, and PEBS of formats 2 and 3.
#include <random>

#include "unit/model/pmu/intel/intel_fixture.h"

namespace softpmu::testing {
namespace {

TEST_F(Intel, DescribesItselfAsTheRealPartsDo) {
  const auto perfmon = [this] {
    std::array<uint32_t, 4> answer{};
    cpu_->cpuid(0xa, 0, answer);
    return answer;
  };
  EXPECT_EQ(perfmon(), (std::array<uint32_t, 4>{0x07300804, 0, 0, 0x603}));
  EXPECT_EQ(read(0x345), 0x33c5U);
  power_on("sapphire-rapids");
  EXPECT_EQ(perfmon(), (std::array<uint32_t, 4>{0x08300805, 0, 0xf, 0x8604}));
  EXPECT_EQ(read(0x345), 0xf4ffU);
  power_on("icelake-server");
  EXPECT_EQ(perfmon(), (std::array<uint32_t, 4>{0x08300805, 0, 0xf, 0x8604}));
  EXPECT_EQ(read(0x345), 0xf4c5U);
}

TEST_F(Intel, ANarrowWriteExtendsItsSignAndAWideOneFaultsPast48Bits) {
  write(kNarrowValue, 0x1234'8000'0000);
  EXPECT_EQ(read(kValue), 0xffff'8000'0000U);
  EXPECT_EQ(cpu_->write_msr(kValue, bit(48)), RegisterAccess::Fault);
  EXPECT_EQ(cpu_->write_msr(kStatus, 0), RegisterAccess::Fault);
}

TEST_F(Intel, AnInterruptMasksItsLvtAndTheNextIsDropped) {
  write(kSelect, 0xc0 | kCountInUser | kInterrupt);
  for (int overflow = 0; overflow < 2; ++overflow) {
    write(kStatusReset, 1);
    write(kValue, bit(48) - 10);
    run(20);
    EXPECT_EQ(read(kStatus), 1U);
  }
  lvt_ = 0x400;
  run(20);
  EXPECT_EQ(nmis_, 1);
}

TEST_F(Intel, FreezingSetsStatusBitsOrOnHaswellClearsEnables) {
  for (const bool haswell : {false, true}) {
    power_on(haswell ? "haswell" : "skylake");
    write(kDebugControl, bit(0) | bit(11) | bit(12));
    write(kSelect, 0xc0 | kCountInUser | kInterrupt);
    write(kValue, bit(48) - 20);
    run(20);
    EXPECT_EQ(read(kValue), 0U);
    EXPECT_EQ(read(kTopOfStack), 5U);
    EXPECT_EQ(read(kStatus), haswell ? 1 : 1 | bit(58) | bit(59));
    EXPECT_EQ(read(kGlobalEnable), haswell ? 0 : 0xffU);
    EXPECT_EQ(read(kDebugControl) & 1, haswell ? 0 : 1U);
  }
}

TEST_F(Intel, ARecordFollowsTheEventAfterTheOverflowOrWithPreciseDistributionThatOne) {
  start_pebs(0, 0x00c0, 10);
  start_pebs(1, 0x01c0, 13);
  run(6);
  ASSERT_EQ(records(), 3U);
  for (const auto& [record, instructions, counter] :
       {std::array<uint64_t, 3>{0, 11, 0}, {1, 13, 1}, {2, 22, 0}}) {
    EXPECT_EQ(field(record, 0x10), instructions);
    EXPECT_EQ(field(record, 0x90), bit(counter));
    EXPECT_EQ(field(record, 0xb0), kLoop + (instructions - 1) % 4 * 4);
    EXPECT_EQ(field(record, 0x08), kLoop + instructions % 4 * 4);
  }
  EXPECT_EQ(field(0, 0x18), 3U) << "RBX comes second";
  EXPECT_EQ(field(0, 0xc0), 77U);
}

TEST_F(Intel, TheThresholdInterruptsAndAFullBufferTakesNoMore) {
  write(0x3f6, 30);
  start_pebs(0, 0x01cd, 2);
  write(kPebsEnable, bit(0) | bit(32));
  run(8);
  EXPECT_EQ(read(kStatus) & bit(62), 0U);
  run(100);
  EXPECT_EQ(records(), 5U);
  EXPECT_EQ(read(kStatus), bit(62) | 1);
  EXPECT_EQ(nmis_, 1);
  EXPECT_EQ(field(1, 0x98), 0x600000U + 6 * 256);
  EXPECT_EQ(field(1, 0xa0), 0xaU) << "local DRAM";
  EXPECT_EQ(field(1, 0xa8), find_preset("skylake")->latency.dram);
}

TEST_F(Intel, ArmingSurvivesAnAcknowledgeButNotAWriteOfTheCounter) {
  for (const bool rewritten : {false, true}) {
    power_on("haswell");
    start_pebs(0, 0x81d0, 4);
    run(4);
    ASSERT_EQ(read(kStatus), 1U);
    write(kStatusReset, 1);
    write(kPebsEnable, 0);
    write(kPebsEnable, 1);
    if (rewritten) {
      write(kValue, 0);
    }
    run(2);
    EXPECT_EQ(records(), rewritten ? 0 : 1U);
    EXPECT_EQ(field(0, 0x90), 0U) << "format 2 copies the status, as it is";
  }
}

TEST_F(Intel, ArchitecturalLbrKeepsTheNewestFirstAndADepthClearsIt) {
  power_on("sapphire-rapids");
  write(0x14cf, 8);
  write(0x14ce, 0x7f0007);
  run(4);
  cpu_->take_exception(14, kLoop + 14);
  run(1);
  EXPECT_EQ(read(0x1500), kLoop + 14);
  EXPECT_EQ(read(0x1200) >> 56 & 0xf, 8U);
  EXPECT_EQ(read(0x1503), kLoop + 12);
  EXPECT_EQ(read(0x1504), 0U);
  EXPECT_EQ(cpu_->write_msr(0x14cf, 24), RegisterAccess::Fault);
  write(0x14cf, 32);
  EXPECT_EQ(read(0x1500), 0U);
}

TEST_F(Intel, StillSamplesAfterRandomWrites) {
  constexpr std::array<uint32_t, 12> kBases{kSelect, kValue, kNarrowValue, 0x309, 0x38a,  0x3f0,
                                            0x600,   0x1c8,  0x1d9,        0x680, 0x14ce, 0x1500};
  std::mt19937_64 random(4);
  for (const char* preset : {"sapphire-rapids", "icelake-server", "haswell", "skylake"}) {
    power_on(preset);
    for (int turn = 0; turn < 40'000; ++turn) {
      const uint32_t msr = kBases.at(random() % kBases.size()) + random() % 8;
      const std::array<uint64_t, 4> values{random() >> random() % 64, bit(48) - random() % 20,
                                           kCountInUser | 0x81d0, kCountInUser | 0xc0};
      uint64_t value = values.at(random() % values.size());
      word(random() % 0x3000) = value;
      cpu_->write_msr(msr, value);
      cpu_->read_msr(msr, value);
      cpu_->read_pmc(random() % 12 | (random() & 0x40000000), value);
      run(static_cast<int>(random() % 3));
      if (random() % 16 == 0) {
        cpu_->core().unwind(kLoop + random() % 20);
        cpu_->take_exception(random() % 32, random());
      }
    }
  }
  write(kDebugControl, 0);
  write(kStatusReset, ~uint64_t{0});
  write(kGlobalEnable, 1);
  write(kSelect, 0xc4 | kCountInUser);
  write(kValue, 0);
  run(11);
  EXPECT_NEAR(read(kValue), 10, 1);
}

}  // namespace
}  // namespace softpmu::testing
