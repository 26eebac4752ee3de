// SPDX-License-Identifier: GPL-2.0-only
#include "model/isa/arm_work.h"

#include <capstone/capstone.h>

#include <stdexcept>

#include "common/text.h"
#include "model/isa/mnemonic.h"

namespace softpmu {
namespace {

constexpr unsigned kStackPointer = 31;
constexpr unsigned kLinkRegister = 30;

/// Capstone's handles are not for sharing between threads.
class Decoder {
 public:
  Decoder() {
    if (cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle_) != CS_ERR_OK) {
      throw std::runtime_error("this Capstone has no arm64");
    }
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    instruction_ = cs_malloc(handle_);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  const cs_insn* decode(std::span<const uint8_t> bytes) {
    const uint8_t* next = bytes.data();
    size_t size = bytes.size();
    uint64_t address = 0;
    return cs_disasm_iter(handle_, &next, &size, &address, instruction_) ? instruction_ : nullptr;
  }

  /// Such as "x3" or "d0". Unlike Capstone's numbers, these are the same in all its versions.
  [[nodiscard]] std::string_view name_of(unsigned reg) const {
    const char* name = reg != ARM64_REG_INVALID ? cs_reg_name(handle_, reg) : nullptr;
    return name != nullptr ? name : "none";
  }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

Register register_named(std::string_view name) {
  if (name.ends_with("sp")) {
    return general_register(kStackPointer);
  }
  if (name == "fp" || name == "lr") {
    return general_register(name == "lr" ? kLinkRegister : kLinkRegister - 1);
  }
  const std::optional<unsigned> number = parse_number<unsigned>(name.substr(1));
  if (!number || *number > 31 || name[0] == 'p') {
    return Register::None;
  }
  return name[0] == 'x' || name[0] == 'w' ? general_register(*number) : vector_register(*number);
}

uint8_t bytes_moved(const Mnemonic& name, char register_letter) {
  if (name.ends({"b", "h", "sw"})) {
    return name.ends({"sw"}) ? 4 : (name.ends({"h"}) ? 2 : 1);
  }
  // Each letter's place gives the power of two.
  const size_t place = std::string_view("bhsdq").find(register_letter);
  if (place != std::string_view::npos) {
    return 1U << place;
  }
  return register_letter == 'w' ? 4 : (register_letter == 'x' ? 8 : 16);
}

OpClass vector_class(const Mnemonic& name, bool single, bool crosses) {
  using enum OpClass;
  if (name.starts({"fdiv"})) {
    return single ? FloatDivide32 : FloatDivide64;
  }
  if (name.starts({"fsqrt"})) {
    return single ? SquareRoot32 : SquareRoot64;
  }
  if (name.starts({"fmla", "fmls", "fmadd", "fmsub", "fnmadd", "fnmsub"})) {
    return FloatFused;
  }
  if (name.starts({"fmul", "fnmul", "frecp", "frsqrt"})) {
    return FloatMultiply;
  }
  if (crosses || name.ends({"addv", "maxv", "minv", "addlv"})) {
    return VectorCrossing;
  }
  if (name.starts({"mul", "ml", "smul", "umul", "sml", "uml", "sqd", "sqrd", "sha"})) {
    return VectorMultiply;
  }
  return name.starts({"f"}) || name.ends({"cvtf"}) ? FloatAdd : VectorSimple;
}

OpClass integer_class(const Mnemonic& name, bool narrow) {
  using enum OpClass;
  if (name.is({"b", "bl", "br", "blr", "ret"}) || name.starts({"b.", "cb", "tbz", "tbnz"})) {
    return Branch;
  }
  if (name.is({"udiv", "sdiv"})) {
    return narrow ? Divide32 : Divide64;
  }
  if (name.starts(
          {"mul", "madd", "msub", "mneg", "smu", "umu", "smad", "umad", "smsu", "umsu", "crc"})) {
    return Multiply;
  }
  if (name.is({"dmb", "dsb"})) {
    return Fence;
  }
  if (name.is({"isb", "tlbi"})) {
    return Serialising;
  }
  return name.is({"mov", "nop", "hint"}) ? Move : Simple;
}

/// How many of the first register operands it writes.
size_t results_of(const Mnemonic& name) {
  if (name.starts({"stx", "stlx"})) {
    return 1;
  }
  if (name.starts(
          {"st", "cmp", "cmn", "tst", "ccm", "fcmp", "fccmp", "cb", "tbz", "tbnz", "msr"}) ||
      name.is({"br", "blr", "ret", "dc", "ic", "tlbi", "prfm", "prfum"})) {
    return 0;
  }
  return name.starts({"ld"}) ? SIZE_MAX : 1;
}

bool reads_its_result(const Mnemonic& name) {
  return name.starts({"movk", "bf", "bsl", "bit", "bif", "ml", "fml", "sml", "uml", "ins", "aese",
                      "aesd", "sha", "sdot", "udot", "uada", "sada", "usra", "ssra"});
}

void add_flags(Work& work, const Mnemonic& name, const cs_arm64& detail) {
  if (detail.cc != ARM64_CC_INVALID || name.starts({"adc", "sbc", "ngc"})) {
    work.sources.add(Register::Flags);
  }
  if (name.starts({"cmp", "cmn", "tst", "ccm", "fcmp", "fccmp"}) ||
      name.is({"adds", "subs", "ands", "bics", "adcs", "sbcs", "negs"})) {
    work.results.add(Register::Flags);
  }
}

}  // namespace

Work a64_work(std::span<const uint8_t> bytes) {
  thread_local Decoder decoder;
  const cs_insn* instruction = decoder.decode(bytes);
  if (instruction == nullptr) {
    return {};
  }
  const Mnemonic name(instruction->mnemonic);
  const cs_arm64& detail = instruction->detail->arm64;
  const auto operands = std::span(detail.operands).first(detail.op_count);

  Work work{.loads = name.starts({"ld"}), .stores = name.starts({"st"})};
  size_t results = results_of(name);
  char letter = 'x';
  bool has_general = false;
  for (const cs_arm64_op& operand : operands) {
    if (operand.type == ARM64_OP_MEM) {
      work.base = register_named(decoder.name_of(operand.mem.base));
      work.index = register_named(decoder.name_of(operand.mem.index));
      work.shift = operand.shift.value % 8;
      work.displacement = operand.mem.disp;
      break;  // what follows is only added to the base
    }
    if (operand.type != ARM64_OP_REG) {
      continue;
    }
    const Register reg = register_named(decoder.name_of(operand.reg));
    letter = decoder.name_of(operand.reg).front();
    (is_vector(reg) ? work.is_vector : has_general) = true;
    if (results == 0 || reads_its_result(name) || operand.vector_index >= 0) {
      work.sources.add(reg);
    }
    if (results > 0) {
      work.results.add(reg);
      --results;
    }
  }
  add_flags(work, name, detail);
  if (name.is({"bl", "blr"})) {
    work.results.add(general_register(kLinkRegister));
  } else if (name.is({"ret"})) {
    work.sources.add(general_register(kLinkRegister));
  }

  work.prefetches = name.starts({"prf"}) && work.base != Register::None;
  work.fuses = name.is({"cmp", "cmn", "tst"});
  if (work.loads || work.stores || work.prefetches) {
    work.op = OpClass::Move;
    work.updates_base = detail.writeback;
    work.bytes = bytes_moved(name, letter) * (name.ends({"p", "psw"}) ? 2 : 1);
  } else if (work.is_vector) {
    const bool single = letter == 's' || operands[0].vas == ARM64_VAS_4S;
    work.op = vector_class(name, single, has_general);
  } else {
    work.op = integer_class(name, letter == 'w');
  }
  return work;
}

}  // namespace softpmu
