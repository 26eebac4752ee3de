// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <set>

#include "model/pmu/amd/amd_cpu.h"
#include "unit/model/pmu/x86_fixture.h"

namespace softpmu {

constexpr uint32_t kOpCtl = 0xc0011033;
constexpr uint32_t kCounterControl = 0xc0010200;
constexpr uint32_t kCounterValue = 0xc0010201;
constexpr uint32_t kGlobalStatus = 0xc0000300;

constexpr uint64_t kNmiLvt = 0x400;
constexpr uint64_t kDisplacement = 0x20000000;

/// The load is the loop's first instruction.
class Amd : public X86Fixture, public X86Machine, public Emulator {
 protected:
  Amd() : X86Fixture(0) { power_on({}); }

  void power_on(ModelOptions options, const char* preset = "zen4") {
    options.prefetch = false;  // so that every load misses
    summarise(loop_, *find_preset(preset));
    cpu_.emplace(*find_preset(preset), options, 0, fabric_, *this, *this);
    cpu_->write_apic(0x500, kNmiLvt);
  }

  void hold_feed(Detail detail) override { held_.insert(detail); }
  void release_feed(Detail detail) override { held_.erase(held_.find(detail)); }
  [[nodiscard]] Detail feed() const { return held_.empty() ? Detail::None : *held_.rbegin(); }
  void never_only_count() override { may_only_count_ = false; }
  void hold_clocks() override { ++clock_holds_; }
  void release_clocks() override { --clock_holds_; }
  uint32_t counter_lvt() override { return kNmiLvt; }
  bool in_user_mode() override { return true; }
  void interrupt(uint32_t lvt) override { nmis_ += lvt == kNmiLvt ? 1 : 0; }

  void run(int turns) {
    const auto walk = [](uint64_t) {
      return std::optional(Page{.displacement = kDisplacement, .size = PageSize::k2M});
    };
    for (int turn = 0; turn < turns; ++turn) {
      cpu_->core().begin_block(loop_, kLoop, walk);
      cpu_->core().access(site_at(0), data_ += 256, 8, false, walk);
    }
  }

  X86Cpu& processor() override { return *cpu_; }

  /// Arms the op unit to tag op number `index` of the loop's 65th turn from now.
  void tag_op(uint64_t index) {
    cpu_->take_exception(32, kLoop);
    write(kOpCtl, bit(17) | bit(19) | (272 >> 4) | (16 - index) << 32);
  }

  const Preset& preset_ = *find_preset("zen4");
  Fabric fabric_{preset_.memory};
  std::optional<AmdCpu> cpu_;
  int clock_holds_ = 0;
  std::multiset<Detail> held_;
  bool may_only_count_ = true;
};

}  // namespace softpmu
