// SPDX-License-Identifier: GPL-2.0-only
#include "model/isa/x86_work.h"

#include <Zydis/Zydis.h>

#include <bit>

#include "model/isa/mnemonic.h"

namespace softpmu {
namespace {

constexpr Register kStackPointer = general_register(4);

struct Decoded {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;

  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span(storage).first(instruction.operand_count);
  }
  [[nodiscard]] std::span<const ZydisDecodedOperand> visible() const {
    return std::span(storage).first(instruction.operand_count_visible);
  }
  /// Without the "v" of an AVX form.
  [[nodiscard]] Mnemonic name() const {
    const std::string_view text = ZydisMnemonicGetString(instruction.mnemonic);
    return Mnemonic(text.substr(text.starts_with('v') ? 1 : 0));
  }
};

/// 32-bit code that reads as 64-bit code of the same length has the same operands, but narrower.
bool decode(std::span<const uint8_t> bytes, Decoded& decoded) {
  for (const auto& [mode, stack] : {std::pair{ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64},
                                    {ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32}}) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, mode, stack);
    if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(),
                                            &decoded.instruction, decoded.storage.data())) &&
        decoded.instruction.length == bytes.size()) {
      return true;
    }
  }
  return false;
}

Register register_of(ZydisRegister part) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(part);
  if (kind == ZYDIS_REGCLASS_X87 || kind == ZYDIS_REGCLASS_MMX) {
    return Register::X87;
  }
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  switch (ZydisRegisterGetClass(whole)) {
    case ZYDIS_REGCLASS_GPR64:
      return general_register(ZydisRegisterGetId(whole));
    case ZYDIS_REGCLASS_ZMM:
      return vector_register(ZydisRegisterGetId(whole));
    default:
      return Register::None;
  }
}

void add_register(Work& work, const ZydisDecodedOperand& operand) {
  const Register reg = register_of(operand.reg.value);
  // The front end follows pushes and pops by itself.
  if (reg == Register::None ||
      (reg == kStackPointer && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)) {
    return;
  }
  work.is_vector |= is_vector(reg);
  const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  const bool keeps_the_rest = !is_vector(reg) && operand.size < 32;
  if (operand.actions != ZYDIS_OPERAND_ACTION_WRITE || keeps_the_rest) {
    work.sources.add(reg);
  }
  if (writes) {
    work.results.add(reg);
  }
}

void add_memory(Work& work, const ZydisDecodedOperand& operand) {
  const Register base = register_of(operand.mem.base);
  const Register index = register_of(operand.mem.index);
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
    work.sources.add(base);
    work.sources.add(index);
    return;
  }
  if (!work.loads && !work.stores) {
    work.base = base;
    work.index = index;
    work.shift = operand.mem.scale > 1 ? std::countr_zero(operand.mem.scale) : 0;
    work.displacement = static_cast<int32_t>(operand.mem.disp.value);
    work.bytes = std::min(operand.size / 8, 64);
  }
  work.loads |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  work.stores |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

void add_flags(Work& work, const ZydisAccessedFlags& flags) {
  constexpr ZydisAccessedFlagsMask kOthers =
      ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
  const ZydisAccessedFlagsMask written =
      flags.modified | flags.set_0 | flags.set_1 | flags.undefined;
  for (const auto& [mask, reg] :
       {std::pair{kOthers, Register::Flags}, {ZYDIS_CPUFLAG_CF, Register::Carry}}) {
    if ((flags.tested & mask) != 0) {
      work.sources.add(reg);
    }
    if ((written & mask) != 0) {
      work.results.add(reg);
    }
  }
}

FloatOp arithmetic_of(const Decoded& decoded) {
  const Mnemonic name = decoded.name();
  if (!name.ends({"sd", "ss", "pd", "ps"})) {
    return {};
  }
  unsigned shape = name.ends({"s"}) ? 1 : 0;
  if (name.ends({"pd", "ps"})) {
    shape += decoded.storage[0].size == 256 ? 4 : 2;
  }
  FloatKind kind = FloatKind::None;
  if (name.starts({"add", "sub", "hadd", "hsub", "min", "max"})) {
    kind = FloatKind::Add;
  } else if (name.starts({"mul", "rcp", "rsqrt"})) {
    kind = FloatKind::Multiply;
  } else if (name.starts({"div", "sqrt"})) {
    kind = FloatKind::Divide;
  } else if (name.starts({"fm", "fnm", "dpp"})) {
    kind = FloatKind::Fused;
  }
  return {kind, static_cast<FloatShape>(shape)};
}

OpClass float_class(const Mnemonic& name, FloatKind kind) {
  using enum OpClass;
  const bool single = name.ends({"s"});
  if (name.starts({"sqrt"})) {
    return single ? SquareRoot32 : SquareRoot64;
  }
  const std::array by_kind{FloatAdd, FloatMultiply, single ? FloatDivide32 : FloatDivide64,
                           FloatFused};
  return by_kind[static_cast<size_t>(kind)];
}

