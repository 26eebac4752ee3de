// SPDX-License-Identifier: GPL-2.0-only
// What an instruction asks of a pipeline, in the same terms for every instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace softpmu {

/// A register, whichever part of it is meant.
enum class Register : uint8_t {
  None,
  FirstGeneral,
  FirstVector = FirstGeneral + 32,
  /// x86 renames it apart from the other flags, so that a loop's counter can leave it alone.
  Carry = FirstVector + 32,
  Flags,
  /// The whole of the x87 stack.
  X87,
  /// Takes the results that nothing reads.
  Discard,
};

constexpr size_t kRegisters = static_cast<size_t>(Register::Discard) + 1;

constexpr Register general_register(unsigned number) {
  return static_cast<Register>(static_cast<unsigned>(Register::FirstGeneral) + number);
}
constexpr Register vector_register(unsigned number) {
  return static_cast<Register>(static_cast<unsigned>(Register::FirstVector) + number);
}
constexpr unsigned number_of(Register general) {
  return static_cast<unsigned>(general) - static_cast<unsigned>(Register::FirstGeneral);
}
constexpr bool is_vector(Register reg) {
  return reg >= Register::FirstVector && reg < Register::Carry;
}

/// Instructions of one class take the same time, on the same units.
enum class OpClass : uint8_t {
  /// It needs no unit: a no-op, a plain load or store, or a copy that renaming makes.
  Move,
  Simple,
  Shift,
  Branch,
  BitCount,
  Multiply,
  Divide32,
  Divide64,
  VectorSimple,
  /// It moves data between the halves of a vector, or between a vector and a general register.
  VectorCrossing,
  VectorMultiply,
  FloatAdd,
  FloatMultiply,
  FloatFused,
  FloatDivide32,
  FloatDivide64,
  SquareRoot32,
  SquareRoot64,
  Atomic,
  Fence,
  /// A long sequence of ops, such as the start of a string instruction.
  Microcode,
  /// Nothing younger starts until it is over.
  Serialising,
};

constexpr size_t kOpClasses = static_cast<size_t>(OpClass::Serialising) + 1;

/// In the order of the bits of Intel's FP_ARITH_INST_RETIRED.
enum class FloatShape : uint8_t { Double, Single, Double128, Single128, Double256, Single256 };
/// In the order of the bits of AMD's retired FLOPs.
enum class FloatKind : uint8_t { Add, Multiply, Divide, Fused, None };

/// Floating-point arithmetic, as counters see it.
struct FloatOp {
  FloatKind kind = FloatKind::None;
  FloatShape shape = FloatShape::Double;

  [[nodiscard]] constexpr unsigned per_element() const { return kind == FloatKind::Fused ? 2 : 1; }
  [[nodiscard]] constexpr unsigned elements() const {
    return std::to_array({1U, 1U, 2U, 4U, 4U, 8U})[static_cast<size_t>(shape)];
  }
};

/// A few registers, and then Register::None.
template <size_t kSize>
struct Registers : std::array<Register, kSize> {
  /// Those beyond the size are lost, so add the most important first.
  constexpr void add(Register reg) {
    const auto place = std::ranges::find_if(
        *this, [reg](Register each) { return each == reg || each == Register::None; });
    if (place != this->end()) {
      *place = reg;
    }
  }
};

struct Work {
  OpClass op = OpClass::Simple;
  Registers<3> sources{};
  Registers<3> results{};
  FloatOp arithmetic{};
  /// It can share a slot with a conditional branch that follows.
  bool fuses = false;

  bool loads = false;
  bool stores = false;
  bool prefetches = false;
  /// Its operand in memory is at base + (index << shift) + displacement.
  Register base = Register::None;
  Register index = Register::None;
  uint8_t shift = 0;
  uint8_t bytes = 0;
  /// The address is written back to the base.
  bool updates_base = false;
  /// It moves a vector register's data to or from memory.
  bool is_vector = false;
  int32_t displacement = 0;
};

}  // namespace softpmu
