// SPDX-License-Identifier: GPL-2.0-only
#include "plugin/feed.h"

#include <malloc.h>

#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <mutex>
#include <vector>

#include "model/timing/summariser.h"
#include "plugin/accesses.h"
#include "plugin/twin.h"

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
      steps_ = Steps::None;
      qemu_plugin_hw_retranslate();
    }
  }
  void hold_clocks() override { qemu_plugin_hw_hold_clocks(true); }
  void release_clocks() override { qemu_plugin_hw_hold_clocks(false); }
  [[nodiscard]] bool held() const { return holders_.load() != 0; }

  void add_steps(Steps wanted) {
    Steps before = steps_.load();
    while (before < wanted && !steps_.compare_exchange_weak(before, wanted)) {
    }
    // Even if another vCPU has asked already, this one must run no more of the old blocks.
    if (std::min(before, steps_in_every_block_.load()) < wanted) {
      qemu_plugin_hw_retranslate();
    }
  }
  [[nodiscard]] Steps steps() const { return steps_.load(); }

  Block& new_block(bool user) {
    const std::scoped_lock lock(blocks_mutex_);
    return blocks_.emplace_back(user);
  }
  void note_block_without_probes() { has_gap_ = true; }
  /// Whether every block since the last flush was reported, and the next will be.
  [[nodiscard]] bool is_unbroken() const { return held() && !has_gap_; }
  /// Every vCPU is stopped.
  void free_blocks() {
    has_gap_ = false;
    note_heap();
    blocks_.clear();
    steps_in_every_block_ = steps_.load();
  }

  /// Returns the most so far. Only the blocks grow, so the heap peaks just before they are freed.
  uint64_t note_heap() {
    const struct mallinfo2 heap = mallinfo2();
    peak_heap_ = std::max<uint64_t>(peak_heap_, heap.uordblks + heap.hblkhd);
    return peak_heap_;
  }

 private:
  std::atomic<unsigned> holders_ = 0;
  std::atomic<Steps> steps_ = Steps::None;
  std::atomic<Steps> steps_in_every_block_ = Steps::None;
  std::atomic<bool> has_gap_ = false;
  uint64_t peak_heap_ = 0;
  std::mutex blocks_mutex_;
  std::deque<Block> blocks_;
};

// QEMU's callbacks carry no context. Never freed: vCPU threads outlive static destructors.
Feed& feed = *new Feed;
std::array<Core*, kMaxCpus> cores;
decltype(Target::decode) decode;
const Summariser* summariser;
unsigned user_level;
qemu_plugin_hw_layout layout;

static_assert(Block::kMostInstructions == QEMU_PLUGIN_HW_MAX_INSNS);
static_assert(Shortcuts::kSlots == QEMU_PLUGIN_HW_LINES && kLineShift == QEMU_PLUGIN_HW_LINE_BITS);
static_assert(sizeof(Shortcuts) == Shortcuts::kSlots * sizeof(qemu_plugin_hw_line) &&
              offsetof(Shortcuts::Slot, stamp) == offsetof(qemu_plugin_hw_line, stamp));

qemu_plugin_hw_layout layout_of(const Core& core) {
  const auto offset = [&core](const void* part) {
    return static_cast<int32_t>(static_cast<const char*>(part) -
                                reinterpret_cast<const char*>(&core));
  };
  const CoreInterior parts = core.interior();
  return {.lines = offset(parts.shortcuts),
          .count = {offset(parts.counts[0]), offset(parts.counts[1])},
          .limit = {offset(parts.limits[0]), offset(parts.limits[1])},
          .addresses = offset(parts.addresses),
          .mode = offset(parts.mode),
          .stepping_mode = parts.stepping_mode};
}

Core& core_of(unsigned vcpu) { return *cores[vcpu]; }
using Callbacks = AccessCallbacks<core_of>;

void on_block(void* core, uint64_t pc, void* block, uint64_t /*outline*/) {
  static_cast<Core*>(core)->begin_block(*static_cast<const Block*>(block), pc, kCodeWalk);
}

template <unsigned kLines>
[[gnu::flatten]] void on_short_block(void* core, uint64_t pc, void* block, uint64_t outline) {
  static_cast<Core*>(core)->begin_short_block<kLines>(pc, *static_cast<const Block*>(block),
                                                      std::bit_cast<Outline>(outline), kCodeWalk);
}

/// A block keeps its offset in the page, and so its number of lines, wherever it runs.
auto block_callback(const Block& block, uint64_t pc) {
  constexpr std::array kShort{on_short_block<1>, on_short_block<2>, on_short_block<3>};
  const uint64_t lines = Core::lines_in(block, pc);
  return block.alerts_pmu || lines > kShort.size() ? on_block : kShort[lines - 1];
}

