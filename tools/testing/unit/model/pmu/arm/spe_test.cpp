// SPDX-License-Identifier: GPL-2.0-only
// SPE, programmed through its registers as a driver would.
#include <gmock/gmock.h>

#include <cstring>

#include "unit/model/pmu/arm/arm_fixture.h"

namespace softpmu {
namespace {

constexpr uint32_t kPmscr = sysreg(3, 0, 9, 9, 0);
constexpr uint32_t kPmscrEl2 = sysreg(3, 4, 9, 9, 0);
constexpr uint32_t kPmscrEl12 = sysreg(3, 5, 9, 9, 0);
constexpr uint32_t kPmsnevfr = sysreg(3, 0, 9, 9, 1);
constexpr uint32_t kPmsicr = sysreg(3, 0, 9, 9, 2);
constexpr uint32_t kPmsirr = sysreg(3, 0, 9, 9, 3);
constexpr uint32_t kPmsfcr = sysreg(3, 0, 9, 9, 4);
constexpr uint32_t kPmsidr = sysreg(3, 0, 9, 9, 7);
constexpr uint32_t kPmblimitr = sysreg(3, 0, 9, 10, 0);
constexpr uint32_t kPmbptr = sysreg(3, 0, 9, 10, 1);
constexpr uint32_t kPmbsr = sysreg(3, 0, 9, 10, 3);
constexpr uint32_t kPmbidr = sysreg(3, 0, 9, 10, 7);
constexpr uint32_t kReadTraps = sysreg(3, 4, 3, 1, 4);
constexpr uint32_t kPhysicalCount = sysreg(3, 3, 14, 0, 1);
constexpr uint32_t kVirtualOffset = sysreg(3, 4, 14, 0, 3);

constexpr uint64_t kUser = bit(0);
constexpr uint64_t kContext = bit(3);
constexpr uint64_t kPhysicalAddresses = bit(4);
constexpr uint64_t kTimestamps = bit(5);
constexpr uint64_t kPhysicalTime = bit(6);
constexpr uint64_t kEl1Owns = 3U << 12;
constexpr uint64_t kVheHost = bit(34) | bit(27);
constexpr uint64_t kData = 0x600040;

class SpeUnit : public ArmFixture {
 protected:
  SpeUnit() {
    loop_.append({.length = 4});
    loop_.append({.length = 4, .branch = BranchKind::Conditional});
    summarise(loop_);
  }

  void start(uint64_t control, uint64_t pointer = kMemory, uint64_t limit = kMemory + 0x2000) {
    write(kPmsirr, 256);
    write(kPmbptr, pointer);
    write(kPmblimitr, limit | 1);
    write(kPmscr, control);
  }

  /// Returns to EL0 for this many turns of a load and a branch back, and makes a system call.
  void run_loop(uint64_t turns) {
    const unsigned kernel = level_;
    transfer(ArmTransfer::Cause::Return, 0, 0, kCode);
    for (uint64_t turn = 0; turn < turns; ++turn) {
      cpu_->core().begin_block(loop_, kCode, kWalk);
      cpu_->core().access(site_at(0), kData, 8, false, kWalk);
    }
    transfer(ArmTransfer::Cause::Irq, kernel, kCode, kVector);
  }

  /// The record of the op that comes after this many, which is a load if that is even.
  std::vector<uint8_t> record_after(uint64_t ops) {
    write(kPmbptr, kMemory);
    write(kPmsicr, ops);
    memory_.fill(0);
    run_loop(ops);
    return {memory_.begin(), memory_.begin() + 64};
  }

  static uint64_t word_at(const std::vector<uint8_t>& record, size_t offset) {
    uint64_t word = 0;
    std::memcpy(&word, &record.at(offset), sizeof word);
    return word;
  }

  uint64_t records() { return cpu_->statistics().spe_records; }

