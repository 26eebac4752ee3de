// SPDX-License-Identifier: GPL-2.0-only
#include "model/isa/x86_decode.h"

#include <algorithm>
#include <array>

#include "model/isa/x86_work.h"

namespace softpmu {
namespace {

constexpr uint8_t kLock = 0xf0;
constexpr uint8_t kRepne = 0xf2;
constexpr uint8_t kRep = 0xf3;
constexpr uint8_t kHlt = 0xf4;

bool is_prefix(uint8_t byte) {
  static constexpr std::array<uint8_t, 11> kLegacy{kLock, kRepne, kRep, 0x26, 0x2e, 0x36,
                                                   0x3e,  0x64,   0x65, 0x66, 0x67};
  // Outside 64-bit mode the REX bytes are whole instructions, and no opcode follows them.
  return (byte & 0xf0) == 0x40 || std::ranges::find(kLegacy, byte) != kLegacy.end();
}

bool is_string_opcode(uint8_t opcode) {
  return (opcode >= 0x6c && opcode <= 0x6f) || (opcode >= 0xa4 && opcode <= 0xa7) ||
         (opcode >= 0xaa && opcode <= 0xaf);
}

BranchKind two_byte_branch(uint8_t opcode) {
  if ((opcode & 0xf0) == 0x80) {
    return BranchKind::Conditional;
  }
  // SYSCALL, SYSRET, SYSENTER and SYSEXIT
  const bool far = opcode == 0x05 || opcode == 0x07 || opcode == 0x34 || opcode == 0x35;
  return far ? BranchKind::Far : BranchKind::None;
}

BranchKind branch_kind(uint8_t opcode, uint8_t next) {
  static constexpr std::array kByModrmReg{
      BranchKind::None,         BranchKind::None, BranchKind::IndirectCall, BranchKind::Far,
      BranchKind::IndirectJump, BranchKind::Far,  BranchKind::None,         BranchKind::None};

  if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0) {  // Jcc; LOOPcc and JRCXZ
    return BranchKind::Conditional;
  }
  switch (opcode) {
    case 0x0f:
      return two_byte_branch(next);
    case 0xe9:
    case 0xeb:
      return BranchKind::Jump;
    case 0xe8:
      return BranchKind::Call;
    case 0xc2:
    case 0xc3:
      return BranchKind::Return;
    case 0xff:
      return kByModrmReg[(next >> 3) & 7];
    case 0x9a:
    case 0xca:
    case 0xcb:
    case 0xea:
      return BranchKind::Far;
    case 0xcf:
      return BranchKind::InterruptReturn;
    default:
      return BranchKind::None;
  }
}

/// Whether a ModRM byte names memory, and its register field is one of those in `fields`' bits.
bool is_memory_form(uint8_t modrm, unsigned fields) {
  return modrm < 0xc0 && (fields >> (modrm >> 3 & 7) & 1) != 0;
}

AccessRule area_if(bool condition) { return condition ? AccessRule::Area : AccessRule::Separate; }

AccessRule vex_access_rule(unsigned map, uint8_t opcode) {
  if (map == 2 && (opcode & 0xfc) == 0x90) {
    return AccessRule::Gather;
  }
  // VMASKMOVDQU; then VMASKMOVPS, VMASKMOVPD and VPMASKMOV
  const bool masked = (map == 1 && opcode == 0xf7) ||
                      (map == 2 && ((opcode & 0xfc) == 0x2c || (opcode & 0xfd) == 0x8c));
  return masked ? AccessRule::Area : AccessRule::Joined;
}

AccessRule two_byte_access_rule(uint8_t opcode, uint8_t modrm) {
  if (opcode == 0x01 && is_memory_form(modrm, 0b0000'1111)) {  // SGDT, SIDT, LGDT and LIDT
    return AccessRule::Joined;
  }
  // MASKMOVQ and MASKMOVDQU; then FXSAVE, FXRSTOR, XSAVE, XRSTOR and XSAVEOPT
  return area_if(opcode == 0xf7 || (opcode == 0xae && is_memory_form(modrm, 0b0111'0011)));
}

/// `bytes` start after the prefixes.
AccessRule access_rule(std::span<const uint8_t> bytes) {
  const auto at = [bytes](size_t index) -> uint8_t {
    return index < bytes.size() ? bytes[index] : 0;
  };
  switch (at(0)) {
    case 0x0f:
      return two_byte_access_rule(at(1), at(2));
    case 0xc4:
      return vex_access_rule(at(1) & 0x1f, at(3));
    case 0xc5:
      return vex_access_rule(1, at(2));
    case 0xd9:  // FLDENV and FNSTENV
    case 0xdd:  // FRSTOR and FNSAVE
    case 0xdf:  // FBLD and FBSTP
      return area_if(is_memory_form(at(1), 0b0101'0000));
    case 0xdb:  // FLD and FSTP of 80 bits
      return area_if(is_memory_form(at(1), 0b1010'0000));
    default:
      return AccessRule::Separate;
  }
}

}  // namespace

Instruction decode_x86(std::span<const uint8_t> bytes) {
  Instruction instruction{.length = static_cast<uint8_t>(bytes.size()), .work = x86_work(bytes)};
  bool rep = false;
  while (!bytes.empty() && is_prefix(bytes.front())) {
    instruction.locked |= bytes.front() == kLock;
    rep |= bytes.front() == kRep || bytes.front() == kRepne;
    bytes = bytes.subspan(1);
  }
  if (bytes.empty()) {
    return instruction;
  }

  const uint8_t opcode = bytes[0];
  const uint8_t next = bytes.size() > 1 ? bytes[1] : 0;
  instruction.branch = branch_kind(opcode, next);
  instruction.accesses = access_rule(bytes);
  instruction.locked |= (opcode & 0xfe) == 0x86 && next < 0xc0;  // XCHG with memory
  instruction.repeats = rep && is_string_opcode(opcode);
  instruction.halts = opcode == kHlt;
  return instruction;
}

}  // namespace softpmu
