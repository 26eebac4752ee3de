// SPDX-License-Identifier: GPL-2.0-only
#include "model/x86_decode.h"

#include <algorithm>
#include <array>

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

}  // namespace

Instruction decode_x86(std::span<const uint8_t> bytes) {
  Instruction instruction{.length = static_cast<uint8_t>(bytes.size())};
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
  instruction.locked |= (opcode & 0xfe) == 0x86 && next < 0xc0;  // XCHG with memory
  instruction.repeats = rep && is_string_opcode(opcode);
  instruction.halts = opcode == kHlt;
  return instruction;
}

}  // namespace softpmu
