// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/arm/arm_counters.h"

#include <algorithm>
#include <bit>

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kControl = sysreg(3, 3, 9, 12, 0);
constexpr uint32_t kEnableSet = sysreg(3, 3, 9, 12, 1);
constexpr uint32_t kEnableClear = sysreg(3, 3, 9, 12, 2);
constexpr uint32_t kOverflowClear = sysreg(3, 3, 9, 12, 3);
constexpr uint32_t kSoftwareIncrement = sysreg(3, 3, 9, 12, 4);
constexpr uint32_t kSelector = sysreg(3, 3, 9, 12, 5);
constexpr uint32_t kEventIds0 = sysreg(3, 3, 9, 12, 6);
constexpr uint32_t kEventIds1 = sysreg(3, 3, 9, 12, 7);
constexpr uint32_t kCycleValue = sysreg(3, 3, 9, 13, 0);
constexpr uint32_t kSelectedType = sysreg(3, 3, 9, 13, 1);
constexpr uint32_t kSelectedValue = sysreg(3, 3, 9, 13, 2);
constexpr uint32_t kOverflowSet = sysreg(3, 3, 9, 14, 3);
constexpr uint32_t kInterruptSet = sysreg(3, 0, 9, 14, 1);
constexpr uint32_t kInterruptClear = sysreg(3, 0, 9, 14, 2);
constexpr uint32_t kMachineId = sysreg(3, 0, 9, 14, 6);
constexpr uint32_t kValue0 = sysreg(3, 3, 14, 8, 0);
constexpr uint32_t kType0 = sysreg(3, 3, 14, 12, 0);

constexpr unsigned kCycleCounter = 31;
constexpr uint32_t kEventCounterBits = (1U << ArmCounters::kEventCounters) - 1;
constexpr uint32_t kAllCounterBits = kEventCounterBits | 1U << kCycleCounter;

constexpr Field kEnable{0};
constexpr Field kResetEvents{1};
constexpr Field kResetCycles{2};
constexpr Field kLongCycles{6};
constexpr Field kLongEvents{7};
constexpr Field kCounterCount{15, 11};

constexpr Field kEventNumber{15, 0};
constexpr Field kIncludeEl2{27};
constexpr Field kExcludeEl0{30};
constexpr Field kExcludeEl1{31};

/// A bit for each of the 32 events from `first` that the model has, and then for 32 extended ones.
uint64_t event_ids(unsigned first) {
  constexpr unsigned kExtended = 0x4000;
  uint64_t ids = 0;
  for (unsigned bit = 0; bit < 32; ++bit) {
    ids |= Field{bit}.flag(decode_arm_event(first + bit).has_value());
    ids |= Field{32 + bit}.flag(decode_arm_event(kExtended + first + bit).has_value());
  }
  return ids;
}

bool has(uint32_t bits, unsigned index) { return (bits >> index & 1) != 0; }

}  // namespace

void ArmCounters::reset() {
  counters_.fill({});
  counters_[kCycleCounter].event = only(Event::Cycles);
  control_ = enabled_ = interrupts_enabled_ = overflowed_ = selector_ = 0;
}

uint64_t ArmCounters::total_of(const Counter& counter) const {
  return tally_.sum(counter.event.value_or(0));
}

uint32_t ArmCounters::el1_event_counters() const {
  return kEventCounterBits & ((1U << context_.first_el2_counter) - 1);
}

uint32_t ArmCounters::el2_counters() const { return kEventCounterBits & ~el1_event_counters(); }

uint32_t ArmCounters::visible() const {
  return context_.level == 2 ? kAllCounterBits : kAllCounterBits & ~el2_counters();
}

uint32_t ArmCounters::switched_on() const {
  return (kEnable.test(control_) ? kAllCounterBits & ~el2_counters() : 0) |
         (context_.el2_counters_enabled ? el2_counters() : 0);
}

bool ArmCounters::counts(unsigned index) const {
  const uint64_t type = counters_[index].type;
  const bool at_this_level = context_.level == 2
                                 ? kIncludeEl2.test(type)
                                 : !(context_.level == 0 ? kExcludeEl0 : kExcludeEl1).test(type);
  return at_this_level && has(enabled_ & switched_on(), index);
}

uint64_t ArmCounters::room_left(unsigned index) const {
  const bool is_long = (index == kCycleCounter ? kLongCycles : kLongEvents).test(control_);
  return ~counters_[index].value & (is_long ? UINT64_MAX : UINT32_MAX);
}

bool ArmCounters::add(unsigned index, uint64_t count) {
  const bool overflows = count > room_left(index);
  counters_[index].value += count;
  overflowed_ |= overflows ? 1U << index : 0;
  return overflows;
}

unsigned ArmCounters::advance() {
  unsigned interrupts = 0;
  for (uint32_t rest = enabled_; rest != 0; rest &= rest - 1) {
    const auto index = static_cast<unsigned>(std::countr_zero(rest));
    Counter& counter = counters_[index];
    const uint64_t total = total_of(counter);
    if (counts(index) && add(index, total - counter.seen) && has(interrupts_enabled_, index)) {
      ++interrupts;
    }
    counter.seen = total;
  }
  return interrupts;
}

