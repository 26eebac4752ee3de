// SPDX-License-Identifier: GPL-2.0-only
#include "model/arm_decode.h"

#include <array>
#include <cstring>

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
  instruction.halts = word == kWfi;
  return instruction;
}

}  // namespace softpmu
