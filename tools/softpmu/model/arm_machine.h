// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

namespace softpmu {

/// The encoding of a system register or instruction.
constexpr uint32_t sysreg(uint32_t op0, uint32_t op1, uint32_t crn, uint32_t crm, uint32_t op2) {
  return op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2;
}

/// What an Arm processor needs from the machine around it.
class ArmMachine {
 public:
  virtual ~ArmMachine() = default;

  virtual unsigned exception_level() = 0;
  /// A register that the model does not own.
  virtual uint64_t read_register(uint32_t reg) = 0;
  virtual void set_pmu_interrupt(bool asserted) = 0;
};

/// The state that decides what counts, and what an access means. There is no EL3.
struct ArmContext {
  unsigned level = 0;
  bool has_el2 = false;
  /// HCR_EL2.E2H and TGE
  bool el2_is_host = false;
  bool el0_is_hosts = false;
  /// MDCR_EL2.HPMN and HPME: counters from this one up are EL2's, and have an enable of their own.
  unsigned first_el2_counter = 31;
  bool el2_counters_enabled = false;
};

/// An exception, or a return from one.
struct ArmTransfer {
  enum class Cause : uint8_t { Synchronous, Irq, Fiq, SError, Return };

  Cause cause = Cause::Synchronous;
  unsigned from_level = 0;
  unsigned to_level = 0;
  /// An exception's return address, or the ERET itself.
  uint64_t source = 0;
  uint64_t target = 0;
  uint64_t syndrome = 0;
};

}  // namespace softpmu
