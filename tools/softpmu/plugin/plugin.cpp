// SPDX-License-Identifier: GPL-2.0-only
// Connects the model to QEMU. Everything about PMUs is on the other side, in model/.
#include <fmt/core.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "model/amd_cpu.h"
#include "model/x86_decode.h"
#include "plugin/arguments.h"
#include "plugin/qemu.h"

namespace softpmu {
namespace {

class Machine final : public X86Machine {
 public:
  Machine(const PluginArguments& arguments, unsigned cpu_count)
      : arguments_(arguments), l3_(arguments.preset->l3) {
    for (unsigned index = 0; index < cpu_count; ++index) {
      cpus_.push_back(
          std::make_unique<AmdCpu>(*arguments.preset, arguments.model, index, l3_, *this));
    }
  }

  AmdCpu& cpu(unsigned index) { return *cpus_[index]; }

  /// Until a unit first counts, blocks carry no callbacks, and the guest boots at QEMU's speed.
  [[nodiscard]] bool following_guest() const { return following_guest_.load(); }
  void follow_guest() override {
    if (!following_guest_.load() && !following_guest_.exchange(true)) {
      qemu_plugin_hw_retranslate();
    }
  }
  uint32_t counter_lvt() override { return qemu_plugin_hw_x86_perf_lvt(); }
  void interrupt(uint32_t lvt) override { qemu_plugin_hw_x86_interrupt(lvt); }

  Block& new_block(bool user) {
    const std::scoped_lock lock(blocks_mutex_);
    return blocks_.emplace_back(user);
  }

  /// Every vCPU is stopped.
  void free_blocks() {
    for (const auto& each : cpus_) {
      each->core().release_block();
    }
    blocks_.clear();
  }

  void write_statistics() const {
    if (arguments_.statistics_fd < 0) {
      return;
    }
    std::vector<Statistics> statistics;
    statistics.reserve(cpus_.size());
    for (const auto& each : cpus_) {
      statistics.push_back(each->statistics());
    }
    dprintf(arguments_.statistics_fd, "%s",
            statistics_json(*arguments_.preset, arguments_.model, statistics).c_str());
  }

