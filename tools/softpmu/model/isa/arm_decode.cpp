// SPDX-License-Identifier: GPL-2.0-only
#include "model/isa/arm_decode.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/bits.h"
#include "model/isa/arm_work.h"

namespace softpmu {
namespace {

struct Pattern {
  uint32_t mask;
  uint32_t value;
  BranchKind kind;
};

// The masks of the register forms leave out the bits that select pointer authentication.
constexpr auto kBranches = std::to_array<Pattern>({
    {.mask = 0xfc000000, .value = 0x14000000, .kind = BranchKind::Jump},
    {.mask = 0xfc000000, .value = 0x94000000, .kind = BranchKind::Call},
    {.mask = 0xff000000, .value = 0x54000000, .kind = BranchKind::Conditional},  // B.cond
    {.mask = 0x7c000000, .value = 0x34000000, .kind = BranchKind::Conditional},  // CBZ, TBZ
    {.mask = 0xfefff000, .value = 0xd61f0000, .kind = BranchKind::IndirectJump},
    {.mask = 0xfefff000, .value = 0xd63f0000, .kind = BranchKind::IndirectCall},
    {.mask = 0xfffff000, .value = 0xd65f0000, .kind = BranchKind::Return},
    {.mask = 0xfffff000, .value = 0xd69f0000, .kind = BranchKind::InterruptReturn},
});

struct AccessPattern {
  uint32_t mask;
  uint32_t value;
  AccessRule rule;
};

// The first that matches applies. Any other instruction has at most one operand in memory.
constexpr auto kAccesses = std::to_array<AccessPattern>({
    {.mask = 0x3fe00000, .value = 0x08000000, .rule = AccessRule::StoreOnly},  // STXR
    {.mask = 0xbfe00000, .value = 0x88200000, .rule = AccessRule::StoreOnly},  // STXP
    {.mask = 0xffffffe0, .value = 0xd50b7420, .rule = AccessRule::Ranges},     // DC ZVA
    {.mask = 0xffffffe0, .value = 0xd50b7480, .rule = AccessRule::Ranges},     // DC GZVA
    {.mask = 0x3be00c00, .value = 0x19000400, .rule = AccessRule::BulkStart},  // CPYP, CPYFP
    {.mask = 0x3be0cc00, .value = 0x19c00400, .rule = AccessRule::BulkStart},  // SETP
    {.mask = 0x3b200c00, .value = 0x19000400, .rule = AccessRule::Bulk},
    {.mask = 0xffc0a000, .value = 0x85800000, .rule = AccessRule::Joined},  // SVE's LDR
    {.mask = 0xffc0a000, .value = 0xe5800000, .rule = AccessRule::Joined},  // SVE's STR
    {.mask = 0xfe408000, .value = 0x84408000, .rule = AccessRule::Joined},  // SVE's LD1R
    {.mask = 0x9e000000, .value = 0x84000000, .rule = AccessRule::Ranges},  // SVE's others
});

AccessRule access_rule(uint32_t word) {
  const auto* found = std::ranges::find_if(
      kAccesses, [word](const AccessPattern& each) { return (word & each.mask) == each.value; });
  return found != kAccesses.end() ? found->rule : AccessRule::Joined;
}

/// For the group of exclusives, compare-and-swaps, and loads and stores that are only ordered.
MemoryOpClass synchronising_class(uint32_t word) {
  constexpr Field kWideOperand{31};
  constexpr Field kNotExclusive{23};
  constexpr Field kAcquires{22};
  constexpr Field kTwoRegisters{21};
  constexpr Field kOrders{15};
  if (kTwoRegisters.test(word) && (kNotExclusive.test(word) || !kWideOperand.test(word))) {
    return {.atomic = true, .ordered = kAcquires.test(word) || kOrders.test(word)};  // CAS, CASP
  }
  return {.exclusive = !kNotExclusive.test(word),
          .ordered = kNotExclusive.test(word) || kOrders.test(word)};
}

/// For the group of LDADD and SWP.
MemoryOpClass atomic_class(uint32_t word) {
  constexpr Field kAcquires{23};
  constexpr Field kOrders{23, 22};
  constexpr Field kOperation{15, 12};
  constexpr Field kResultRegister{4, 0};
  constexpr uint64_t kSwap = 8;
  if (kOperation.get(word) > kSwap) {
    return {.ordered = true};  // LDAPR
  }
  return {.atomic = true,
          .drops_old_value = kOperation.get(word) < kSwap && !kAcquires.test(word) &&
                             kResultRegister.get(word) == kResultRegister.max(),
          .ordered = kOrders.test(word)};
}

bool is_synchronising(uint32_t word) { return (word & 0x3f000000) == 0x08000000; }

MemoryOpClass memory_op_class(uint32_t word) {
  if (is_synchronising(word)) {
    return synchronising_class(word);
  }
  if ((word & 0x3f200c00) == 0x38200000) {
    return atomic_class(word);
  }
  const bool is_simd = (word & 0x0e000000) == 0x0c000000;
  const bool is_sve = (word & 0x9e000000) == 0x84000000;
  const bool is_ldapur_or_stlur = (word & 0x3f200c00) == 0x19000000;
  return {.vector = is_simd || is_sve, .ordered = is_ldapur_or_stlur};
}

constexpr Field kAccessSize{31, 30};

/// Register 31 is the stack pointer as a base, and otherwise zero.
Register base_of(uint32_t word) { return general_register(Field{9, 5}.get(word)); }
Register data_register(uint32_t word, Field field) {
  return field.get(word) == field.max() ? Register::None : general_register(field.get(word));
}

Work atomic_work(uint32_t word) {
  const Register first = data_register(word, {20, 16});
  const Register second = data_register(word, {4, 0});
  const bool compares = !Field{29}.test(word);
  Work work{.op = OpClass::Atomic, .base = base_of(word)};
  work.sources.add(first);
  work.sources.add(compares ? second : Register::None);
  work.results.add(compares ? first : second);
  return work;
}

/// LDAPR, LDAPUR and STLUR.
Work ordered_access_work(uint32_t word) {
  const bool stores = Field{23, 22}.get(word) == 0;
  Work work{.op = OpClass::Move,
            .loads = !stores,
            .stores = stores,
            .base = base_of(word),
            .bytes = static_cast<uint8_t>(1U << kAccessSize.get(word))};
  (stores ? work.sources : work.results).add(data_register(word, {4, 0}));
  return work;
}

/// Capstone 4 lacks the atomics, and the ordered accesses that came after Armv8.1.
Work work_of(std::span<const uint8_t> bytes, uint32_t word, MemoryOpClass memory_op) {
  if (memory_op.atomic) {
    return atomic_work(word);
  }
  return memory_op.ordered && !is_synchronising(word) ? ordered_access_work(word) : a64_work(bytes);
}

constexpr uint32_t kWfi = 0xd503207f;

}  // namespace

Instruction decode_a64(std::span<const uint8_t> bytes) {
  Instruction instruction{.length = static_cast<uint8_t>(bytes.size())};
  uint32_t word = 0;
  if (bytes.size() == sizeof word) {
    std::memcpy(&word, bytes.data(), sizeof word);
  }
  for (const Pattern& pattern : kBranches) {
    if ((word & pattern.mask) == pattern.value) {
      instruction.branch = pattern.kind;
    }
  }
  instruction.accesses = access_rule(word);
  instruction.memory_op = memory_op_class(word);
  instruction.work = work_of(bytes, word, instruction.memory_op);
  instruction.halts = word == kWfi;
  return instruction;
}

}  // namespace softpmu
