// SPDX-License-Identifier: GPL-2.0-only
// What the tests of both x86 vendors use to program a processor and to run code on it.
#pragma once

#include <gtest/gtest.h>

#include "model/pmu/x86/x86_cpu.h"
#include "unit/model/blocks.h"
#include "unit/model/pmu/bit.h"

namespace softpmu {

constexpr uint64_t kLoop = 0x401000;

/// Its loop has four instructions: a load, two that do nothing, and a branch back.
class X86Fixture : public ::testing::Test {
 protected:
  explicit X86Fixture(int place_of_load) {
    for (int index = 0; index < 3; ++index) {
      loop_.append(index == place_of_load ? chasing_load() : Instruction{.length = 4});
    }
    loop_.append({.length = 2, .branch = BranchKind::Conditional});
  }

  virtual X86Cpu& processor() = 0;

  uint64_t read(uint32_t msr) {
    uint64_t value = 0;
    EXPECT_EQ(processor().read_msr(msr, value), RegisterAccess::Done);
    return value;
  }
  void write(uint32_t msr, uint64_t value) {
    EXPECT_EQ(processor().write_msr(msr, value), RegisterAccess::Done);
  }

  Block loop_{true};
  uint64_t data_ = 0x600000;
  int nmis_ = 0;
};

}  // namespace softpmu
