// SPDX-License-Identifier: GPL-2.0-only
// AMD's LBR, programmed through its registers as a driver would.
#include "unit/model/pmu/amd/amd_fixture.h"

namespace softpmu {
namespace {

constexpr uint32_t kSelect = 0xc000010e;
constexpr uint32_t kDebugExtension = 0xc000010f;
constexpr uint32_t kDebugControl = 0x1d9;
constexpr uint32_t kStatusClear = 0xc0000302;
constexpr uint32_t kStatusSet = 0xc0000303;
constexpr uint64_t kEnable = bit(6);
constexpr uint64_t kFrozen = bit(58);
constexpr uint64_t kValid = bit(63);
constexpr uint64_t kHandler = 0xffffffff81000000;

constexpr uint32_t from(uint32_t age) { return 0xc0010300 + 2 * age; }
constexpr uint32_t to(uint32_t age) { return from(age) + 1; }

class AmdLbrUnit : public Amd {
 protected:
  uint64_t logged() { return cpu_->core().tally()[Event::LoggedBranches]; }

  void enter_kernel(unsigned vector) {
    cpu_->take_exception(vector, kLoop);
    handler_.append({.length = 1});
    summarise(handler_);
    cpu_->core().begin_block(handler_, kHandler, [](uint64_t) { return std::optional(Page{}); });
  }

  Block handler_{false};
};

TEST_F(AmdLbrUnit, ComesWithZen4) {
  for (const auto& [preset, features] : {std::pair{"zen3", 0U}, {"zen4", 7U}, {"zen5", 7U}}) {
    power_on({}, preset);
    std::array<uint32_t, 4> answer{};
    cpu_->cpuid(0x80000022, 0, answer);
    EXPECT_EQ(answer, (std::array<uint32_t, 4>{features, features != 0 ? 0x106U : 0U}));
    EXPECT_EQ(cpu_->write_msr(kSelect, 0) == RegisterAccess::Done, features != 0);
  }
  EXPECT_EQ(cpu_->write_msr(kDebugExtension, kEnable | bit(2)), RegisterAccess::Fault);
}

TEST_F(AmdLbrUnit, TheNewestIsFirstAndNoSignReachesTheFlags) {
  write(kDebugExtension, kEnable);
  EXPECT_EQ(feed(), Detail::Full);
  run(3);
  enter_kernel(14);
  EXPECT_EQ(read(from(0)), kLoop);
  EXPECT_EQ(read(to(0)), kValid | (kHandler & (bit(57) - 1)));
  EXPECT_EQ(read(from(3)) & ~bit(63), kLoop + 12);
  EXPECT_EQ(read(to(3)), kValid | kLoop);
  EXPECT_EQ(read(to(4)), 0U);
}

TEST_F(AmdLbrUnit, ASetBitSuppresses) {
  write(kDebugExtension, kEnable);
  for (const auto& [select, recorded] :
       {std::pair{0x1f9U, true}, {0x004U, false}, {0x002U, false}, {0x001U, true}}) {
    write(kSelect, select);
    const uint64_t before = logged();
    run(10);
    EXPECT_EQ(logged() > before, recorded) << select;
  }
}

TEST_F(AmdLbrUnit, OnlyAnOverflowThatInterruptsFreezesIt) {
  write(kDebugExtension, kEnable);
  write(kDebugControl, bit(11));
  tag_op(0);
  write(kStatusSet, 1);
  run(100);
  EXPECT_EQ(nmis_, 1);
  EXPECT_EQ(read(kGlobalStatus), 1U) << "neither IBS nor a status bit";

  write(kCounterValue, bit(48) - 40);
  write(kCounterControl, 0x5300c0);
  const uint64_t before = logged();
  run(100);
  EXPECT_EQ(read(kGlobalStatus), kFrozen | 1);
  EXPECT_NEAR(logged() - before, 10, 1);

  write(kStatusClear, ~uint64_t{0});
  run(100);
  EXPECT_NEAR(logged() - before, 110, 1);
  write(kStatusSet, kFrozen);
  run(100);
  EXPECT_NEAR(logged() - before, 110, 1);
}

TEST_F(AmdLbrUnit, TheCountersFreezeOnRequest) {
  write(kDebugControl, bit(12));
  write(kCounterValue, bit(48) - 40);
  write(kCounterControl, 0x5300c0);
  run(100);
  EXPECT_EQ(read(kGlobalStatus), bit(59) | 1);
  EXPECT_LT(read(kCounterValue), 8U);
}

TEST_F(AmdLbrUnit, ADebugExceptionTurnsItOffUnrecorded) {
  write(kDebugExtension, kEnable);
  run(3);
  enter_kernel(1);
  EXPECT_EQ(read(kDebugExtension), 0U);
  EXPECT_EQ(read(to(0)), kValid | kLoop);
}

TEST_F(AmdLbrUnit, AnEntryHoldsWhatIsWritten) {
  write(to(15), bit(62) | bit(61) | 0x1234);
  write(from(15), bit(63) | 0x5678);
  EXPECT_EQ(read(to(15)), bit(62) | bit(61) | 0x1234);
  EXPECT_EQ(read(from(15)), bit(63) | 0x5678);
}

}  // namespace
}  // namespace softpmu
