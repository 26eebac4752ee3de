// SPDX-License-Identifier: GPL-2.0-only
// QEMU's callbacks for the guest's accesses, and which of them an instruction needs.
#pragma once

#include "model/core/core.h"
#include "plugin/qemu.h"

namespace softpmu {

inline Page page_from(uint64_t addr, const qemu_plugin_hw_page& page) {
  return {.displacement = page.phys_addr - addr,
          .size = page_size_within(page.size_shift),
          .is_io = page.is_io};
}

inline constexpr auto kCodeWalk = [](uint64_t addr) -> std::optional<Page> {
  qemu_plugin_hw_page page{};
  return qemu_plugin_hw_code_page(addr, &page) ? std::optional(page_from(addr, page))
                                               : std::nullopt;
};

inline auto data_walk(qemu_plugin_meminfo_t info) {
  return [info](uint64_t addr) -> std::optional<Page> {
    qemu_plugin_hw_page page{};
    return qemu_plugin_hw_data_page(info, addr, &page) ? std::optional(page_from(addr, page))
                                                       : std::nullopt;
  };
}

inline qemu_plugin_hw_insn_probe probe_for(const Instruction& instruction) {
  if (is_made_by_helper(instruction.accesses)) {
    return QEMU_PLUGIN_HW_INSN_END;
  }
  return instruction.accesses == AccessRule::Joined ? QEMU_PLUGIN_HW_INSN_JOIN
                                                    : QEMU_PLUGIN_HW_INSN_PLAIN;
}

/// Sends accesses to the core that `kCoreOf` gives for their vCPU.
template <Core& (*kCoreOf)(unsigned vcpu)>
class AccessCallbacks {
 public:
  static void instrument(qemu_plugin_insn* insn, Site site, const Instruction& instruction) {
    void* label = label_of(site, instruction.accesses);
    const auto call = [insn, label](qemu_plugin_mem_rw rw, qemu_plugin_vcpu_mem_cb_t callback) {
      qemu_plugin_register_vcpu_mem_cb(insn, callback, QEMU_PLUGIN_CB_NO_REGS, rw, label);
    };

    if (instruction.work.prefetches) {
      // To QEMU it is a no-op, so the model works out its address.
      qemu_plugin_register_vcpu_insn_exec_cb(insn, on_prefetch, QEMU_PLUGIN_CB_R_REGS, label);
    } else if (is_made_by_helper(instruction.accesses)) {
      qemu_plugin_register_vcpu_insn_exec_cb(insn, on_open, QEMU_PLUGIN_CB_NO_REGS, label);
      // Arm's helpers report ranges instead.
      if (instruction.accesses == AccessRule::Area || instruction.accesses == AccessRule::Gather) {
        call(QEMU_PLUGIN_MEM_R, on_piece<false>);
        call(QEMU_PLUGIN_MEM_W, on_piece<true>);
      }
    } else if (instruction.repeats) {
      call(QEMU_PLUGIN_MEM_R, on_repeated<false>);
      call(QEMU_PLUGIN_MEM_W, on_repeated<true>);
    } else if (instruction.locked) {
      call(QEMU_PLUGIN_MEM_W, on_locked);
    } else {
      if (instruction.accesses != AccessRule::StoreOnly) {
        call(QEMU_PLUGIN_MEM_R, on_plain<false>);
      }
      call(QEMU_PLUGIN_MEM_W, on_plain<true>);
    }
  }

  template <bool kStore>
  [[gnu::flatten]] static void on_plain(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr,
                                        void* label) {
    kCoreOf(vcpu).access(site_in(label), addr, QEMU_PLUGIN_HW_SIZE(info), kStore, data_walk(info));
  }

  static void on_range(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr, int64_t size,
                       bool store) {
    kCoreOf(vcpu).helper_access(addr, size, store, data_walk(info));
  }

 private:
  static constexpr unsigned kRuleShift = 16;

  static void* label_of(Site site, AccessRule rule) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): QEMU passes it back, and never dereferences it
    return reinterpret_cast<void*>(static_cast<uintptr_t>(rule) << kRuleShift |
                                   static_cast<uintptr_t>(site));
  }
  static Site site_in(void* label) {
    return static_cast<Site>(static_cast<uint16_t>(reinterpret_cast<uintptr_t>(label)));
  }

  static void on_prefetch(unsigned vcpu, void* label) {
    kCoreOf(vcpu).software_prefetch(site_in(label), qemu_plugin_hw_general_register,
                                    data_walk(qemu_plugin_hw_plain_meminfo()));
  }

  static void on_open(unsigned vcpu, void* label) {
    kCoreOf(vcpu).open_instruction(
        site_in(label), static_cast<AccessRule>(reinterpret_cast<uintptr_t>(label) >> kRuleShift));
  }

  template <bool kStore>
  static void on_piece(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr, void* /*label*/) {
    on_range(vcpu, info, addr, QEMU_PLUGIN_HW_SIZE(info), kStore);
  }

  template <bool kStore>
  [[gnu::flatten]] static void on_repeated(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr,
                                           void* label) {
    kCoreOf(vcpu).repeated_access(site_in(label), addr, QEMU_PLUGIN_HW_SIZE(info), kStore,
                                  data_walk(info));
  }

  /// A locked instruction loads once and stores once, but QEMU may load twice. So its store stands
  /// for both.
  [[gnu::flatten]] static void on_locked(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr,
                                         void* label) {
    for (const bool store : {false, true}) {
      kCoreOf(vcpu).locked_access(site_in(label), addr, QEMU_PLUGIN_HW_SIZE(info), store,
                                  data_walk(info));
    }
  }
};

}  // namespace softpmu
