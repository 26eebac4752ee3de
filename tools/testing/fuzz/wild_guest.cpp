// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz/wild_guest.h"

#include <map>
#include <utility>

#include "model/isa/arm_decode.h"
#include "model/isa/x86_decode.h"

namespace softpmu::testing {
namespace {

struct Write {
  uint32_t reg;
  uint64_t value;
};

// What a driver would write to start sampling. Random writes alone hardly ever take a sample.
constexpr uint64_t kNearOverflow = 0xffff'ffff'fff0;
constexpr auto kX86Start = std::to_array<Write>({
    {0xc0011030, 0x1'0000'0000'0001},  // IBS fetch
    {0xc0011033, 0xa0009},             // IBS op
    {0xc0010200, 0x530076},            // an AMD counter
    {0xc0010201, kNearOverflow},
    {0x186, 0x4301cd},  // two PEBS counters, and a plain one
    {0x187, 0x4300c0},
    {0x188, 0x53003c},
    {0x4c1, kNearOverflow},
    {0x4c2, kNearOverflow},
    {0x4c3, kNearOverflow},
    {0x3f1, 0x1'0000'0003},
    {0x38f, 7},
    {0x1d9, 0x801},  // any kind of LBR
    {0x14ce, 0x7f0007},
    {0xc000010f, 0x40},
});
constexpr uint32_t kRecordGroups = 0x3f2;
constexpr auto kAdaptiveStart = std::to_array<Write>({
    {kRecordGroups, 0x0300'000f},  // every group, with four branches
    {0x186, 0x4'0043'01cd},
    {0x189, 0x4'0043'02cd},
    {0x4c4, kNearOverflow},
    {0x309, kNearOverflow},  // PEBS on a fixed counter, and slots with their metrics
    {0x30c, kNearOverflow},
    {0x329, 0x1020'3040'4040'403f},
    {0x38d, 0x1'0000'b003},
    {0x3f1, 0x1'0000'000b},
    {0x38f, 0x1'0009'0000'000f},
});
constexpr auto kArmStart = std::to_array<Write>({
    {sysreg(3, 3, 14, 12, 0), 8},  // a counter
    {sysreg(3, 3, 14, 8, 0), kNearOverflow},
    {sysreg(3, 3, 9, 12, 1), 1},
    {sysreg(3, 0, 9, 14, 1), 1},
    {sysreg(3, 3, 9, 12, 0), 1},
    {sysreg(2, 1, 9, 0, 0), 0xc0013b},  // BRBE
    {sysreg(2, 1, 9, 0, 1), 0x7e0000},
    {sysreg(3, 0, 9, 10, 1), 0x400},  // SPE, whose buffer runs off the end of the memory
    {sysreg(3, 0, 9, 10, 0), 0x1001},
    {sysreg(3, 0, 9, 10, 3), 0},
    {sysreg(3, 0, 9, 9, 2), 3},
    {sysreg(3, 0, 9, 9, 0), 0x3b},
});

/// Often small, or a counter that is about to overflow.
uint64_t some_value(Choices& choices) {
  const uint64_t value = choices.number(size_t{1} << choices.below(4));
  return choices.flag() ? ~value : value;
}

/// Each 4G has pages of one kind.
constexpr auto kWalk = [](uint64_t addr) -> std::optional<Page> {
  constexpr std::array kSizes{PageSize::k4K, PageSize::k2M, PageSize::k1G};
  const uint64_t kind = addr >> 32 & 7;
  if (kind == 6) {
    return std::nullopt;
  }
  return Page{.size = kSizes[kind % 3], .is_io = kind == 5};
};

}  // namespace

uint64_t Choices::number(size_t size) {
  uint64_t value = 0;
  for (; size > 0 && !spent(); --size, bytes_ = bytes_.subspan(1)) {
    value = value << 8 | bytes_.front();
  }
  return value;
}

Preset shrunk(const Preset& preset) {
  Preset small = preset;
  MemoryShape& memory = small.memory;
  for (CacheShape* cache : {&memory.l1i, &memory.l1d, &memory.l2, &memory.l3}) {
    cache->kib = cache->ways;
  }
  return small;
}

const std::vector<uint32_t>& WildGuest::registers_of(const Preset& preset) {
  static std::map<std::string, std::vector<uint32_t>> by_preset;
  std::vector<uint32_t>& claimed = by_preset[preset.name];
  if (claimed.empty()) {
    // A read can have effects, so this processor is thrown away.
    const ModelOptions options;
    Fabric fabric(preset.memory);
    const WildGuest probe(preset, options, 0, fabric, {});
    for (const uint32_t base : {0U, 0xc0000000U, 0xc0010000U}) {
      for (uint32_t reg = base; reg <= base + UINT16_MAX; ++reg) {
        uint64_t value = 0;
        if (probe.x86_ != nullptr ? probe.x86_->read_msr(reg, value) != RegisterAccess::Unclaimed
                                  : base == 0 && ArmCpu::owns(reg)) {
          claimed.push_back(reg);
        }
      }
    }
  }
  return claimed;
}

WildGuest::WildGuest(const Preset& preset, const ModelOptions& options, unsigned index,
                     Fabric& fabric, std::span<const uint32_t> registers)
    : summariser_(preset.summariser()),
      registers_(registers),
      top_level_(options.has_el2 ? 2 : 1),
      level_(top_level_) {
  IntelMachine& x86 = *this;
  ArmMachine& arm = *this;
  Emulator& emulator = *this;
  if (preset.arm() != nullptr) {
    arm_ = std::make_unique<ArmCpu>(preset, options, index, fabric, arm, emulator);
  } else if (preset.amd() != nullptr) {
    x86_ = std::make_unique<AmdCpu>(preset, options, index, fabric, x86, emulator);
  } else {
    x86_ = std::make_unique<IntelCpu>(preset, options, index, fabric, x86, emulator);
  }
}

void WildGuest::start_sampling() {
  if (arm_ != nullptr) {
    for (const Write& write : kArmStart) {
      write_arm_register(write.reg, write.value);
    }
    return;
  }
  // The PEBS buffer's base, index, end and threshold, and two reset values.
  std::ranges::copy(
      std::array<uint64_t, 6>{0x100, 0x100, 0x800, 0x400, kNearOverflow, kNearOverflow},
      &memory_[4]);
  lvt_ = 0x400;
  x86_->write_apic(0x500, lvt_);
  for (const Write& write : kX86Start) {
    x86_->write_msr(write.reg, write.value);
  }
  if (uint64_t groups = 0; x86_->read_msr(kRecordGroups, groups) == RegisterAccess::Done) {
    for (const Write& write : kAdaptiveStart) {
      x86_->write_msr(write.reg, write.value);
    }
  }
}

Statistics WildGuest::statistics() const {
  return x86_ != nullptr ? x86_->statistics() : arm_->statistics();
}

bool WildGuest::read_memory(uint64_t addr, std::span<uint64_t> words) {
  const bool mapped = addr / 8 <= memory_.size() - words.size();
  if (mapped) {
    std::copy_n(&memory_[addr / 8], words.size(), words.begin());
  }
  return mapped;
}

bool WildGuest::write_memory(uint64_t addr, std::span<const uint64_t> words) {
  const bool mapped = addr / 8 <= memory_.size() - words.size();
  if (mapped) {
    std::ranges::copy(words, &memory_[addr / 8]);
  }
  return mapped;
}

std::optional<ArmWriteFault> WildGuest::write_memory(unsigned level, uint64_t addr,
                                                     std::span<const uint8_t> bytes) {
  const std::span mapped = std::as_writable_bytes(std::span(memory_));
  const std::span rest = mapped.subspan(std::min<uint64_t>(addr, mapped.size()));
  const size_t written = std::min(rest.size(), bytes.size());
  std::ranges::copy(std::as_bytes(bytes.first(written)), rest.begin());
  if (written == bytes.size()) {
    return std::nullopt;
  }
  return ArmWriteFault{.bytes_written = written, .status_code = 7, .in_stage_2 = level == 1};
}

void WildGuest::read_counters(uint32_t wild_index) {
  uint64_t value = 0;
  x86_->read_pmc(wild_index, value);
  // A random index is hardly ever the one just past the last general or fixed counter.
  for (uint32_t index = 0; index < 16; ++index) {
    x86_->read_pmc(index, value);
    x86_->read_pmc(index | 1U << 29, value);
    x86_->read_pmc(index | 1U << 30, value);
  }
}

void WildGuest::use_x86_registers(Choices& choices) {
  const uint32_t msr = some_register(choices);
  uint64_t value = some_value(choices);
  const auto apic_offset = static_cast<uint32_t>(choices.number(1) << 4);
  switch (choices.below(8)) {
    case 0:
      x86_->read_msr(msr, value);
      read_counters(static_cast<uint32_t>(some_value(choices)));
      break;
    case 1:
      lvt_ = static_cast<uint32_t>(value);
      x86_->write_apic(apic_offset, value);
      x86_->read_apic(apic_offset, value);
      break;
    case 2:
      memory_[choices.below(16)] = value;
      break;
    default:
      x86_->write_msr(msr, value);
  }
}

void WildGuest::write_arm_register(uint32_t reg, uint64_t value) {
  if (!ArmCpu::needs_check(reg) || arm_->check(reg, false) == RegisterAccess::Done) {
    arm_->write(reg, value);
  }
}

void WildGuest::use_arm_registers(Choices& choices) {
  const uint32_t reg = some_register(choices);
  uint64_t value = some_value(choices);
  const unsigned action = choices.below(8);
  if (action == 0) {
    other_registers_[choices.below(other_registers_.size())] = value;
  } else if (action > 2) {
    write_arm_register(reg, value);
  } else if (!ArmCpu::needs_check(reg) || arm_->check(reg, true) == RegisterAccess::Done) {
    arm_->read(reg, value);
  }
}

void WildGuest::run_block(Choices& choices) {
  Block& block = blocks_.emplace_back(level_ == 0);
  do {
    std::vector<uint8_t> bytes(arm_ != nullptr ? 4 : 1 + choices.below(6));
    std::ranges::generate(bytes, [&choices] { return choices.number(1); });
    block.append(arm_ != nullptr ? decode_a64(bytes) : decode_x86(bytes));
  } while (block.count < 8 && block.last.branch == BranchKind::None && !block.last.repeats &&
           !block.last.halts && choices.flag());
  summariser_.summarise(block);

  const uint64_t accesses = choices.number(2);
  const uint64_t stride = some_value(choices);
  uint64_t addr = some_value(choices);
  // No block runs off the end of the address space.
  pc_ = some_value(choices) & ~uint64_t{0x800};
  for (unsigned turns = 1 + choices.below(64); turns > 0; --turns) {
    core().begin_block(block, pc_, kWalk);
    for (size_t index = 0; index < block.count; ++index) {
      const Instruction& instruction = block.instructions[index];
      const Site site = site_at(index);
      const bool accessed = (accesses >> 2 * index & 1) != 0;
      const bool store = (accesses >> 2 * index & 2) != 0;
      if (instruction.work.prefetches) {
        core().software_prefetch(site, [addr](unsigned) { return addr; }, kWalk);
      } else if (accessed && is_made_by_helper(instruction.accesses)) {
        core().open_instruction(site, instruction.accesses);
        for (const int64_t size : {2, 8, 100}) {
          const bool downwards = instruction.accesses >= AccessRule::BulkStart && turns % 2 == 0;
          core().helper_access(addr += stride, downwards ? -size : size, store, kWalk);
        }
        core().close_instruction();
      } else if (accessed && instruction.repeats) {
        core().repeated_access(site, addr += stride, 8, store, kWalk);
      } else if (accessed && instruction.locked) {
        core().locked_access(site, addr += stride, 8, store, kWalk);
      } else if (accessed) {
        core().access(site, addr += stride, 8, store, kWalk);
      }
      if (index + 1 < block.count && steps_ >= (accessed ? Steps::Accesses : Steps::All)) {
        core().step();
      }
    }
  }
}

void WildGuest::take_exception(Choices& choices) {
  const uint64_t pc = pc_ + choices.below(32);
  const unsigned from_level = std::exchange(level_, choices.below(top_level_ + 1));
  if (choices.flag()) {
    core().unwind(pc);
  }
  if (x86_ != nullptr) {
    x86_->take_exception(choices.below(40), pc);
    return;
  }
  const bool is_return = level_ == 0 || level_ < from_level;
  arm_->transfer({.cause = is_return ? ArmTransfer::Cause::Return
                                     : static_cast<ArmTransfer::Cause>(choices.below(4)),
                  .from_level = from_level,
                  .to_level = level_,
                  .source = pc,
                  .target = some_value(choices),
                  .syndrome = choices.number(4)});
  arm_->interrupt_active(22 + choices.below(2), choices.flag());
}

void WildGuest::run(Choices& choices) {
  while (!choices.spent()) {
    const unsigned action = choices.below(16);
    if (action == 0) {
      core().keep_block();
      blocks_.clear();
      core().release_block();
    } else if (action == 1) {
      const uint64_t first = some_value(choices);
      core().flush_tlbs(first, first | some_value(choices));
    } else if (action == 2) {
      start_sampling();
    } else if (action < 5) {
      take_exception(choices);
    } else if (action < 9) {
      run_block(choices);
    } else if (x86_ != nullptr) {
      use_x86_registers(choices);
    } else {
      use_arm_registers(choices);
    }
  }
}

}  // namespace softpmu::testing
