// SPDX-License-Identifier: GPL-2.0-only
#include "plugin/feed.h"

#include <array>
#include <bit>
#include <vector>

#include "model/timing/summariser.h"
#include "plugin/accesses.h"
#include "plugin/feed_control.h"
#include "plugin/twin.h"

namespace softpmu {
namespace {

// QEMU's callbacks carry no context. Never freed: vCPU threads outlive static destructors.
FeedControl& feed = *new FeedControl;
std::array<Core*, kMaxCpus> cores;
decltype(Target::decode) decode;
const Summariser* summariser;
unsigned user_level;
qemu_plugin_hw_layout layout;

static_assert(Block::kMostInstructions == QEMU_PLUGIN_HW_MAX_INSNS);
static_assert(Shortcuts::kSlots == QEMU_PLUGIN_HW_LINES && kLineShift == QEMU_PLUGIN_HW_LINE_BITS);
static_assert(sizeof(Shortcuts) == Shortcuts::kSlots * sizeof(qemu_plugin_hw_line) &&
              offsetof(Shortcuts::Slot, stamp) == offsetof(qemu_plugin_hw_line, stamp));
static_assert(offsetof(BlockCounter::InPlace, block) == offsetof(qemu_plugin_hw_counted, block) &&
              offsetof(BlockCounter::InPlace, pc) == offsetof(qemu_plugin_hw_counted, pc));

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
          .stepping_mode = parts.stepping_mode,
          .counted = offset(parts.counted)};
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

Block& new_block(const qemu_plugin_tb* tb) {
  Block& block = feed.new_block(qemu_plugin_hw_privilege() == user_level);
  block.instructions.reserve(qemu_plugin_tb_n_insns(tb));
  return block;
}

Instruction decoded(const qemu_plugin_insn* insn) {
  std::array<uint8_t, 16> bytes{};
  return decode(std::span(bytes).first(qemu_plugin_insn_data(insn, bytes.data(), bytes.size())));
}

void on_counted_block(void* core, uint64_t pc, void* block) {
  static_cast<Core*>(core)->begin_counted_block(*static_cast<const Block*>(block), pc);
}

void add_counter(qemu_plugin_tb* tb) {
  Block& block = new_block(tb);
  const size_t last = qemu_plugin_tb_n_insns(tb) - 1;
  for (size_t index = 0; index < last; ++index) {
    const size_t length = qemu_plugin_insn_size(qemu_plugin_tb_get_insn(tb, index));
    block.append({.length = static_cast<uint8_t>(length)});
  }
  block.append(decoded(qemu_plugin_tb_get_insn(tb, last)));
  const size_t ending = offsetof(BlockCounter::InPlace, endings) +
                        static_cast<size_t>(block.last.branch) * sizeof(uint64_t);
  const qemu_plugin_hw_counter counter{.layout = &layout,
                                       .on_block = on_counted_block,
                                       .block = &block,
                                       .cost = BlockCounter::cost_of(block),
                                       .total = layout.counted + static_cast<int32_t>(ending)};
  qemu_plugin_hw_add_counter(&counter);
}

void add_probes(qemu_plugin_tb* tb) {
  Block& block = new_block(tb);
  // It outlives the call because QEMU leaves by longjmp() if the block proves too large.
  thread_local std::vector<qemu_plugin_hw_insn_probe> insns;
  insns.resize(qemu_plugin_tb_n_insns(tb));
  for (size_t index = 0; index < insns.size(); ++index) {
    qemu_plugin_insn* insn = qemu_plugin_tb_get_insn(tb, index);
    block.append(decoded(insn));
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

void on_translation(qemu_plugin_id_t /*id*/, qemu_plugin_tb* tb) {
  switch (feed.detail()) {
    case Detail::None:
      qemu_plugin_hw_add_probes(nullptr);
      break;
    case Detail::Counts:
      add_counter(tb);
      break;
    case Detail::Full:
      add_probes(tb);
      break;
  }
}

void let_go_of_blocks(void (Core::*let_go)()) {
  for (Core* core : cores) {
    if (core != nullptr) {
      core->collect_counts();
      (core->*let_go)();
    }
  }
  if (twin() != nullptr) {
    (twin()->*let_go)();
  }
}

void on_flush(qemu_plugin_id_t /*id*/) {
  // rr's replay fails if a count is short by even one branch.
  let_go_of_blocks(&Core::keep_block);
  feed.free_blocks();
}

unsigned choose_edition() {
  const unsigned edition = feed.choose_edition();
  let_go_of_blocks(feed.detail() == Detail::None ? &Core::release_block : &Core::keep_block);
  return edition;
}

void on_start(qemu_plugin_id_t /*id*/, unsigned vcpu) { qemu_plugin_hw_set_state(cores[vcpu]); }

void on_unwind(unsigned vcpu, uint64_t pc) {
  cores[vcpu]->collect_counts();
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
  if (arguments.needs_full_detail()) {
    feed.never_only_count();
  }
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
  target.ops.is_following = [] { return feed.detail() == Detail::Full; };
  target.ops.choose_edition = choose_edition;
  target.ops.unwind = on_unwind;
  target.ops.tlb_flush = on_tlb_flush;
  target.ops.arm_range = on_range;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_init_cb(id, on_start);
  qemu_plugin_register_flush_cb(id, on_flush);
}

}  // namespace softpmu
