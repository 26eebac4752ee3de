// SPDX-License-Identifier: GPL-2.0-only
// The Arm PMU and BRBE, programmed through their registers as a driver would, with no QEMU.
#include <random>

#include "unit/model/pmu/arm/arm_fixture.h"

namespace softpmu {
namespace {

constexpr uint32_t kBrbcr = sysreg(2, 1, 9, 0, 0);
constexpr uint32_t kBrbcrEl2 = sysreg(2, 4, 9, 0, 0);
constexpr uint32_t kBrbcrEl12 = sysreg(2, 5, 9, 0, 0);
constexpr uint32_t kBrbfcr = sysreg(2, 1, 9, 0, 1);
constexpr uint32_t kBrbts = sysreg(2, 1, 9, 0, 2);
constexpr uint32_t kStagedInfo = sysreg(2, 1, 9, 1, 0);
constexpr uint32_t kBrbidr = sysreg(2, 1, 9, 2, 0);
constexpr uint32_t kIall = sysreg(1, 1, 7, 2, 4);
constexpr uint32_t kInj = sysreg(1, 1, 7, 2, 5);
constexpr uint32_t kPmcr = sysreg(3, 3, 9, 12, 0);
constexpr uint32_t kEnableSet = sysreg(3, 3, 9, 12, 1);
constexpr uint32_t kOverflowClear = sysreg(3, 3, 9, 12, 3);
constexpr uint32_t kOverflowSet = sysreg(3, 3, 9, 14, 3);
constexpr uint32_t kInterruptSet = sysreg(3, 0, 9, 14, 1);
constexpr uint32_t kCount0 = sysreg(3, 3, 14, 8, 0);
constexpr uint32_t kType0 = sysreg(3, 3, 14, 12, 0);

constexpr uint64_t kAnyUser = 0x139;
constexpr uint64_t kAllClasses = 0x7e0000;
constexpr uint64_t kPaused = 0x80;

class Arm : public ArmFixture {
 protected:
  struct Record {
    uint64_t info;
    uint64_t source;
    uint64_t target;
    bool operator==(const Record&) const = default;
  };

  void start(uint64_t control, uint64_t filter = kAllClasses) {
    write(kBrbcr, control);
    write(kBrbfcr, filter);
    write(kIall, 0);
  }