 private:
  PluginArguments arguments_;
  Cache l3_;
  std::vector<std::unique_ptr<AmdCpu>> cpus_;
  std::atomic<bool> following_guest_ = false;
  std::mutex blocks_mutex_;
  std::deque<Block> blocks_;
};

/// QEMU's callbacks carry no context. Never freed: vCPU threads outlive static destructors.
Machine* machine;

Page page_from(uint64_t addr, const qemu_plugin_hw_page& page) {
  return {.displacement = page.phys_addr - addr,
          .size = page_size_within(page.size_shift),
          .is_io = page.is_io};
}

[[gnu::flatten]] void on_block(unsigned vcpu, void* block) {
  machine->cpu(vcpu).core().begin_block(
      *static_cast<const Block*>(block), qemu_plugin_hw_block_pc(),
      [](uint64_t addr) -> std::optional<Page> {
        qemu_plugin_hw_page page{};
        return qemu_plugin_hw_code_page(addr, &page) ? std::optional(page_from(addr, page))
                                                     : std::nullopt;
      });
}

template <bool kStore, bool kRepeated>
[[gnu::flatten]] void on_access(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr,
                                void* site_as_pointer) {
  const auto site = static_cast<Site>(reinterpret_cast<uintptr_t>(site_as_pointer));
  const unsigned size = 1U << qemu_plugin_mem_size_shift(info);
  const auto walk = [info](uint64_t byte) -> std::optional<Page> {
    qemu_plugin_hw_page page{};
    return qemu_plugin_hw_data_page(info, byte, &page) ? std::optional(page_from(byte, page))
                                                       : std::nullopt;
  };
  Core& core = machine->cpu(vcpu).core();
  if constexpr (kRepeated) {
    core.repeated_access(site, addr, size, kStore, walk);
  } else {
    core.access(site, addr, size, kStore, walk);
  }
}

void instrument_accesses(qemu_plugin_insn* insn, bool repeats) {
  const auto site = static_cast<uintptr_t>(site_at(qemu_plugin_insn_vaddr(insn)));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): QEMU passes it back, and never dereferences it
  void* site_as_pointer = reinterpret_cast<void*>(site);
  qemu_plugin_register_vcpu_mem_cb(insn, repeats ? on_access<false, true> : on_access<false, false>,
                                   QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_R, site_as_pointer);
  qemu_plugin_register_vcpu_mem_cb(insn, repeats ? on_access<true, true> : on_access<true, false>,
                                   QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_W, site_as_pointer);
}

void on_translation(qemu_plugin_id_t /*id*/, qemu_plugin_tb* tb) {
  if (!machine->following_guest()) {
    return;
  }
  Block& block = machine->new_block(qemu_plugin_hw_privilege() != 0);
  for (size_t index = 0; index < qemu_plugin_tb_n_insns(tb); ++index) {
    qemu_plugin_insn* insn = qemu_plugin_tb_get_insn(tb, index);
    std::array<uint8_t, 16> bytes{};
    const size_t length = qemu_plugin_insn_data(insn, bytes.data(), bytes.size());
    block.append(decode_x86(std::span(bytes).first(length)));
    instrument_accesses(insn, block.last.repeats);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, &block);
}

qemu_plugin_hw_result to_qemu(RegisterAccess access) {
  if (access == RegisterAccess::Unclaimed) {
    return QEMU_PLUGIN_HW_UNCLAIMED;
  }
  return access == RegisterAccess::Done ? QEMU_PLUGIN_HW_DONE : QEMU_PLUGIN_HW_FAULT;
}

template <auto kRead>
qemu_plugin_hw_result on_read(unsigned vcpu, uint32_t reg, uint64_t* value) {
  return to_qemu((machine->cpu(vcpu).*kRead)(reg, *value));
}

template <auto kWrite>
qemu_plugin_hw_result on_write(unsigned vcpu, uint32_t reg, uint64_t value) {
  return to_qemu((machine->cpu(vcpu).*kWrite)(reg, value));
}

void on_unwind(unsigned vcpu, uint64_t pc) { machine->cpu(vcpu).core().unwind(pc); }

void on_exception(unsigned vcpu, unsigned number, uint64_t pc) {
  machine->cpu(vcpu).take_exception(number, pc);
}

void on_tlb_flush(unsigned vcpu, uint64_t first, uint64_t last) {
  machine->cpu(vcpu).core().flush_tlbs(first, last);
}

void on_cpuid(unsigned vcpu, uint32_t leaf, uint32_t /*subleaf*/, uint32_t* answer) {
  machine->cpu(vcpu).cpuid(leaf, std::span<uint32_t, 4>(answer, 4));
}

void on_apic_reset(unsigned vcpu) { machine->cpu(vcpu).reset_apic(); }

void install(qemu_plugin_id_t id, const qemu_info_t& info, const PluginArguments& arguments) {
  static constexpr qemu_plugin_hw_ops kOps{
      .unwind = on_unwind,
      .exception = on_exception,
      .tlb_flush = on_tlb_flush,
      .x86_cpuid = on_cpuid,
      .x86_rdmsr = on_read<&AmdCpu::read_msr>,
      .x86_wrmsr = on_write<&AmdCpu::write_msr>,
      .x86_rdpmc = on_read<&AmdCpu::read_pmc>,
      .x86_apic_read = on_read<&AmdCpu::read_apic>,
      .x86_apic_write = on_write<&AmdCpu::write_apic>,
      .x86_apic_reset = on_apic_reset,
  };

  if (!info.system_emulation || std::string_view(info.target_name) != "x86_64") {
    throw std::runtime_error(fmt::format("{} needs qemu-system-x86_64", arguments.preset->name));
  }
  machine = new Machine(arguments, static_cast<unsigned>(info.system.max_vcpus));
  if (!qemu_plugin_hw_register(&kOps, sizeof kOps)) {
    throw std::runtime_error("this QEMU has another bridge or another model; run make again");
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_flush_cb(id, [](qemu_plugin_id_t) { machine->free_blocks(); });
  qemu_plugin_register_atexit_cb(
      id, [](qemu_plugin_id_t, void*) { machine->write_statistics(); }, nullptr);
}

}  // namespace
}  // namespace softpmu

extern "C" {

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t* info, int argc, char** argv) {
  try {
    softpmu::install(id, *info, softpmu::parse_plugin_arguments({argv, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "softpmu: {}\n", error.what());
    return 1;
  }
}
}
