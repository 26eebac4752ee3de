// SPDX-License-Identifier: GPL-2.0-only
// An Intel processor with no QEMU, which tests program through its registers as a driver would.
#pragma once

#include "model/pmu/intel/intel_cpu.h"
#include "unit/model/pmu/x86_fixture.h"

namespace softpmu::testing {

constexpr uint32_t kSelect = 0x186;
constexpr uint32_t kNarrowValue = 0xc1;
constexpr uint32_t kValue = 0x4c1;
constexpr uint32_t kStatus = 0x38e;
constexpr uint32_t kGlobalEnable = 0x38f;
constexpr uint32_t kStatusReset = 0x390;
constexpr uint32_t kPebsEnable = 0x3f1;
constexpr uint32_t kDebugControl = 0x1d9;
constexpr uint32_t kTopOfStack = 0x1c9;

constexpr uint64_t kCountInUser = bit(16) | bit(22);
constexpr uint64_t kInterrupt = bit(20);
constexpr uint64_t kArea = 0x1000;
constexpr uint64_t kBuffer = 0x2000;

/// The load is the loop's second instruction.
class Intel : public X86Fixture, public IntelMachine, public Emulator {
 protected:
  Intel() : X86Fixture(1) { power_on("skylake"); }

  void power_on(const char* name) { power_on(*find_preset(name)); }
  void power_on(const Preset& preset) {
    memory_ = {};
    fabric_.emplace(preset.memory);
    summarise(loop_, preset);
    ModelOptions options;
    options.prefetch = false;  // so that every load misses
    cpu_.emplace(preset, options, 0, *fabric_, *this, *this);
    record_size_ = preset.intel()->pebs_format == 2 ? 192 : 200;
    write(0x600, kArea);
    word(kArea + 0x20) = word(kArea + 0x28) = kBuffer;
    word(kArea + 0x30) = kBuffer + 5 * record_size_;
    word(kArea + 0x38) = kBuffer + 3 * record_size_;
  }

  void hold_feed(Detail /*detail*/) override {}
  void release_feed(Detail /*detail*/) override {}
  void never_only_count() override {}
  void hold_clocks() override {}
  void release_clocks() override {}
  uint32_t counter_lvt() override { return lvt_; }
  void interrupt(uint32_t lvt) override { nmis_ += lvt == 0x400 ? 1 : 0; }
  void mask_counter_lvt() override { lvt_ |= bit(16); }
  bool in_user_mode() override { return true; }
  X86Registers registers() override {
    return {.general = {finished_, 1, 2, 3}, .tsc = 77, .xmm = {88, 99}};
  }
  void prepare_to_step(Steps steps) override { steps_ = std::max(steps, steps_); }

  bool read_memory(uint64_t addr, std::span<uint64_t> words) override {
    const bool mapped = addr / 8 < memory_.size() - words.size();
    if (mapped) {
      std::copy_n(&word(addr), words.size(), words.begin());
    }
    return mapped;
  }
  bool write_memory(uint64_t addr, std::span<const uint64_t> words) override {
    const bool mapped = addr / 8 < memory_.size() - words.size();
    if (mapped) {
      std::ranges::copy(words, &word(addr));
    }
    return mapped;
  }

  /// The last instruction retires only when the next turn begins.
  void run(int turns) {
    const auto walk = [](uint64_t) { return std::optional(Page{.size = PageSize::k1G}); };
    for (int turn = 0; turn < turns; ++turn) {
      cpu_->core().begin_block(loop_, kLoop, walk);
      for (int index = 0; index < 4; ++index, ++finished_) {
        if (steps_ == Steps::All ? index > 0 : steps_ == Steps::Accesses && index == 2) {
          cpu_->core().step();
        }
        if (index == 1) {
          cpu_->core().access(site_at(1), data_ += 256, 8, false, walk);
        }
      }
    }
  }

  X86Cpu& processor() override { return *cpu_; }

  void start_pebs(unsigned counter, uint64_t event, uint64_t period) {
    word(kArea + 0x40 + sizeof(uint64_t) * counter) = bit(48) - period;
    write(kValue + counter, bit(48) - period);
    write(kSelect + counter, event | kCountInUser);
    write(kPebsEnable, read(kPebsEnable) | bit(counter));
  }

  uint64_t& word(uint64_t addr) { return memory_.at(addr / 8); }
  uint64_t records() { return (word(kArea + 0x28) - kBuffer) / record_size_; }
  uint64_t field(uint64_t record, uint64_t offset) {
    return word(kBuffer + record * record_size_ + offset);
  }

  std::optional<Fabric> fabric_;
  std::optional<IntelCpu> cpu_;
  std::array<uint64_t, 2048> memory_{};
  uint64_t record_size_ = 0;
  uint64_t finished_ = 0;
  uint32_t lvt_ = 0x400;
  Steps steps_ = Steps::None;
};

}  // namespace softpmu::testing
