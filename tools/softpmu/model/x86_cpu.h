// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <span>

#include "model/core.h"
#include "model/feed_hold.h"
#include "model/handler_meter.h"
#include "model/random.h"
#include "model/registers.h"
#include "model/statistics.h"
#include "model/x86_machine.h"

namespace softpmu {

/// One x86 logical processor: a core, and a vendor's PMU that interrupts by NMI.
class X86Cpu : protected Monitor {
 public:
  Core& core() { return core_; }

  /// Adds the PMU's features to an answer, which is in the order EAX, EBX, ECX, EDX.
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

  [[nodiscard]] Statistics statistics() const;

 protected:
  static constexpr uint32_t kLvtMasked = 1U << 16;

  X86Cpu(const Preset& preset, const ModelOptions& options, unsigned index, Fabric& fabric,
         X86Machine& machine, Emulator& emulator);

  void raise(uint32_t lvt);
  /// Passes the exception to the core, and says whether it begins the PMU's handler.
  bool enters_handler(unsigned vector, uint64_t pc);
  /// Call it from catch_up().
  void follow_handler(const Block& next);
  [[nodiscard]] bool in_handler() const { return handler_depth_ > 0; }
  /// The tick up to which interrupts that are on their way must be raised before `next` runs.
  [[nodiscard]] uint64_t horizon(const Block& next) const;
  /// The core will call catch_up() at `tick`, if not before.
  void wake_at(uint64_t tick, bool any_unit_enabled);

  Core core_;
  Statistics statistics_;
  HandlerMeter handler_;
  Random random_;

 private:
  void begin_handler();
  /// A fault in a handler lets the next NMI in early. Linux puts that one off, by making the
  /// handler's last return go to the handler again. `pc` is where the processor is now.
  void follow_last_return(uint64_t pc);

  X86Machine& machine_;
  FeedHold hold_;
  bool nmi_raised_ = false;
  /// How many interrupt returns will end the PMU's handler; 0 outside it.
  unsigned handler_depth_ = 0;
  uint64_t interrupted_pc_ = 0;
  bool nmi_nested_ = false;
  bool handler_may_repeat_ = false;
};

}  // namespace softpmu
