// SPDX-License-Identifier: GPL-2.0-only
// Recognising and predicting branches.
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "model/arm_decode.h"
#include "model/predictor.h"
#include "model/x86_decode.h"

namespace softpmu {
namespace {

Instruction decode(const std::vector<uint8_t>& bytes) { return decode_x86(bytes); }

TEST(X86Decode, ClassifiesBranches) {
  EXPECT_EQ(decode({0x75, 0xfb}).branch, BranchKind::Conditional);
  EXPECT_EQ(decode({0x0f, 0x84, 0, 0, 0, 0}).branch, BranchKind::Conditional);
  EXPECT_EQ(decode({0xe2, 0xfe}).branch, BranchKind::Conditional);
  EXPECT_EQ(decode({0xeb, 0}).branch, BranchKind::Jump);
  EXPECT_EQ(decode({0x3e, 0xff, 0xe0}).branch, BranchKind::IndirectJump);
  EXPECT_EQ(decode({0xe8, 0, 0, 0, 0}).branch, BranchKind::Call);
  EXPECT_EQ(decode({0x41, 0xff, 0xd3}).branch, BranchKind::IndirectCall);
  EXPECT_EQ(decode({0xf3, 0xc3}).branch, BranchKind::Return);
  EXPECT_EQ(decode({0x0f, 0x05}).branch, BranchKind::Far);
  EXPECT_EQ(decode({0x48, 0xcf}).branch, BranchKind::InterruptReturn);
  EXPECT_EQ(decode({0x48, 0xff, 0xc8}).branch, BranchKind::None);
  EXPECT_EQ(decode({0x48}).branch, BranchKind::None);
}

TEST(X86Decode, SeesLocksAndRepeats) {
  EXPECT_TRUE(decode({0xf0, 0xff, 0x00}).locked);
  EXPECT_TRUE(decode({0x48, 0x87, 0x07}).locked);
  EXPECT_FALSE(decode({0x48, 0x87, 0xc7}).locked);
  EXPECT_TRUE(decode({0xf3, 0x48, 0xab}).repeats);
  EXPECT_FALSE(decode({0xf3, 0x90}).repeats);
}

TEST(A64Decode, ClassifiesBranches) {
  using enum BranchKind;
  const std::vector<std::pair<uint32_t, BranchKind>> rows{
      {0x17ffffff, Jump},
      {0x94000010, Call},
      {0x54ffffe1, Conditional},
      {0x5400005e, Conditional},  // BC.AL
      {0xb5000040, Conditional},
      {0x36a0004c, Conditional},  // TBZ
      {0xd61f0160, IndirectJump},
      {0xd71f0801, IndirectJump},  // BRAA
      {0xd63f0140, IndirectCall},
      {0xd63f081f, IndirectCall},  // BLRAAZ
      {0xd65f03c0, Return},
      {0xd65f0bff, Return},  // RETAA
      {0xd69f03e0, InterruptReturn},
      {0xd4000001, None},  // SVC
      {0xd5033fdf, None},  // ISB
  };
  for (const auto& [word, kind] : rows) {
    EXPECT_EQ(decode_a64(std::bit_cast<std::array<uint8_t, 4>>(word)).branch, kind) << word;
  }
}

int mispredicts_in_1000(const std::function<Branch(int)>& branch_at) {
  BranchPredictor predictor;
  int wrong = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    wrong += predictor.mispredicts(branch_at(turn)) && turn >= 1000 ? 1 : 0;
  }
  return wrong;
}

Branch conditional(bool taken) {
  return {BranchKind::Conditional, 0x100, 0x102, taken ? 0x80U : 0x102U};
}

TEST(Predictor, LearnsPatternsButNotChance) {
  std::mt19937 random(3);
  EXPECT_EQ(mispredicts_in_1000([](int turn) { return conditional(turn % 7 != 0); }), 0);
  EXPECT_NEAR(mispredicts_in_1000([&](int) { return conditional(random() % 2 == 0); }), 500, 60);
}

TEST(Predictor, LearnsACycleOfIndirectTargets) {
  EXPECT_EQ(mispredicts_in_1000([](int turn) {
              return Branch{BranchKind::IndirectJump, 0x100, 0x102, 0x1000U + turn % 3 * 0x50U};
            }),
            0);
}

TEST(Predictor, ReturnsDeeperThanTheStackMispredict) {
  BranchPredictor predictor;
  constexpr uint64_t kDepth = BranchPredictor::kReturnStackDepth + 5;
  for (uint64_t level = 1; level <= kDepth; ++level) {
    predictor.mispredicts({BranchKind::Call, 0, level, 0});
  }
  for (uint64_t level = kDepth; level >= 1; --level) {
    EXPECT_EQ(predictor.mispredicts({BranchKind::Return, 0, 0, level}), level <= 5) << level;
  }
}

}  // namespace
}  // namespace softpmu
