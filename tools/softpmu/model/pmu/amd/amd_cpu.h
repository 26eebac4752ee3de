// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/pmu/amd/amd_counters.h"
#include "model/pmu/amd/amd_lbr.h"
#include "model/pmu/amd/ibs_fetch.h"
#include "model/pmu/amd/ibs_op.h"
#include "model/pmu/amd/late_nmi_hold.h"
#include "model/pmu/x86/x86_cpu.h"

namespace softpmu {

/// One AMD logical processor: a core, its counters, IBS units and LBR, and their interrupts.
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
  [[nodiscard]] bool lbr_enabled() const override { return lbr_.enabled(); }
  void log_far_branch(uint64_t source, uint64_t target, bool to_user) override {
    lbr_.record_far(source, target, to_user);
  }

  [[nodiscard]] bool owns(uint32_t msr) const;

  template <typename Unit>
  RegisterAccess read_ibs(Unit& unit, PendingInterrupt& nmi, uint32_t msr, uint64_t& value);
  template <typename Unit>
  RegisterAccess write_ibs(Unit& unit, PendingInterrupt& nmi, uint32_t msr, uint64_t value);

  /// What follows when the driver has turned a unit off, outside its handler.
  template <typename Unit>
  void follow_stop(Unit& unit, PendingInterrupt& nmi, bool was_running);

  /// True for half of the chances, if the fault is being injected.
  bool provokes(Fault fault);
  void begin_register_access();
  void advance_counters();
  void send_ibs_interrupt(PendingInterrupt& nmi);
  void raise_due_interrupts(uint64_t horizon);
  /// Passes the new state on to the LBR and the core. Call it after any change.
  void settle();

  X86Machine& machine_;
  Emulator& emulator_;
  IbsTraits traits_;
  AmdCounters counters_;
  IbsOpUnit op_unit_;
  IbsFetchUnit fetch_unit_;
  LateNmiHold late_nmi_hold_;
  bool has_lbr_;
  AmdLbr lbr_;
  bool user_ = false;
  uint64_t debug_control_ = 0;
  std::array<uint32_t, 4> extended_lvts_{};

  PendingInterrupt op_nmi_;
  PendingInterrupt fetch_nmi_;
  PendingInterrupt counter_nmi_;
  PendingInterrupt external_nmi_;
};

}  // namespace softpmu