void on_instruction_end(void* core) {
  static_cast<Core*>(core)->close_instruction();
  if (twin() != nullptr) {
    twin()->close_instruction();
  }
}

void on_range(unsigned vcpu, uint32_t info, uint64_t addr, int64_t size, bool store) {
  Callbacks::on_range(vcpu, info, addr, size, store);
  if (twin() != nullptr) {
    report_range_to_twin(info, addr, size, store);
  }
}

qemu_plugin_hw_steps to_qemu(Steps steps) {
  constexpr std::array kSteps{QEMU_PLUGIN_HW_STEP_NONE, QEMU_PLUGIN_HW_STEP_ACCESSES,
                              QEMU_PLUGIN_HW_STEP_ALL};
  return kSteps[static_cast<size_t>(steps)];
}

void on_translation(qemu_plugin_id_t /*id*/, qemu_plugin_tb* tb) {
  if (!feed.held()) {
    feed.note_block_without_probes();
    qemu_plugin_hw_add_probes(nullptr);
    return;
  }
  Block& block = feed.new_block(qemu_plugin_hw_privilege() == user_level);
  // It outlives the call because QEMU leaves by longjmp() if the block proves too large.
  thread_local std::vector<qemu_plugin_hw_insn_probe> insns;
  insns.resize(qemu_plugin_tb_n_insns(tb));
  for (size_t index = 0; index < insns.size(); ++index) {
    qemu_plugin_insn* insn = qemu_plugin_tb_get_insn(tb, index);
    std::array<uint8_t, 16> bytes{};
    const size_t length = qemu_plugin_insn_data(insn, bytes.data(), bytes.size());
    block.append(decode(std::span(bytes).first(length)));
    Callbacks::instrument(insn, site_at(index), block.last);
    insns[index] = probe_for(block.last);
  }
  summariser->summarise(block);
  if (twin() != nullptr) {
    instrument_for_twin(tb, block);
  }
  const qemu_plugin_hw_probes probes{
      .layout = &layout,
      .on_block = block_callback(block, qemu_plugin_tb_vaddr(tb)),
      .block = &block,
      .word = std::bit_cast<uint64_t>(block.outline()),
      .filtered = {Callbacks::on_plain<false>, Callbacks::on_plain<true>},
      .insns = insns.data(),
      .on_end = on_instruction_end,
      .steps = to_qemu(feed.steps()),
      .on_step = [](void* core) { static_cast<Core*>(core)->step(); }};
  qemu_plugin_hw_add_probes(&probes);
}

void on_flush(qemu_plugin_id_t /*id*/) {
  // rr's replay fails if a count is short by even one branch.
  const auto let_go = feed.is_unbroken() ? &Core::keep_block : &Core::release_block;
  for (Core* core : cores) {
    if (core != nullptr) {
      (core->*let_go)();
    }
  }
  if (twin() != nullptr) {
    (twin()->*let_go)();
  }
  feed.free_blocks();
}

void on_start(qemu_plugin_id_t /*id*/, unsigned vcpu) { qemu_plugin_hw_set_state(cores[vcpu]); }

void on_unwind(unsigned vcpu, uint64_t pc) {
  cores[vcpu]->unwind(pc);
  if (twin() != nullptr) {
    twin()->unwind(pc);
  }
}

void on_tlb_flush(unsigned vcpu, uint64_t first, uint64_t last) {
  cores[vcpu]->flush_tlbs(first, last);
  if (twin() != nullptr) {
    twin()->flush_tlbs(first, last);
  }
}

}  // namespace

Emulator& emulator() { return feed; }

void attach_core(const PluginArguments& arguments, unsigned vcpu, Core& core) {
  cores.at(vcpu) = &core;
  layout = layout_of(core);
  if (!arguments.twin_report.empty()) {
    create_twin(arguments, core);
  }
}

uint64_t peak_heap_bytes() { return feed.note_heap(); }

void feed_steps(Steps steps) { feed.add_steps(steps); }

void start_feed(qemu_plugin_id_t id, const Preset& preset, Target& target) {
  summariser = new Summariser(preset.summariser());
  decode = target.decode;
  user_level = target.user_level;
  target.ops.is_following = [] { return feed.held(); };
  target.ops.unwind = on_unwind;
  target.ops.tlb_flush = on_tlb_flush;
  target.ops.arm_range = on_range;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_init_cb(id, on_start);
  qemu_plugin_register_flush_cb(id, on_flush);
}

}  // namespace softpmu