  Block loop_{true};
};

TEST_F(SpeUnit, EachCoreHasItsVersion) {
  constexpr uint32_t kDebugFeatures = sysreg(3, 0, 0, 5, 0);
  EXPECT_EQ(read(kDebugFeatures) >> 32 & 15, 3U);
  EXPECT_EQ(read(kPmsidr), 0x26457U);
  EXPECT_EQ(cpu_->check(kPmsnevfr, true), RegisterAccess::Done);
  EXPECT_EQ(cpu_->check(kPmsidr, false), RegisterAccess::Fault);
  power_on({}, "neoverse-n2");
  EXPECT_EQ(read(kDebugFeatures) >> 32, 2U) << "and no BRBE";
  EXPECT_EQ(read(kPmsidr), 0x26417U);
  EXPECT_EQ(read(kPmbidr), 6U);
  EXPECT_EQ(cpu_->check(kPmsnevfr, true), RegisterAccess::Fault);
}

TEST_F(SpeUnit, ALoadAndABranchHaveTheirPacketsInANeoversesPlaces) {
  others_[kPhysicalCount] = 0x1122;
  others_[sysreg(3, 0, 13, 0, 1)] = 0x77;
  start(kUser | kContext | kPhysicalAddresses | kTimestamps);
  EXPECT_THAT(record_after(4),
              ::testing::ElementsAreArray<uint8_t>({
                  0xb0, 0,    0,    0x40, 0,    0, 0, 0, 0x80,     // PC
                  0x64, 0x77, 0,    0,    0,    0, 0, 0, 0,    0,  // the context of EL1 alone
                  0x49, 0,    0x52, 0x16, 0,                       // a load that hit
                  0x99, 8,    0,    0x98, 12,   0,                 // latencies
                  0xb2, 0x40, 0,    0x60, 0,    0, 0, 0, 0,        // address
                  0x9a, 0,    0,                                   // no time to translate
                  0xb3, 0x40, 0,    0x60, 0x40, 0, 0, 0, 0x80,     // physical address
                  0x43, 0,    0,    0,                             // from the L1
                  0x71, 0x22, 0x11, 0,    0,    0, 0, 0, 0,        // time
              }));

  write(kPmscr, kUser);
  const std::vector<uint8_t> branch = record_after(5);
  EXPECT_EQ(word_at(branch, 1), bit(63) | (kCode + 4));
  EXPECT_EQ(word_at(branch, 19) & 0xffff, 0x014aU) << "conditional";
  EXPECT_EQ(branch[30], 0xb1);
  EXPECT_EQ(word_at(branch, 31), bit(63) | kCode);
  EXPECT_EQ(word_at(branch, 56), bit(56)) << "an End packet in place of the time";
}

TEST_F(SpeUnit, TheCountHoldsStillWhereSamplingIsOff) {
  start(kUser);
  write(kPmsicr, 200);
  run_loop(30);
  jump_.user = false;
  for (int turn = 0; turn < 500; ++turn) {
    cpu_->core().begin_block(jump_, kVector, kWalk);
  }
  EXPECT_EQ(read(kPmsicr), 140U);
  EXPECT_EQ(records(), 0U);
}

TEST_F(SpeUnit, TheMeanIntervalIsTheOneAskedForAndJitterAddsHalfAUnit) {
  start(kUser);
  for (const auto& [interval, mean] : {std::pair{1024, 1025.0}, {1025, 1152.5}}) {
    write(kPmsirr, interval);
    const uint64_t before = records();
    for (int round = 0; round < 10; ++round) {
      write(kPmbptr, kMemory);
      run_loop(50'000);
    }
    EXPECT_NEAR(1e6 / static_cast<double>(records() - before), mean, 8);
  }
}

TEST_F(SpeUnit, AFullBufferStopsSamplingUntilItIsServiced) {
  start(kUser, kMemory + 0x1000 - uint64_t{3} * 64, kMemory + 0x1000);
  run_loop(5000);
  EXPECT_EQ(records(), 3U);
  EXPECT_EQ(read(kPmbsr), 0x20001U);
  EXPECT_EQ(read(kPmbptr), kMemory + 0x1000);
  EXPECT_TRUE(spe_line_);

  write(kPmbsr, 0);
  EXPECT_FALSE(spe_line_);
  run_loop(5000);
  EXPECT_EQ(read(kPmbsr), bit(19) | 0x20001) << "the pointer was left at the limit";
  EXPECT_EQ(memory_[0x1000], 0);

  write(kPmbptr, kMemory);
  write(kPmbsr, 0);
  run_loop(5000);
  EXPECT_GT(records(), 30U);
}

TEST_F(SpeUnit, AFaultLeavesThePointerThereAndSaysIfARecordWasCut) {
  for (const uint64_t room : {64, 24}) {
    write(kPmbsr, 0);
    start(kUser, kMemory + 0x2000 - room, kMemory + 0x3000);
    run_loop(1000);
    EXPECT_EQ(read(kPmbptr), kMemory + 0x2000);
    EXPECT_EQ(read(kPmbsr), uint64_t{0x24} << 26 | bit(17) | kNoPage | (room < 64 ? bit(19) : 0));
    EXPECT_TRUE(spe_line_);
  }
  EXPECT_EQ(records(), 1U);
}

TEST_F(SpeUnit, OnlyTheLaterVersionCanDiscard) {
  for (const auto& [preset, writes] : {std::pair{"neoverse-v3", false}, {"neoverse-n2", true}}) {
    power_on({}, preset);
    start(kUser, kMemory, (kMemory + 0x2000) | bit(2));
    run_loop(1000);
    EXPECT_EQ(read(kPmbptr) != kMemory, writes);
  }
}

TEST_F(SpeUnit, AnEventCanBeForbidden) {
  start(kUser);
  write(kPmsfcr, bit(3));
  write(kPmsnevfr, bit(2));  // an access to the L1
  EXPECT_EQ(record_after(4)[0], 0);
  EXPECT_EQ(record_after(5)[19], 0x4a);
}

TEST_F(SpeUnit, AnAtomicMatchesStoresAndIfItReturnsAValueLoads) {
  start(kUser);
  for (const bool drops : {false, true}) {
    loop_.instructions[0].memory_op = {.atomic = true, .drops_old_value = drops};
    write(kPmsfcr, bit(1) | bit(18));
    EXPECT_EQ(record_after(4)[20], drops ? 7 : 6);
    write(kPmsfcr, bit(1) | bit(17));
    EXPECT_EQ(record_after(4)[0] != 0, !drops);
  }
}

TEST_F(SpeUnit, UnderVheEl2OwnsTheBufferAndAGuestIsNotSampled) {
  power_on({.has_el2 = true});
  others_[kHcr] = kVheHost;
  others_[kPhysicalCount] = 1000;
  others_[kVirtualOffset] = 300;
  start(kUser | kTimestamps);
  EXPECT_EQ(read(kPmscrEl2), kUser | kTimestamps);
  EXPECT_EQ(read(kPmscrEl12), 0U);
  EXPECT_EQ(word_at(record_after(4), 56), 1000U) << "a host's time has no offset";
  EXPECT_EQ(writing_level_, 2U);

  others_[kHcr] = bit(34);
  EXPECT_EQ(record_after(4)[0], 0);
}

TEST_F(SpeUnit, WithoutVheEl2GatesWhatIsPhysical) {
  power_on({.has_el2 = true});
  others_[kMdcr] = kEl1Owns;
  others_[kPhysicalCount] = 1000;
  others_[kVirtualOffset] = 300;
  start(kUser | kPhysicalAddresses | kTimestamps | kPhysicalTime);
  for (const bool allowed : {false, true}) {
    write(kPmscrEl2, allowed ? kPhysicalAddresses | kPhysicalTime : 0);
    const std::vector<uint8_t> record = record_after(4);
    EXPECT_EQ(record[42], allowed ? 0xb3 : 0);
    EXPECT_EQ(word_at(record, 56), allowed ? 1000U : 700U);
  }
  EXPECT_EQ(writing_level_, 1U);
}

TEST_F(SpeUnit, El2CanTrapEachGroupOfRegisters) {
  const auto trapped = [this](uint64_t debug_control, uint64_t fine_traps) {
    power_on({.has_el2 = true});
    others_[kMdcr] = debug_control;
    others_[kReadTraps] = fine_traps;
    transfer(ArmTransfer::Cause::Return, 1, 0, kVector);
    std::vector<uint32_t> registers{kPmscr, kPmsnevfr, kPmbptr, kPmbidr};
    std::erase_if(registers,
                  [this](uint32_t reg) { return cpu_->check(reg, true) == RegisterAccess::Done; });
    return registers;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(trapped(kEl1Owns, bit(62)), ElementsAre());
  EXPECT_THAT(trapped(kEl1Owns, bit(63)), ElementsAre(kPmsnevfr, kPmbidr));
  EXPECT_THAT(trapped(kEl1Owns | bit(14), bit(62)), ElementsAre(kPmscr, kPmsnevfr));
  EXPECT_THAT(trapped(0, bit(62)), ElementsAre(kPmbptr));
  EXPECT_EQ(read(kPmbidr), 0x16U) << "a higher level owns the buffer";
  EXPECT_EQ(cpu_->check(kPmscrEl2, true), RegisterAccess::Fault);
}

}  // namespace
}  // namespace softpmu
