// SPDX-License-Identifier: GPL-2.0-only
#include "model/core/predictor.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace softpmu {
namespace {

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

TEST(Predictor, LearnsALongLoopsExitAndAlsoAShortRuleAmidChance) {
  BranchPredictor predictor;
  std::mt19937 random(4);
  int wrong_exits = 0;
  int wrong_echoes = 0;
  for (int turn = 0; turn < 20'000; ++turn) {
    wrong_exits += predictor.mispredicts(conditional(turn % 100 != 0)) && turn >= 10'000 ? 1 : 0;
  }
  for (int turn = 0; turn < 2000; ++turn) {
    const bool taken = random() % 2 == 0;
    predictor.mispredicts({BranchKind::Conditional, 0x200, 0x202, taken ? 0x210U : 0x202U});
    const Branch echo{BranchKind::Conditional, 0x220, 0x222, taken ? 0x230U : 0x222U};
    wrong_echoes += predictor.mispredicts(echo) && turn >= 1000 ? 1 : 0;
    predictor.mispredicts({BranchKind::Jump, 0x240, 0x242, 0x200});
  }
  EXPECT_EQ(wrong_exits, 0);
  EXPECT_EQ(wrong_echoes, 0);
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