uint64_t ArmCounters::earliest_overflow() const {
  uint64_t earliest = kNever;
  for (uint32_t rest = enabled_; rest != 0; rest &= rest - 1) {
    const auto index = static_cast<unsigned>(std::countr_zero(rest));
    if (counts(index)) {
      earliest = std::min(
          earliest, tally_.soonest_past(counters_[index].event.value_or(0), room_left(index)));
    }
  }
  return earliest;
}

Detail ArmCounters::needed_detail() const {
  Detail needed = Detail::None;
  for (uint32_t rest = enabled_; rest != 0; rest &= rest - 1) {
    const Counter& counter = counters_[std::countr_zero(rest)];
    needed = std::max(needed, detail_for(counter.event.value_or(0), counter.period));
  }
  return needed;
}

bool ArmCounters::wants_interrupt() const {
  return (overflowed_ & interrupts_enabled_ & switched_on()) != 0;
}

bool ArmCounters::owns(uint32_t reg) {
  return (reg >= kControl && reg <= kSelectedValue) || reg == kOverflowSet ||
         reg == kInterruptSet || reg == kInterruptClear || reg == kMachineId ||
         reg - kValue0 < kEventCounters || reg - kType0 < kEventCounters ||
         reg == kType0 + kCycleCounter;
}

/// Turns each alias of a counter's type or value into its numbered form.
uint32_t ArmCounters::selected(uint32_t reg) const {
  if (reg == kSelectedType || reg == kSelectedValue) {
    return (reg == kSelectedType ? kType0 : kValue0) + selector_;
  }
  return reg == kCycleValue ? kValue0 + kCycleCounter : reg;
}

uint64_t ArmCounters::read(uint32_t reg) const {
  reg = selected(reg);
  if (reg >= kValue0) {
    const Counter& counter = counters_[reg % counters_.size()];
    const uint64_t value = reg >= kType0 ? counter.type : counter.value;
    return has(visible(), reg % counters_.size()) ? value : 0;
  }
  switch (reg) {
    case kControl:
      return control_ | kCounterCount.put(std::popcount(visible() & kEventCounterBits));
    case kEnableSet:
    case kEnableClear:
      return enabled_ & visible();
    case kInterruptSet:
    case kInterruptClear:
      return interrupts_enabled_ & visible();
    case kOverflowSet:
    case kOverflowClear:
      return overflowed_ & visible();
    case kSelector:
      return selector_;
    case kEventIds0:
      return event_ids(0);
    case kEventIds1:
      return event_ids(32);
    case kMachineId:
      return tally_.width();
    default:
      return 0;
  }
}

void ArmCounters::write_control(uint64_t value) {
  control_ = value & (kEnable.mask() | kLongCycles.mask() | kLongEvents.mask());
  for (unsigned index = 0; index < counters_.size(); ++index) {
    if ((index == kCycleCounter ? kResetCycles : kResetEvents).test(value)) {
      write_counter(kValue0 + index, 0);
    }
  }
}

void ArmCounters::write_counter(uint32_t reg, uint64_t value) {
  const unsigned index = reg % counters_.size();
  Counter& counter = counters_[index];
  if (!has(visible(), index)) {
    return;
  }
  if (reg < kType0) {
    counter.value = value;
    counter.period = room_left(index);
    return;
  }
  counter.type = value & (kExcludeEl0.mask() | kExcludeEl1.mask() | kIncludeEl2.mask());
  if (index != kCycleCounter) {
    counter.type |= kEventNumber.get(value);
    counter.event = decode_arm_event(kEventNumber.get(value), is_neoverse_n2_);
  }
}

void ArmCounters::write(uint32_t reg, uint64_t value) {
  const uint32_t bits = value & visible();
  switch (reg) {
    case kControl:
      write_control(value);
      break;
    case kEnableSet:
    case kEnableClear:
      enabled_ = reg == kEnableSet ? enabled_ | bits : enabled_ & ~bits;
      break;
    case kInterruptSet:
    case kInterruptClear:
      interrupts_enabled_ =
          reg == kInterruptSet ? interrupts_enabled_ | bits : interrupts_enabled_ & ~bits;
      break;
    case kOverflowSet:
    case kOverflowClear:
      overflowed_ = reg == kOverflowSet ? overflowed_ | bits : overflowed_ & ~bits;
      break;
    case kSelector:
      selector_ = value % counters_.size();
      break;
    case kSoftwareIncrement:
      for (unsigned index = 0; index < kEventCounters; ++index) {
        if (has(bits, index) && counts(index) &&
            kEventNumber.get(counters_[index].type) == kArmSoftwareIncrement) {
          add(index, 1);
        }
      }
      break;
    default:
      if (selected(reg) >= kValue0) {
        write_counter(selected(reg), value);
      }
  }
  // A counter that has just been enabled or retyped starts from here.
  for (uint32_t rest = enabled_; rest != 0; rest &= rest - 1) {
    Counter& counter = counters_[std::countr_zero(rest)];
    counter.seen = total_of(counter);
    if (!counter.event) {
      uncounted_.note({.config = kEventNumber.get(counter.type)});
    }
  }
}

}  // namespace softpmu
