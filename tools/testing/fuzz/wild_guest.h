// SPDX-License-Identifier: GPL-2.0-only
// A guest that does whatever a string of bytes says, on one modelled processor.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>

#include "model/pmu/amd/amd_cpu.h"
#include "model/pmu/arm/arm_cpu.h"
#include "model/pmu/intel/intel_cpu.h"
#include "model/timing/summariser.h"

namespace softpmu::testing {

/// Hands out its bytes as numbers, and zeros once they are spent.
class Choices {
 public:
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool spent() const { return bytes_.empty(); }
  uint64_t number(size_t size);
  /// `count` is at most 256.
  unsigned below(size_t count) { return static_cast<unsigned>(number(1) % count); }
  bool flag() { return below(2) != 0; }

 private:
  std::span<const uint8_t> bytes_;
};

/// With caches so small that a short input evicts lines.
Preset shrunk(const Preset& preset);

class WildGuest final : IntelMachine, ArmMachine, Emulator {
 public:
  /// Those that the processor claims, as a random number would hardly ever be one. For one thread
  /// only: to TSan, a lock here would order the others and hide their races.
  static const std::vector<uint32_t>& registers_of(const Preset& preset);

  WildGuest(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
            std::span<const uint32_t> registers);

  void run(Choices& choices);
  [[nodiscard]] Statistics statistics() const;

 private:
  void hold_feed(Detail /*detail*/) override {}
  void release_feed(Detail /*detail*/) override {}
  void never_only_count() override {}
  void hold_clocks() override {}
  void release_clocks() override {}
  uint32_t counter_lvt() override { return lvt_; }
  void interrupt(uint32_t /*lvt*/) override {}
  void mask_counter_lvt() override { lvt_ |= 1U << 16; }
  bool in_user_mode() override { return level_ == 0; }
  X86Registers registers() override { return {}; }
  bool read_memory(uint64_t addr, std::span<uint64_t> words) override;
  bool write_memory(uint64_t addr, std::span<const uint64_t> words) override;
  void prepare_to_step(Steps steps) override { steps_ = std::max(steps, steps_); }
  unsigned exception_level() override { return level_; }
  uint64_t read_register(uint32_t reg) override { return other_registers_[reg % 8]; }
  void set_pmu_interrupt(bool /*asserted*/) override {}
  void set_spe_interrupt(bool /*asserted*/) override {}
  std::optional<ArmWriteFault> write_memory(unsigned level, uint64_t addr,
                                            std::span<const uint8_t> bytes) override;

  Core& core() { return x86_ != nullptr ? x86_->core() : arm_->core(); }
  uint32_t some_register(Choices& choices) {
    return registers_[choices.number(2) % registers_.size()];
  }
  void start_sampling();
  void write_arm_register(uint32_t reg, uint64_t value);
  void read_counters(uint32_t wild_index);
  void use_x86_registers(Choices& choices);
  void use_arm_registers(Choices& choices);
  void run_block(Choices& choices);
  void take_exception(Choices& choices);

  Summariser summariser_;
  std::span<const uint32_t> registers_;
  unsigned top_level_;
  unsigned level_;
  uint32_t lvt_ = 0x400;
  Steps steps_ = Steps::None;
  uint64_t pc_ = 0;
  /// Mapped at address 0, for the DS area and its buffer, or for SPE's.
  std::array<uint64_t, 256> memory_{};
  std::array<uint64_t, 8> other_registers_{};
  std::deque<Block> blocks_;
  std::unique_ptr<X86Cpu> x86_;
  std::unique_ptr<ArmCpu> arm_;
};

}  // namespace softpmu::testing
