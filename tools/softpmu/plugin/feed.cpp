// SPDX-License-Identifier: GPL-2.0-only
#include "plugin/feed.h"

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

namespace softpmu {
namespace {

/// While nobody holds the feed, blocks carry no callbacks and the guest runs at QEMU's speed.
class Feed final : public Emulator {
 public:
  void hold_feed() override {
    if (holders_++ == 0) {
      qemu_plugin_hw_retranslate();
    }
  }
  void release_feed() override {
    if (--holders_ == 0) {
      boundaries_ = false;
      qemu_plugin_hw_retranslate();
    }
  }
  void hold_clocks() override { qemu_plugin_hw_hold_clocks(true); }
  void release_clocks() override { qemu_plugin_hw_hold_clocks(false); }
  [[nodiscard]] bool held() const { return holders_.load() != 0; }

  void add_boundaries() {
    if (!boundaries_.load() && !boundaries_.exchange(true)) {
      qemu_plugin_hw_retranslate();
    }
  }
  [[nodiscard]] bool has_boundaries() const { return boundaries_.load(); }

  Block& new_block(bool user) {
    const std::scoped_lock lock(blocks_mutex_);
    return blocks_.emplace_back(user);
  }
  /// Every vCPU is stopped.
  void free_blocks() { blocks_.clear(); }

 private:
  std::atomic<unsigned> holders_ = 0;
  std::atomic<bool> boundaries_ = false;
  std::mutex blocks_mutex_;
  std::deque<Block> blocks_;
};

// QEMU's callbacks carry no context. Never freed: vCPU threads outlive static destructors.
Feed& feed = *new Feed;
std::array<Core*, kMaxCpus> cores;
std::array<const uint64_t*, kMaxCpus> block_pcs;
decltype(Target::decode) decode;
unsigned user_level;
/// For each vCPU, whether its core is stepping. Translated code tests it without a call.
qemu_plugin_u64 stepping;

Page page_from(uint64_t addr, const qemu_plugin_hw_page& page) {
  return {.displacement = page.phys_addr - addr,
          .size = page_size_within(page.size_shift),
          .is_io = page.is_io};
}

[[gnu::flatten]] void on_block(unsigned vcpu, void* block) {
  cores[vcpu]->begin_block(*static_cast<const Block*>(block), *block_pcs[vcpu],
                           [](uint64_t addr) -> std::optional<Page> {
                             qemu_plugin_hw_page page{};
                             return qemu_plugin_hw_code_page(addr, &page)
                                        ? std::optional(page_from(addr, page))
                                        : std::nullopt;
                           });
}

enum class AccessKind : uint8_t { Plain, Locked, Repeated };

template <bool kStore, AccessKind kKind>
[[gnu::flatten]] void on_access(unsigned vcpu, qemu_plugin_meminfo_t info, uint64_t addr,
                                void* site_as_pointer) {
  const auto site = static_cast<Site>(reinterpret_cast<uintptr_t>(site_as_pointer));
  const unsigned size = 1U << QEMU_PLUGIN_HW_SIZE_SHIFT(info);
  const auto walk = [info](uint64_t byte) -> std::optional<Page> {
    qemu_plugin_hw_page page{};
    return qemu_plugin_hw_data_page(info, byte, &page) ? std::optional(page_from(byte, page))
                                                       : std::nullopt;
  };
  Core& core = *cores[vcpu];
  if constexpr (kKind == AccessKind::Repeated) {
    core.repeated_access(site, addr, size, kStore, walk);
  } else if constexpr (kKind == AccessKind::Locked) {
    core.locked_access(site, addr, size, kStore, walk);
  } else {
    core.access(site, addr, size, kStore, walk);
  }
}

template <AccessKind kKind>
void instrument_accesses(qemu_plugin_insn* insn) {
  const auto site = static_cast<uintptr_t>(site_at(qemu_plugin_insn_vaddr(insn)));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): QEMU passes it back, and never dereferences it
  void* site_as_pointer = reinterpret_cast<void*>(site);
  qemu_plugin_register_vcpu_mem_cb(insn, on_access<false, kKind>, QEMU_PLUGIN_CB_NO_REGS,
                                   QEMU_PLUGIN_MEM_R, site_as_pointer);
  qemu_plugin_register_vcpu_mem_cb(insn, on_access<true, kKind>, QEMU_PLUGIN_CB_NO_REGS,
                                   QEMU_PLUGIN_MEM_W, site_as_pointer);
}

void on_boundary(unsigned vcpu, void* /*unused*/) { cores[vcpu]->step(); }

void on_translation(qemu_plugin_id_t /*id*/, qemu_plugin_tb* tb) {
  if (!feed.held()) {
    return;
  }
  const bool boundaries = feed.has_boundaries();
  Block& block = feed.new_block(qemu_plugin_hw_privilege() == user_level);
  for (size_t index = 0; index < qemu_plugin_tb_n_insns(tb); ++index) {
    qemu_plugin_insn* insn = qemu_plugin_tb_get_insn(tb, index);
    std::array<uint8_t, 16> bytes{};
    const size_t length = qemu_plugin_insn_data(insn, bytes.data(), bytes.size());
    block.append(decode(std::span(bytes).first(length)));
    if (block.last.repeats) {
      instrument_accesses<AccessKind::Repeated>(insn);
    } else if (block.last.locked) {
      instrument_accesses<AccessKind::Locked>(insn);
    } else {
      instrument_accesses<AccessKind::Plain>(insn);
    }
    if (boundaries && index > 0) {
      qemu_plugin_register_vcpu_insn_exec_cond_cb(insn, on_boundary, QEMU_PLUGIN_CB_R_REGS,
                                                  QEMU_PLUGIN_COND_NE, stepping, 0, nullptr);
    }
  }
  qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, &block);
}

void on_flush(qemu_plugin_id_t /*id*/) {
  for (Core* core : cores) {
    if (core != nullptr) {
      core->release_block();
    }
  }
  feed.free_blocks();
}

void on_start(qemu_plugin_id_t /*id*/, unsigned vcpu) {
  block_pcs[vcpu] = qemu_plugin_hw_block_pc();
}

void on_unwind(unsigned vcpu, uint64_t pc) { cores[vcpu]->unwind(pc); }

void on_tlb_flush(unsigned vcpu, uint64_t first, uint64_t last) {
  cores[vcpu]->flush_tlbs(first, last);
}

}  // namespace

Emulator& emulator() { return feed; }

void attach_core(unsigned vcpu, Core& core) { cores.at(vcpu) = &core; }

void feed_instruction_boundaries() { feed.add_boundaries(); }

void step_core(unsigned vcpu, bool step) { qemu_plugin_u64_set(stepping, vcpu, step ? 1 : 0); }

void start_feed(qemu_plugin_id_t id, Target& target) {
  // A line each, or vCPUs would slow one another down.
  stepping = {.score = qemu_plugin_scoreboard_new(kLineSize), .offset = 0};
  decode = target.decode;
  user_level = target.user_level;
  target.ops.unwind = on_unwind;
  target.ops.tlb_flush = on_tlb_flush;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_init_cb(id, on_start);
  qemu_plugin_register_flush_cb(id, on_flush);
}

}  // namespace softpmu
