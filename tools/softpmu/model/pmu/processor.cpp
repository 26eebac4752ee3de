// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/processor.h"

#include <algorithm>

namespace softpmu {

Processor::Processor(const Preset& preset, const ModelOptions& options, unsigned index,
                     Fabric& fabric, Emulator& emulator)
    : core_(preset.core_design(options.prefetch), fabric, index, *this),
      handler_hold_(emulator),
      random_(options.seed, index),
      full_hold_(emulator, Detail::Full, options.has_clock),
      counts_hold_(emulator, Detail::Counts, options.has_clock),
      longest_skid_(options.skid) {}

void Processor::send(PendingInterrupt& interrupt, uint64_t longest_skid) {
  const uint64_t cycles = longest_skid - random_.below(longest_skid / 2 + 1);
  interrupt.arrive_by(now() + cycles * kTicksPerCycle);
}

void Processor::wake_at(uint64_t tick, Detail needed) {
  // Only the feed moves the model's clock, and so brings what is due.
  const uint64_t due = std::min(tick, handler_hold_.alarm());
  needed = std::max(needed, due != kNever ? Detail::Counts : Detail::None);
  full_hold_.update(needed, now());
  counts_hold_.update(needed, now());
  own_alarm_ = std::min({due, full_hold_.alarm(), counts_hold_.alarm()});
  if (now() >= turn_ends_at_) {
    turn_ends_at_ = kNever;
    end_turn_();
  }
  core_.set_alarm(std::min(own_alarm_, turn_ends_at_));
}

void Processor::begin_turn(uint64_t cycles, void (*end)()) {
  turn_ends_at_ = now() + cycles * kTicksPerCycle;
  end_turn_ = end;
  core_.set_alarm(std::min(own_alarm_, turn_ends_at_));
}

Statistics Processor::statistics() const {
  Statistics result = statistics_;
  result.tally = core_.tally();
  return result;
}

}  // namespace softpmu
