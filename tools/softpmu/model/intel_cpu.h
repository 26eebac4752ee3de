// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "model/intel_counters.h"
#include "model/lbr.h"
#include "model/pebs.h"
#include "model/x86_cpu.h"

namespace softpmu {

/// One Intel logical processor: a core, its counters, PEBS and LBR, and their interrupt.
class IntelCpu final : public X86Cpu {
 public:
  IntelCpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
           IntelMachine& machine, Emulator& emulator);

  void cpuid(uint32_t leaf, uint32_t subleaf, std::span<uint32_t, 4> answer) const override;
  RegisterAccess read_msr(uint32_t msr, uint64_t& value) override;
  RegisterAccess write_msr(uint32_t msr, uint64_t value) override;
  RegisterAccess read_pmc(uint32_t index, uint64_t& value) override;
  void take_exception(unsigned vector, uint64_t pc) override;

 private:
  void catch_up(const Block& next) override;
  void far_branch_retired(const Branch& branch) override;
  void stepped_op_retired(const RetiredOp& op, uint64_t next_pc) override;

  [[nodiscard]] std::optional<uint64_t> read_own_msr(uint32_t msr) const;
  RegisterAccess write_own_msr(uint32_t msr, uint64_t value);
  void advance_counters();
  void request_interrupt();
  void record_exception(uint64_t handler_pc);
  void settle();

  const IntelPmu& pmu_;
  IntelMachine& machine_;
  IntelCounters counters_;
  Pebs pebs_;
  Lbr lbr_;
  uint32_t skid_;
  bool user_ = false;
  uint64_t debug_control_ = 0;
  /// Registers that only hold their value.
  std::map<uint32_t, uint64_t> stored_;
  uint64_t interrupt_due_ = kNever;
  /// Where an exception was taken, until the next block shows where it led.
  std::optional<uint64_t> exception_source_;
};

}  // namespace softpmu
