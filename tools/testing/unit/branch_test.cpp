// SPDX-License-Identifier: GPL-2.0-only
// Recognising and predicting branches.
#include <gtest/gtest.h>

#include <functional>
#include <random>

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