  Record record(uint32_t index) {
    write(kBrbfcr, (read(kBrbfcr) & ~(3U << 28)) | index / 32 << 28);
    const uint32_t first = sysreg(2, 1, 8, index % 16, index % 32 / 16 * 4);
    return {read(first), read(first + 1), read(first + 2)};
  }
};

TEST_F(Arm, ResetLeavesJunkButRecordsNothing) {
  EXPECT_EQ(read(kBrbcr) & 3, 0U);
  const Record junk = record(0);
  EXPECT_NE(junk.info & 3, 0U);
  run_user_code(5);
  EXPECT_EQ(record(0), junk);
  write(kIall, 0);
  EXPECT_EQ(record(0), Record{});
}

TEST_F(Arm, EachDepthHoldsTheYoungestFirstAcrossBothBanks) {
  for (const uint32_t depth : {8, 16, 32, 64}) {
    power_on({.branch_records = {depth}});
    EXPECT_EQ(read(kBrbidr), 0x5000 + depth);
    start(kAnyUser);
    run_user_code(100);
    for (uint32_t age = 0; age < 64; ++age) {
      EXPECT_EQ(record(age).source, age < depth ? kCode + 8 * uint64_t{99 - age} : 0);
    }
  }
}

TEST_F(Arm, TheFilterCanBeInverted) {
  start(kAnyUser, bit(16) | bit(17));
  run_user_code(3);
  EXPECT_EQ(record(0), Record{});
  start(kAnyUser, bit(16) | bit(18));
  run_user_code(3);
  EXPECT_EQ(record(0).info & 0x3f03, 3U);
}

TEST_F(Arm, CrossingIntoAProhibitedRegionGivesHalfRecords) {
  start(kAnyUser | bit(22) | bit(23), 0);
  run_user_code(1);
  EXPECT_EQ(record(1), (Record{bit(46) | 0x0701, 0, kCode}));
  EXPECT_EQ(record(0).info & (bit(46) | 0xffff), 0x2202U);
  EXPECT_EQ(record(0).source, kCode + 8);
  EXPECT_EQ(record(0).target, 0U);
}

TEST_F(Arm, CycleCountsAreEncodedAsInTheManual) {
  const std::map<uint64_t, uint64_t> fields{{255, 0x0ff},         {256, 0x100},
                                            {1001, 0x2f4},        {65535, 0x8ff},
                                            {bit(20) - 1, 0xcff}, {bit(20), 0x3fff}};
  start(0);
  for (const auto& [cycles, field] : fields) {
    cpu_->core().branch_log().push({.info = 3, .cycles = cycles});
    EXPECT_EQ(record(0).info >> 32, field);
  }
}

TEST_F(Arm, InjectionWorksOnlyWhereNothingIsRecorded) {
  const Record staged{0x2f4ULL << 32 | 0x823, 0x1000, 0x2000};
  for (const uint64_t control : {kAnyUser, kAnyUser | 2}) {
    start(control);
    write(kStagedInfo, staged.info);
    write(kStagedInfo + 1, staged.source);
    write(kStagedInfo + 2, staged.target);
    write(kInj, 0);
    EXPECT_EQ(record(0), control == kAnyUser ? staged : Record{});
  }
}

TEST_F(Arm, AnOverflowFreezesAtOnceAndInterruptsLater) {
  others_[sysreg(3, 3, 14, 0, 1)] = 1000;
  others_[sysreg(3, 4, 14, 0, 3)] = 300;
  power_on({.skid = 100'000});
  start(kAnyUser);
  write(kType0, 0x08);
  write(kCount0, UINT32_MAX - 9);
  write(kInterruptSet, 1);
  write(kEnableSet, 1);
  write(kPmcr, 1);
  run_user_code(50);
  EXPECT_EQ(record(0).source, kCode + 72);
  EXPECT_EQ(read(kBrbts), 700U);
  EXPECT_FALSE(line_);
  run_user_code(10'000);
  EXPECT_TRUE(line_);
  write(kOverflowClear, 1);
  EXPECT_FALSE(line_);
}

TEST_F(Arm, FreezingIsALevelConditionThatIgnoresTheCycleCounter) {
  start(kAnyUser | 2);
  write(kOverflowSet, bit(31));
  EXPECT_EQ(read(kBrbfcr) & kPaused, 0U);
  write(kOverflowSet, bit(3));
  write(kBrbfcr, kAllClasses);
  EXPECT_NE(read(kBrbfcr) & kPaused, 0U);

  start(kAnyUser);
  EXPECT_EQ(read(kBrbfcr) & kPaused, 0U) << "EL1 is now prohibited";
  run_user_code(1);
  EXPECT_NE(read(kBrbfcr) & kPaused, 0U);
}

TEST_F(Arm, UnderVheTheEl1NameReachesEl2AndBothMustAgree) {
  power_on({.has_el2 = true});
  EXPECT_EQ(cpu_->check(kBrbcrEl12, true), RegisterAccess::Fault);
  others_[kHcr] = bit(34) | bit(27);
  write(kBrbcrEl12, 0);
  start(kAnyUser);
  EXPECT_EQ(read(kBrbcrEl2), kAnyUser);
  run_user_code(3);
  EXPECT_NE(record(0).info & bit(46), 0U);
  write(kBrbcrEl12, 0x138);
  run_user_code(3);
  EXPECT_EQ(record(0).info & (bit(46) | 3), 3U);
}

TEST_F(Arm, El1TrapsUntilEl2AllowsEachAccess) {
  power_on({.has_el2 = true});
  level_ = 1;
  EXPECT_EQ(cpu_->check(kBrbcr, true), RegisterAccess::TrapToHypervisor);
  others_[sysreg(3, 4, 3, 1, 4)] = bit(60);
  others_[sysreg(3, 4, 1, 1, 6)] = bit(56);
  EXPECT_EQ(cpu_->check(kBrbcr, true), RegisterAccess::Done);
  EXPECT_EQ(cpu_->check(kIall, false), RegisterAccess::Done);
  EXPECT_EQ(cpu_->check(kBrbcr, false), RegisterAccess::TrapToHypervisor);
  EXPECT_EQ(cpu_->check(kBrbidr, true), RegisterAccess::TrapToHypervisor);
  EXPECT_EQ(cpu_->check(kInj, false), RegisterAccess::TrapToHypervisor);
  EXPECT_EQ(cpu_->check(kBrbidr, false), RegisterAccess::Fault);
  EXPECT_EQ(cpu_->check(kBrbcrEl2, true), RegisterAccess::Fault);
}

TEST_F(Arm, TheClocksStandStillForAHandlerButNotForEver) {
  cpu_->interrupt_active(27, true);
  EXPECT_EQ(clock_holds_, 0);
  cpu_->interrupt_active(23, true);
  run_user_code(10);
  EXPECT_EQ(clock_holds_, 1);
  cpu_->interrupt_active(23, false);
  run_user_code(5);
  EXPECT_EQ(clock_holds_, 0);
  EXPECT_EQ(cpu_->statistics().handler_instructions, 10U);

  cpu_->interrupt_active(23, true);
  run_user_code(2 * ClockHold::kLongestTicks / kTicksPerCycle);
  EXPECT_EQ(clock_holds_, 0);
  cpu_->interrupt_active(23, false);
  EXPECT_EQ(clock_holds_, 0);
}

TEST_F(Arm, TheClocksStandStillFromThePmusExceptionToItsReturn) {
  transfer(ArmTransfer::Cause::Irq, 1, kCode, kVector);
  EXPECT_EQ(clock_holds_, 0) << "that was another device's";
  write(kInterruptSet, 1);
  write(kPmcr, 1);
  write(kOverflowSet, 1);
  run_user_code(200);
  ASSERT_TRUE(line_);

  transfer(ArmTransfer::Cause::Irq, 1, kCode, kVector);
  EXPECT_EQ(clock_holds_, 1);
  cpu_->interrupt_active(23, true);
  cpu_->interrupt_active(23, false);
  EXPECT_EQ(clock_holds_, 1);
  run_user_code(1);
  EXPECT_EQ(clock_holds_, 0);
}

TEST_F(Arm, ALongStormLetsTheInterruptedCodeRun) {
  write(kInterruptSet, 1);
  write(kPmcr, 1);
  write(kOverflowSet, 1);
  run_user_code(200);
  const auto line_after_handler = [this] {
    cpu_->interrupt_active(23, true);
    cpu_->interrupt_active(23, false);
    return line_;
  };
  for (uint64_t turn = 0; turn < ArmCpu::kLongestStorm; ++turn) {
    ASSERT_TRUE(line_after_handler());
  }
  EXPECT_FALSE(line_after_handler());
  run_user_code(2 * ArmCpu::kStormPauseCycles + 2);
  EXPECT_TRUE(line_);

  write(kOverflowClear, 1);
  EXPECT_FALSE(line_after_handler());
  write(kOverflowSet, 1);
  run_user_code(200);
  EXPECT_TRUE(line_after_handler()) << "one handler with no overflow in sight ends the storm";
}

TEST_F(Arm, StillRecordsAfterRandomWrites) {
  std::vector<uint32_t> registers;
  for (uint32_t reg = 0; reg <= UINT16_MAX; ++reg) {
    if (ArmCpu::owns(reg)) {
      registers.push_back(reg);
    }
  }
  power_on({.has_el2 = true});
  std::mt19937_64 random(5);
  for (int turn = 0; turn < 100'000; ++turn) {
    others_[random() % 2 == 0 ? kHcr : kMdcr] = random();
    write(registers[random() % registers.size()], random() >> random() % 64);
    read(registers[random() % registers.size()]);
    run_user_code(random() % 3);
  }
  others_[kHcr] = 0;
  write(kOverflowClear, UINT64_MAX);
  start(1);
  write(kBrbcrEl2, 0);
  write(kBrbfcr, kAllClasses);
  run_user_code(2);
  EXPECT_EQ(record(0).source, kCode + 8);
}

TEST_F(Arm, EachCoresTopDownFormulasGiveTheTrueShares) {
  for (const std::string preset : {"neoverse-n2", "neoverse-v3"}) {
    power_on({}, preset.c_str());
    const std::array<uint64_t, 6> events{0x3a, 0x3b, 0x3d, 0x3e, 0x3f, 0x8162};
    for (uint32_t index = 0; index < events.size(); ++index) {
      write(kType0 + index, events[index]);
    }
    write(kEnableSet, 0x3f);
    write(kPmcr, 1);
    Block condition(false);
    condition.append({.length = 4, .branch = BranchKind::Conditional});
    summarise(condition, *find_preset(preset));
    std::mt19937 random(1);
    for (uint64_t turn = 0, pc = kCode; turn < 5000; ++turn, pc += random() % 2 == 0 ? 4 : 64) {
      cpu_->core().begin_block(condition, pc, kWalk);
      cpu_->core().access(site_at(0), 0x600000 + 4096 * (turn % 7), 8, false, kWalk);
    }

    const Tally& truth = cpu_->core().tally();
    const uint64_t slots = read(sysreg(3, 0, 9, 14, 6));
    const uint64_t mispredicts = truth[Event::Mispredicts];
    const bool is_n2 = preset == "neoverse-n2";
    const uint64_t front_end_flush = slots * (is_n2 ? mispredicts : read(kCount0 + 5));
    const uint64_t back_end_flush = is_n2 ? slots * 3 * mispredicts : 0;
    // The last misprediction's slots may be still to come.
    const auto expect_near = [slots](uint64_t formula, uint64_t wanted) {
      EXPECT_NEAR(static_cast<double>(formula), static_cast<double>(wanted), 5.0 * slots);
    };
    ASSERT_GT(mispredicts, 1000U);
    EXPECT_EQ(read(kCount0), truth[slots_of(Cause::Retiring)]);
    expect_near(read(kCount0 + 1) - read(kCount0) + front_end_flush + back_end_flush,
                truth.sum(kBadSpeculationSlots));
    expect_near(read(kCount0 + 2) - back_end_flush, truth.sum(kBackEndSlots));
    expect_near(read(kCount0 + 3) - front_end_flush, truth.sum(kFrontEndSlots));
    expect_near(read(kCount0 + 4), truth[Event::Slots] - read(kCount0 + 1));
  }
}

}  // namespace
}  // namespace softpmu
