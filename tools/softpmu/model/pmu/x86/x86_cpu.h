// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/pmu/processor.h"
#include "model/pmu/registers.h"
#include "model/pmu/x86/x86_machine.h"

namespace softpmu {

/// An x86 processor, whose PMU interrupts by NMI. It tells where that NMI's handler begins and
/// ends.
class X86Cpu : public Processor {
 public:
  /// A storm is a run of handlers with less than a gap between them, in cycles and in ops. Once it
  /// is longer than this, the guest's clocks stand still for most gaps too.
  static constexpr uint64_t kLongestStorm = 64;
  static constexpr uint64_t kFreeGapEvery = 29;
  static constexpr uint64_t kStormGapCycles = 512;
  static constexpr uint64_t kStormGapOps = 1024;

  /// Adds the PMU and the caches to an answer, which is in the order EAX, EBX, ECX, EDX.
  virtual void cpuid(uint32_t leaf, uint32_t subleaf, std::span<uint32_t, 4> answer) const = 0;
  virtual RegisterAccess read_msr(uint32_t msr, uint64_t& value) = 0;
  virtual RegisterAccess write_msr(uint32_t msr, uint64_t value) = 0;
  virtual RegisterAccess read_pmc(uint32_t index, uint64_t& value) = 0;
  virtual RegisterAccess read_apic(uint32_t /*offset*/, uint64_t& /*value*/) const {
    return RegisterAccess::Unclaimed;
  }
  virtual RegisterAccess write_apic(uint32_t /*offset*/, uint64_t /*value*/) {
    return RegisterAccess::Unclaimed;
  }
  virtual void reset_apic() {}
  virtual void take_exception(unsigned vector, uint64_t pc) = 0;

 protected:
  static constexpr uint32_t kLvtMasked = 1U << 16;

  X86Cpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
         X86Machine& machine, Emulator& emulator);

  /// As this machine has them: `cores_per_l3` is no more than a node's.
  [[nodiscard]] const MemoryShape& caches() const { return caches_; }

  /// Delivers the interrupt that this entry of the APIC's local vector table describes.
  void raise(uint32_t lvt);
  /// Passes the exception to the core, and says whether it begins the PMU's handler.
  bool enters_handler(unsigned vector, uint64_t pc);
  /// Call it from catch_up().
  void follow_handler(const Block& next);
  /// Call it first in catch_up(). If an exception led to the next block, the LBR hears of it now.
  void log_last_exception() { log_exception_to(core_.block_pc()); }
  [[nodiscard]] bool in_handler() const { return handler_depth_ > 0; }
  /// As wake_at(), but sooner if a handler or an exception needs following.
  void set_alarm(uint64_t tick, Detail needed);

 private:
  [[nodiscard]] virtual bool lbr_enabled() const = 0;
  /// Offers the LBR an exception, or a branch that may change privilege.
  virtual void log_far_branch(uint64_t source, uint64_t target, bool to_user) = 0;

  void far_branch_retired(const Branch& branch) final;
  void log_exception_to(uint64_t handler_pc);
  void begin_handler();
  void restart_clocks();
  /// A fault in a handler lets the next NMI in early. Linux puts that one off, by making the
  /// handler's last return go to the handler again. `pc` is where the processor is now.
  void follow_last_return(uint64_t pc);

  X86Machine& machine_;
  MemoryShape caches_;
  bool nmi_raised_ = false;
  /// How many interrupt returns will end the PMU's handler; 0 outside it.
  unsigned handler_depth_ = 0;
  uint64_t interrupted_pc_ = 0;
  bool nmi_nested_ = false;
  bool handler_may_repeat_ = false;
  uint64_t storm_length_ = 0;
  uint64_t storm_ends_at_ = 0;
  uint64_t storm_ends_at_op_ = 0;
  /// For the LBR: where an exception was taken, until the next block shows where it led.
  std::optional<uint64_t> exception_source_;
};

}  // namespace softpmu
