// SPDX-License-Identifier: GPL-2.0-only
#include "model/core/core.h"

#include <algorithm>
#include <utility>

namespace softpmu {

Core::Core(const CoreDesign& design, Fabric& fabric, unsigned cpu, Monitor& monitor)
    : gather_is_one_load_(design.gather_is_one_load),
      timing_(design.pipeline, design.latency, tally_),
      monitor_(monitor),
      memory_(design.memory, design.prefetch, fabric, cpu, tally_, timing_) {}

CoreInterior Core::interior() const {
  return {.shortcuts = &memory_.data_shortcuts(),
          .counts = {&tally_.stored(Event::Loads), &tally_.stored(Event::Stores)},
          .limits = {&tracker_.ignores_hits_below(false), &tracker_.ignores_hits_below(true)},
          .addresses = &timing_.addresses(),
          .mode = &tracker_.mode(),
          .stepping_mode = static_cast<uint8_t>(OpTracker::Mode::Stepping),
          .counted = &counter_.in_place()};
}

void Core::begin_counted_block(const Block& block, uint64_t pc) {
  collect_counts();
  retire_block(pc);
  alert_pmu_if_due(block, pc);
  const uint64_t alarm = std::max(requests_.alarm(), tally_.ticks());
  counter_.begin(block, pc, (alarm - tally_.ticks()) / kTicksPerCycle);
}

void Core::after_repeated_access(Site site, const Access& access, unsigned size, bool store) {
  if (running_.block == nullptr) {
    return;
  }
  // One string instruction can outlast many periods, so an alarm cannot wait for the block's end.
  if (tally_.ticks() >= requests_.alarm()) {
    monitor_.catch_up(*running_.block);
  }
  tracker_.after_repeated_access(site, access, size, store);
}

void Core::open_instruction(Site site, AccessRule rule) {
  using enum AccessCollector::Joining;
  open_site_ = site;
  open_rule_ = rule;
  if (rule == AccessRule::Gather) {
    collector_.begin(BySlowest);
  } else {
    collector_.begin(rule == AccessRule::Area ? ByAddress : Never);
  }
  if (rule == AccessRule::BulkStart) {
    bulk_lines_.begin();
  }
}

void Core::close_instruction() {
  if (!is_made_by_helper(std::exchange(open_rule_, AccessRule::Separate))) {
    return;
  }
  for (const auto& [access, size, store] : collector_.wholes()) {
    memory_.tally_data(access, size, store);
    tracker_.after_access(open_site_, access, size, store);
  }
}

void Core::unwind(uint64_t pc) {
  open_rule_ = AccessRule::Separate;
  if (running_.block == nullptr) {
    return;
  }
  const uint64_t offset = pc - running_.pc;
  const uint64_t never_ran = running_.block->count - running_.instructions_before(offset);
  running_.retire(running_.unretired - std::min(running_.unretired, never_ran), tally_, timing_);
  running_.block = nullptr;
  tracker_.after_unwinding(offset);
}

void Core::take_exception(uint64_t pc) {
  retire_block(pc);
  timing_.charge_privilege_change();
  tracker_.after_exception();
}

void Core::release_block() {
  open_rule_ = AccessRule::Separate;
  if (running_.block == nullptr) {
    return;
  }
  retire_rest();
  if (running_.block->last.branch != BranchKind::None) {
    branch_log_.clear();  // a log with a branch missing would show a path that never ran
  }
  running_.block = nullptr;
  tracker_.drop_op();
}

void Core::keep_block() {
  if (running_.block != nullptr) {
    kept_block_ = *running_.block;
    running_.block = &kept_block_;
  }
}

}  // namespace softpmu