OpClass vector_class(const Mnemonic& name, const Work& work) {
  using enum OpClass;
  const auto is_general = [](Register reg) { return reg != Register::None && !is_vector(reg); };
  if (work.arithmetic.kind != FloatKind::None) {
    return float_class(name, work.arithmetic.kind);
  }
  if (name.starts({"pcmpestr", "pcmpistr", "gather", "pgather"})) {
    return Microcode;
  }
  if (std::ranges::any_of(work.sources, is_general) ||
      std::ranges::any_of(work.results, is_general)) {
    return VectorCrossing;
  }
  if (name.starts({"mov", "lddqu"}) &&
      (work.loads || work.stores || name.starts({"mova", "movu", "movdq"}))) {
    return Move;
  }
  if (name.starts({"broadcast", "pbroadcast", "pmovzx", "pmovsx"})) {
    return work.loads ? VectorSimple : VectorCrossing;
  }
  if (name.starts({"perm", "insert", "extract"}) && !name.starts({"permil"})) {
    return VectorCrossing;
  }
  if (name.starts({"cvt", "round", "cmp"})) {
    return FloatAdd;
  }
  return name.starts({"pmul", "pmadd", "psad", "pclmul", "aes", "sha"}) ? VectorMultiply
                                                                        : VectorSimple;
}

OpClass x87_class(const Mnemonic& name) {
  using enum OpClass;
  if (name.starts({"fld", "fst", "fxch", "fnst"})) {
    return Move;
  }
  if (name.starts({"fsin", "fcos", "fp", "fyl", "f2", "fscale"})) {
    return Microcode;
  }
  return name.starts({"fdiv", "fidiv", "fsqrt"}) ? FloatDivide64 : FloatMultiply;
}

OpClass integer_class(const Decoded& decoded, const Work& work) {
  using enum OpClass;
  const Mnemonic name = decoded.name();
  if (name.is({"div", "idiv"})) {
    return decoded.instruction.operand_width == 64 ? Divide64 : Divide32;
  }
  if (name.is({"mul", "imul", "mulx", "crc32", "pdep", "pext", "shld", "shrd", "bsf", "bsr"})) {
    return Multiply;
  }
  if (name.is({"popcnt", "lzcnt", "tzcnt"})) {
    return BitCount;
  }
  if (name.starts({"sh", "sa", "ro", "rc", "cmov", "set", "bt", "adc", "sbb"})) {
    return Shift;
  }
  const bool copies = name.is({"mov"}) && work.sources[0] != Register::None &&
                      decoded.instruction.operand_width >= 32;
  const bool only_accesses = (work.loads || work.stores) && name.starts({"mov", "push", "pop"});
  return copies || only_accesses ? Move : Simple;
}

OpClass class_of(const Decoded& decoded, const Work& work) {
  using enum OpClass;
  const Mnemonic name = decoded.name();
  if ((decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
      (name.is({"xchg"}) && work.stores)) {
    return Atomic;
  }
  if (name.is({"mfence", "lfence"})) {
    return Fence;
  }
  if (name.is({"cpuid", "wrmsr", "rdmsr", "serialize", "invlpg", "invpcid", "pause"})) {
    return Serialising;
  }
  switch (decoded.instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
      return Branch;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
      return Microcode;
    case ZYDIS_CATEGORY_X87_ALU:
      return x87_class(name);
    default:
      return work.is_vector ? vector_class(name, work) : integer_class(decoded, work);
  }
}

/// Such as XOR of a register with itself, whose result the renamer knows.
bool is_zeroing(const Decoded& decoded) {
  const auto operands = decoded.visible();
  if (operands.size() < 2 || !decoded.name().starts({"xor", "pxor", "psub", "pcmpgt", "sub"}) ||
      decoded.name().starts({"subs", "subp"})) {
    return false;
  }
  const auto last = operands.last(2);
  return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         last[1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[1].reg.value;
}

/// These SSE instructions keep a part of their result's register, which Zydis does not say.
bool merges(const Decoded& decoded, const Work& work) {
  const Mnemonic name = decoded.name();
  return decoded.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
         (name.starts({"movh", "movl", "sqrts", "rsqrts", "rcps", "rounds", "cvtsi2", "cvtss2sd",
                       "cvtsd2ss"}) ||
          (name.is({"movss", "movsd"}) && !work.loads));
}

}  // namespace

Work x86_work(std::span<const uint8_t> bytes) {
  Decoded decoded;
  if (!decode(bytes, decoded)) {
    return {};
  }
  const Mnemonic name = decoded.name();
  if (name.starts({"nop", "endbr", "zeroupper"})) {
    return {.op = OpClass::Move};
  }
  Work work;
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      add_register(work, operand);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      add_memory(work, operand);
    }
  }
  if (name.starts({"prefetch"})) {
    work.op = OpClass::Move;
    work.loads = false;
    // The model cannot work out an address from RIP or a segment's base.
    const ZydisRegister segment = decoded.storage[0].mem.segment;
    work.prefetches =
        work.base != Register::None && segment != ZYDIS_REGISTER_FS && segment != ZYDIS_REGISTER_GS;
    return work;
  }
  if (decoded.instruction.cpu_flags != nullptr) {
    add_flags(work, *decoded.instruction.cpu_flags);
  }
  if (work.is_vector) {
    work.arithmetic = arithmetic_of(decoded);
    work.sources.add(merges(decoded, work) ? work.results[0] : Register::None);
  }
  work.op = class_of(decoded, work);
  if (is_zeroing(decoded)) {
    work.op = OpClass::Move;
    work.sources = {};
  }
  work.fuses = !work.stores && name.is({"cmp", "test", "add", "sub", "and", "inc", "dec"});
  return work;
}

}  // namespace softpmu
