// SPDX-License-Identifier: GPL-2.0-only
// PEBS of formats 4 and 5, and the top-down metrics of the same processors.
#include <gmock/gmock.h>

#include "unit/model/pmu/intel/intel_fixture.h"

namespace softpmu::testing {
namespace {

using ::testing::ElementsAre;

constexpr uint32_t kGroups = 0x3f2;
constexpr uint32_t kFixedValue = 0x309;
constexpr uint32_t kFixedControl = 0x38d;
constexpr uint32_t kSlots = 0x30c;
constexpr uint32_t kMetrics = 0x329;
constexpr uint64_t kAdaptive = bit(34);

class Adaptive : public Intel {
 protected:
  void power_on(const char* name, uint32_t format = 4) {
    Preset preset = *find_preset(name);
    std::get<IntelPmu>(preset.pmu).pebs_format = format;
    Intel::power_on(preset);
    word(kArea + 0x30) = word(kArea + 0x38) = kBuffer + 0x1800;
    write(kGlobalEnable, 0x1'000f'0000'00ff);
  }

  void start_fixed_pebs(uint64_t reset_offset, uint64_t period) {
    word(kArea + reset_offset) = bit(48) - period;
    write(kFixedValue, bit(48) - period);
    write(kFixedControl, 2);
    write(kPebsEnable, bit(32));
  }

  std::vector<uint64_t> words(uint64_t offset, size_t count) {
    return {&word(kBuffer + offset), &word(kBuffer + offset) + count};
  }
  uint64_t bytes_written() { return word(kArea + 0x28) - kBuffer; }

  void count_slots() { write(kFixedControl, 0xa000); }
  std::array<uint8_t, 8> shares() { return std::bit_cast<std::array<uint8_t, 8>>(read(kMetrics)); }
};

TEST_F(Adaptive, ARecordHasEachChosenGroupInOrder) {
  power_on("icelake-server");
  write(kDebugControl, 1);
  write(0x3f6, 30);
  write(kGroups, 0x0200'000f);
  start_pebs(5, 0x01cd | kAdaptive, 2);
  run(3);
  ASSERT_EQ(bytes_written(), 32U + 32 + 144 + 256 + 3 * 24);
  EXPECT_THAT(words(0, 4), ElementsAre(536ULL << 48 | 0x0200'000f, kLoop + 4, bit(5), 77));
  EXPECT_THAT(words(32, 4), ElementsAre(0x600000 + 3 * 256, 0xa, 300, 0));
  EXPECT_THAT(words(64, 6), ElementsAre(0, kLoop + 8, 10, 1, 2, 3));
  EXPECT_THAT(words(208, 3), ElementsAre(88, 99, 0));
  EXPECT_THAT(words(464, 2), ElementsAre(kLoop + 12, kLoop));
  EXPECT_THAT(words(464 + 48, 3), ElementsAre(0, 0, 0)) << "only two branches have retired";
}

TEST_F(Adaptive, ACounterWithoutItsBitWritesTheBasicGroupAlone) {
  power_on("sapphire-rapids");
  write(kGroups, 3);
  start_pebs(1, 0x00c0, 5);
  run(2);
  EXPECT_EQ(bytes_written(), 32U);
  EXPECT_EQ(word(kBuffer), 32ULL << 48);
  EXPECT_EQ(cpu_->write_msr(kGroups, bit(4)), RegisterAccess::Fault);
}

TEST_F(Adaptive, TheMemoryGroupIsEmptyWithoutAMemoryEvent) {
  power_on("sapphire-rapids");
  write(kGroups, 1);
  start_pebs(0, 0x00c0 | kAdaptive, 2);
  run(1);
  EXPECT_THAT(words(8, 7), ElementsAre(kLoop + 4, 1, 77, 0, 0, 0, 0));
}

TEST_F(Adaptive, SapphireRapidsSplitsTheLatency) {
  power_on("sapphire-rapids");
  write(0x3f6, 30);
  write(kGroups, 1);
  start_pebs(1, 0x01cd | kAdaptive, 2);
  run(3);
  EXPECT_EQ(word(kBuffer + 48), 480ULL << 32 | 480);
}

TEST_F(Adaptive, PreciseDistributionBelongsToTheCounter) {
  const auto instructions_for_two_records = [this](const char* preset, bool fixed) {
    power_on(preset);
    finished_ = 0;
    write(kGroups, 2);
    if (fixed) {
      start_fixed_pebs(0x80, 9);
      write(kFixedControl, 2 | bit(32));
    } else {
      start_pebs(0, 0x01c0 | kAdaptive, 9);
    }
    run(6);
    cpu_->take_exception(14, kLoop);
    return word(kBuffer + 176 + 48);
  };
  EXPECT_EQ(instructions_for_two_records("icelake-server", true), 18U);
  EXPECT_EQ(instructions_for_two_records("icelake-server", false), 20U);
  EXPECT_EQ(instructions_for_two_records("sapphire-rapids", true), 20U);
  EXPECT_EQ(instructions_for_two_records("sapphire-rapids", false), 18U);
}

TEST_F(Adaptive, Format5KeepsFixedResetValuesFurtherOn) {
  for (const auto& [format, offset] : {std::pair{4U, 0x80U}, {5U, 0x140U}}) {
    power_on("icelake-server", format);
    start_fixed_pebs(offset, 10);
    run(11);
    EXPECT_EQ(bytes_written(), 4 * 32U) << format;
    EXPECT_EQ(word(kBuffer + 16), bit(32));
  }
}

TEST_F(Adaptive, TheAuxiliaryEventIsReportedOnlyWithoutLoadLatency) {
  for (const bool has_partner : {true, false}) {
    power_on("sapphire-rapids");
    write(kGlobalEnable, 0);
    write(kSelect, 0x8203 | kCountInUser);
    write(kSelect + 1, (has_partner ? 0x01cd : 0x00c0) | kCountInUser);
    write(kGlobalEnable, 3);
    EXPECT_EQ(cpu_->statistics().uncounted.codes().empty(), has_partner);
  }
}

TEST_F(Adaptive, SharesAddUpAndIceLakeHasFour) {
  for (const bool has_eight : {false, true}) {
    power_on(has_eight ? "sapphire-rapids" : "icelake-server");
    EXPECT_EQ(read(kMetrics), 0U);
    count_slots();
    run(1000);
    const auto [retiring, wrong, front, back, heavy, mispredicts, fetch, memory] = shares();
    EXPECT_EQ(retiring + wrong + front + back, 255);
    EXPECT_GT(back, 245) << "every load goes to DRAM";
    EXPECT_EQ(memory, has_eight ? back : 0);
    uint64_t by_index = 0;
    EXPECT_EQ(cpu_->read_pmc(0x2000'0000, by_index), RegisterAccess::Done);
    EXPECT_EQ(by_index, read(kMetrics));
  }
}

TEST_F(Adaptive, SharesThatAreWrittenBackWeighAsMuchAsTheirSlots) {
  power_on("sapphire-rapids");
  count_slots();
  run(1000);
  const uint64_t slots = read(kSlots);
  write(kMetrics, 0xff);
  EXPECT_THAT(shares(), ElementsAre(255, 0, 0, 0, 0, 0, 0, 0));
  run(1000);
  EXPECT_NEAR(read(kSlots), 2 * slots, 0.02 * slots);
  EXPECT_NEAR(shares()[0], 128, 3);

  write(kSlots, 0);
  write(kMetrics, 0);
  run(1000);
  EXPECT_LT(shares()[0], 5);
}

TEST_F(Adaptive, MetricsNeedTheirEnableAndSayWhenTheyOverflow) {
  power_on("sapphire-rapids");
  count_slots();
  write(kGlobalEnable, bit(35));
  run(10);
  EXPECT_EQ(read(kMetrics), 0U);

  write(kGlobalEnable, bit(35) | bit(48));
  write(kSlots, bit(48) - 100);
  run(10);
  EXPECT_EQ(read(kStatus), bit(35)) << "a counter that samples slots leaves the metrics alone";
  write(kSlots, bit(48) - 100);
  write(kMetrics, 0xff);
  run(10);
  EXPECT_EQ(read(kStatus), bit(35) | bit(48));
}

}  // namespace
}  // namespace softpmu::testing
