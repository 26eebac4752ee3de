// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "model/pmu/arm/arm_cpu.h"
#include "unit/model/blocks.h"
#include "unit/model/pmu/bit.h"

namespace softpmu {

constexpr uint32_t kHcr = sysreg(3, 4, 1, 1, 0);
constexpr uint32_t kMdcr = sysreg(3, 4, 1, 1, 1);

constexpr uint64_t kCode = 0x400000;
constexpr uint64_t kVector = 0xffff800000000400;
constexpr uint64_t kMemory = 0xffff800010000000;
/// The fault status code of a translation fault at level 3.
constexpr uint8_t kNoPage = 7;

constexpr auto kWalk = [](uint64_t) { return std::optional(Page{.displacement = 0x40000000}); };

/// A machine around one processor, with 8K of memory at kMemory.
class ArmFixture : public ::testing::Test, public ArmMachine, public Emulator {
 protected:
  ArmFixture() {
    jump_.append({.length = 4, .branch = BranchKind::Jump});
    power_on({});
  }

  void power_on(const ModelOptions& options, const char* preset = "neoverse-v3") {
    summarise(jump_, *find_preset(preset));
    level_ = options.has_el2 ? 2 : 1;
    cpu_.emplace(*find_preset(preset), options, 0, fabric_, *this, *this);
  }

  unsigned exception_level() override { return level_; }
  uint64_t read_register(uint32_t reg) override { return others_[reg]; }
  void set_pmu_interrupt(bool asserted) override { line_ = asserted; }
  void set_spe_interrupt(bool asserted) override { spe_line_ = asserted; }
  std::optional<ArmWriteFault> write_memory(unsigned level, uint64_t addr,
                                            std::span<const uint8_t> bytes) override {
    writing_level_ = level;
    for (size_t index = 0; index < bytes.size(); ++index) {
      if (addr + index - kMemory >= memory_.size()) {
        return ArmWriteFault{.bytes_written = index, .status_code = kNoPage};
      }
      memory_[addr + index - kMemory] = bytes[index];
    }
    return std::nullopt;
  }
  void hold_feed(Detail /*detail*/) override {}
  void release_feed(Detail /*detail*/) override {}
  void never_only_count() override {}
  void hold_clocks() override { ++clock_holds_; }
  void release_clocks() override { --clock_holds_; }

  uint64_t read(uint32_t reg) {
    uint64_t value = 0;
    cpu_->read(reg, value);
    return value;
  }
  void write(uint32_t reg, uint64_t value) { cpu_->write(reg, value); }

  void transfer(ArmTransfer::Cause cause, unsigned to, uint64_t source, uint64_t target) {
    const unsigned from = std::exchange(level_, to);
    cpu_->transfer({cause, from, to, source, target, 0x15U << 26});
  }

  /// Returns to EL0, takes this many jumps, each of 8 bytes, and makes a system call.
  void run_user_code(uint64_t jumps) {
    const unsigned kernel = level_;
    transfer(ArmTransfer::Cause::Return, 0, 0, kCode);
    for (uint64_t jump = 0; jump < jumps; ++jump) {
      cpu_->core().begin_block(jump_, kCode + 8 * jump, kWalk);
    }
    transfer(ArmTransfer::Cause::Synchronous, kernel, kCode + 8 * jumps, kVector);
  }

  Fabric fabric_{find_preset("neoverse-v3")->memory};
  Block jump_{true};
  std::optional<ArmCpu> cpu_;
  std::map<uint32_t, uint64_t> others_{{kMdcr, 6}};
  unsigned level_ = 1;
  bool line_ = false;
  bool spe_line_ = false;
  std::array<uint8_t, 0x2000> memory_{};
  unsigned writing_level_ = 0;
  int clock_holds_ = 0;
};

}  // namespace softpmu
