// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/amd_counters.h"
#include "model/ibs_fetch.h"
#include "model/ibs_op.h"
#include "model/x86_cpu.h"

namespace softpmu {

/// One AMD logical processor: a core, its counters and IBS units, and their interrupts.
class AmdCpu final : public X86Cpu {
 public:
  AmdCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
         X86Machine& machine, Emulator& emulator);

  void cpuid(uint32_t leaf, uint32_t subleaf, std::span<uint32_t, 4> answer) const override;
  RegisterAccess read_msr(uint32_t msr, uint64_t& value) override;
  RegisterAccess write_msr(uint32_t msr, uint64_t value) override;
  RegisterAccess read_pmc(uint32_t index, uint64_t& value) override;
  RegisterAccess read_apic(uint32_t offset, uint64_t& value) const override;
  RegisterAccess write_apic(uint32_t offset, uint64_t value) override;
  void reset_apic() override;
  void take_exception(unsigned vector, uint64_t pc) override;

 private:
  void catch_up(const Block& next) override;
  void watched_op_retired(const RetiredOp& op) override;
  void watched_op_aborted() override;
  void watched_fetch_done(const Access& fetch) override;

  template <typename Unit>
  RegisterAccess read_ibs(Unit& unit, uint64_t& due, uint32_t msr, uint64_t& value);
  template <typename Unit>
  RegisterAccess write_ibs(Unit& unit, uint64_t& due, uint32_t msr, uint64_t value);

  /// True for half of the chances, if the fault is being injected.
  bool provokes(Fault fault);
  void begin_register_access();
  void advance_counters();
  void schedule_interrupt(uint64_t& due, uint64_t skid);
  void schedule_ibs_interrupt(uint64_t& due);
  void raise_due_interrupts(uint64_t horizon);
  void set_alarm();

  X86Machine& machine_;
  IbsTraits traits_;
  AmdCounters counters_;
  IbsOpUnit op_unit_;
  IbsFetchUnit fetch_unit_;
  uint32_t ibs_skid_;
  std::array<uint32_t, 4> extended_lvts_{};

  /// The tick at which each source's interrupt arrives. Two from one source merge on their way.
  uint64_t op_interrupt_due_ = kNever;
  uint64_t fetch_interrupt_due_ = kNever;
  uint64_t counter_interrupt_due_ = kNever;
};

}  // namespace softpmu
