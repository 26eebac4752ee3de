// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/isa/branch.h"
#include "model/isa/summary.h"
#include "model/isa/work.h"

namespace softpmu {

/// How the accesses that the emulator makes for an instruction become the processor's.
enum class AccessRule : uint8_t {
  /// Each is a load or a store.
  Separate,
  /// Those in one direction are adjacent pieces of one operand, such as a 32-byte vector.
  Joined,
  /// Its loads are the emulator's own, as when it makes a store-exclusive by compare-and-swap.
  StoreOnly,

  // The emulator runs the rest in helper functions.

  /// Those in one direction are pieces of one operand, in any order and with gaps.
  Area,
  /// Each is an element of an x86 gather, which after a fault resumes where it stopped.
  Gather,
  /// Each is a load or a store, but a fault makes the instruction start again.
  Ranges,
  /// The first instruction of a copy or fill of any length, and those that continue it. Each line
  /// is a load or a store.
  BulkStart,
  Bulk,
};

constexpr bool is_made_by_helper(AccessRule rule) { return rule >= AccessRule::Area; }

/// What a sample on Arm says of a load or store, beyond its direction.
struct MemoryOpClass {
  bool vector : 1 = false;
  bool atomic : 1 = false;
  /// An atomic that gives the program no result.
  bool drops_old_value : 1 = false;
  bool exclusive : 1 = false;
  /// It acquires or releases.
  bool ordered : 1 = false;
};

/// What the model needs to know about an instruction.
struct Instruction {
  /// From the start of its block.
  uint16_t offset = 0;
  uint8_t length = 0;
  BranchKind branch = BranchKind::None;
  AccessRule accesses = AccessRule::Separate;
  bool locked = false;
  /// A string instruction, which makes any number of accesses.
  bool repeats = false;
  bool halts = false;
  MemoryOpClass memory_op{};
  Work work{};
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
  /// As in QEMU.
  static constexpr size_t kMostInstructions = 512;

  explicit Block(bool in_user_mode) : user(in_user_mode) {}

  void append(Instruction instruction) {
    instruction.offset = size;
    instructions.push_back(instruction);
    last = instruction;
    size += instruction.length;
    ++count;
    alerts_pmu = instruction.halts || instruction.branch == BranchKind::InterruptReturn;
  }

  [[nodiscard]] Outline outline() const { return {size, count, last.offset, last.branch, user}; }

  /// Empty until a Summariser has seen the block.
  Summary summary;
  Instruction last;
  uint16_t size = 0;
  uint16_t count = 0;
  bool user;
  /// It halts or returns from an interrupt, so the PMU must hear of it before it runs.
  bool alerts_pmu = false;

  std::vector<Instruction> instructions;
};

/// Names an instruction of the running block, by its place in it.
enum class Site : uint16_t {};

constexpr Site site_at(size_t index) { return static_cast<Site>(index); }

}  // namespace softpmu
