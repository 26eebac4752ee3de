// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace softpmu {

enum class BranchKind : uint8_t {
  None,
  Conditional,
  Jump,
  IndirectJump,
  Call,
  IndirectCall,
  Return,
  /// System calls, their returns and other transfers that may change privilege.
  Far,
  InterruptReturn,
};

constexpr size_t kBranchKinds = static_cast<size_t>(BranchKind::InterruptReturn) + 1;

/// What the model needs to know about an instruction.
struct Instruction {
  /// From the start of its block.
  uint16_t offset = 0;
  uint8_t length = 0;
  BranchKind branch = BranchKind::None;
  bool locked = false;
  /// A string instruction, which makes any number of accesses.
  bool repeats = false;
  bool halts = false;
};

/// What each run of a block needs to know. It fits a register, so translated code can carry it.
struct Outline {
  uint16_t size = 0;
  uint16_t count = 0;
  uint16_t last_offset = 0;
  BranchKind branch = BranchKind::None;
  bool user = false;
};

/// Instructions that run in a line. A block has no address: the same one runs wherever its page
/// is mapped. Only its last instruction may branch, repeat or halt.
struct Block {
  explicit Block(bool in_user_mode) : user(in_user_mode) {}

  void append(Instruction instruction) {
    instruction.offset = size;
    instructions.push_back(instruction);
    last = instruction;
    size += instruction.length;
    ++count;
    notable = instruction.halts || instruction.branch == BranchKind::InterruptReturn;
  }

  [[nodiscard]] Outline outline() const { return {size, count, last.offset, last.branch, user}; }

  Instruction last;
  uint16_t size = 0;
  uint16_t count = 0;
  bool user;
  /// The PMU must hear of this block before it runs.
  bool notable = false;

  std::vector<Instruction> instructions;
};

/// Names an instruction of the running block, by its address's offset in its page.
enum class Site : uint16_t {};

constexpr Site site_at(uint64_t pc) { return static_cast<Site>(pc & 0xfff); }

constexpr uint64_t offset_of(Site site, uint64_t block_pc) {
  return (static_cast<uint64_t>(site) - block_pc) & 0xfff;
}

}  // namespace softpmu
