// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/amd_counters.h"
#include "model/core.h"
#include "model/feed_hold.h"
#include "model/handler_meter.h"
#include "model/ibs_fetch.h"
#include "model/ibs_op.h"
#include "model/random.h"
#include "model/registers.h"
#include "model/statistics.h"

namespace softpmu {

/// What an x86 processor needs from the machine around it.
class X86Machine {
 public:
  virtual ~X86Machine() = default;

  /// The APIC's LVT entry for the core counters.
  virtual uint32_t counter_lvt() = 0;
  virtual void interrupt(uint32_t lvt) = 0;
};

/// One AMD logical processor: a core, its counters and IBS units, and their interrupts.
class AmdCpu final : private Monitor {
 public:
  AmdCpu(const Preset& preset, const ModelOptions& options, unsigned index, Cache& l3,
         X86Machine& machine, Emulator& emulator);

  Core& core() { return core_; }

  /// Adds the PMU's features to an answer, which is in the order EAX, EBX, ECX, EDX.
  void cpuid(uint32_t leaf, std::span<uint32_t, 4> answer) const;
  RegisterAccess read_msr(uint32_t msr, uint64_t& value);
  RegisterAccess write_msr(uint32_t msr, uint64_t value);
  RegisterAccess read_pmc(uint32_t index, uint64_t& value);

  RegisterAccess read_apic(uint32_t offset, uint64_t& value) const;
  RegisterAccess write_apic(uint32_t offset, uint64_t value);
  void reset_apic();

  void take_exception(unsigned vector, uint64_t pc);

  [[nodiscard]] Statistics statistics() const;

 private:
  void catch_up(const Block& next) override;
  void watched_op_retired(const RetiredOp& op) override;
  void watched_op_aborted() override;
  void watched_fetch_done(const Access& fetch) override;

  void begin_register_access();
  void advance_counters();
  void schedule_interrupt(uint64_t& due, uint64_t skid);
  void raise(uint32_t lvt);
  void set_alarm();

  Core core_;
  X86Machine& machine_;
  Statistics statistics_;
  FeedHold hold_;
  HandlerMeter handler_;
  Random random_;
  AmdCounters counters_;
  IbsOpUnit op_unit_;
  IbsFetchUnit fetch_unit_;
  uint32_t ibs_caps_;
  uint32_t ibs_skid_;
  std::array<uint32_t, 4> extended_lvts_{};

  /// The tick at which each source's interrupt arrives. Two on their way at once merge.
  uint64_t ibs_interrupt_due_ = kNever;
  uint64_t counter_interrupt_due_ = kNever;

  bool nmi_raised_ = false;
  /// How many interrupt returns will end the PMU's handler; 0 outside it.
  unsigned handler_depth_ = 0;
};

}  // namespace softpmu
