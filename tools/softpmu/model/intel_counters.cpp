// SPDX-License-Identifier: GPL-2.0-only
#include "model/intel_counters.h"

#include <algorithm>
#include <array>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kValue0 = 0xc1;
constexpr uint32_t kSelect0 = 0x186;
constexpr uint32_t kFixedValue0 = 0x309;
constexpr uint32_t kFixedControl = 0x38d;
constexpr uint32_t kGlobalStatus = 0x38e;
constexpr uint32_t kGlobalEnable = 0x38f;
constexpr uint32_t kStatusReset = 0x390;
constexpr uint32_t kPebsEnable = 0x3f1;
constexpr uint32_t kLatencyThreshold = 0x3f6;
constexpr uint32_t kWideValue0 = 0x4c1;

constexpr Field kCountUser{16};
constexpr Field kCountKernel{17};
constexpr Field kInterrupt{20};
constexpr Field kEnable{22};
constexpr Field kValue{47, 0};
constexpr Field kThresholdCycles{15, 0};

constexpr unsigned kFirstFixedBit = 32;
constexpr unsigned kFirstLatencyBit = 32;
constexpr uint32_t kFixedIndex0 = 0x40000000;
/// Instructions, core cycles, reference cycles and slots.
constexpr std::array<uint64_t, 4> kFixedEvents{0x00c0, 0x003c, 0x013c, 0x01a4};

/// The fewest ticks in which the event can happen so many times, apart from rare doubles.
uint64_t ticks_for(const IntelEvent& event, uint64_t count) {
  if (event.plus == only(Event::Cycles)) {
    return (count - 1) * kTicksPerCycle + 1;
  }
  return count * kTicksPerOp;
}

}  // namespace

IntelCounters::IntelCounters(const IntelPmu& pmu, Core& core) : pmu_(pmu), core_(core) {
  for (unsigned index = 0; index < pmu.general_counters; ++index) {
    counters_.push_back({.bit = Field{index}.mask()});
    global_enable_ |= counters_.back().bit;
  }
  for (unsigned index = 0; index < pmu.fixed_counters; ++index) {
    counters_.push_back({.bit = Field{kFirstFixedBit + index}.mask()});
  }
}

bool IntelCounters::running(const Counter& counter) const {
  return kEnable.test(counter.select) && (global_enable_ & counter.bit) != 0 &&
         (user_ ? kCountUser : kCountKernel).test(counter.select) && counter.event.plus != 0 &&
         (status_ & kCountersFrozen) == 0;
}

bool IntelCounters::runs_pebs(const Counter& counter) const {
  return (static_cast<uint32_t>(pebs_enable_) & counter.bit) != 0 && running(counter);
}

bool IntelCounters::any_enabled() const {
  return std::ranges::any_of(counters_,
                             [](const Counter& each) { return kEnable.test(each.select); });
}

Steps IntelCounters::pebs_steps() const {
  Steps steps = Steps::None;
  for (const Counter& counter : counters_) {
    if ((static_cast<uint32_t>(pebs_enable_) & counter.bit) != 0 && kEnable.test(counter.select)) {
      steps = std::max(steps,
                       counter.event.data == IntelEvent::Data::None ? Steps::All : Steps::Accesses);
    }
  }
  return steps;
}

unsigned IntelCounters::advance() {
  unsigned interrupts = 0;
  for (Counter& counter : counters_) {
    if (!kEnable.test(counter.select)) {
      continue;
    }
    const uint64_t total = counter.event.total(core_.tally());
    counter.moved = running(counter) && total != counter.seen;
    counter.value += counter.moved ? total - counter.seen : 0;
    counter.seen = total;
    if (counter.value > kValue.max()) {
      counter.value = kValue.get(counter.value);
      counter.armed = true;
      status_ |= counter.bit;
      interrupts += kInterrupt.get(counter.select);
    }
  }
  return interrupts;
}

uint64_t IntelCounters::earliest_overflow() const {
  uint64_t earliest = kNever;
  for (const Counter& counter : counters_) {
    if (kInterrupt.test(counter.select) && running(counter)) {
      earliest = std::min(earliest, core_.tally().ticks() +
                                        ticks_for(counter.event, kValue.max() + 1 - counter.value));
    }
  }
  return earliest;
}

StepLimits IntelCounters::pebs_limits() const {
  const Tally& tally = core_.tally();
  StepLimits limits;
  for (const Counter& counter : counters_) {
    if (!runs_pebs(counter)) {
      continue;
    }
    const IntelEvent& event = counter.event;
    const uint64_t to_go =
        counter.armed ? 1 : kValue.max() + 1 - counter.value + (event.precise_distribution ? 0 : 1);
    if (event.data == IntelEvent::Data::None) {
      limits.ticks = std::min(limits.ticks, tally.ticks() + ticks_for(event, to_go));
    } else if ((event.plus & only(Event::Loads)) != 0) {
      limits.loads = std::min(limits.loads, tally[Event::Loads] + to_go);
    } else if ((event.plus & only(Event::Stores)) != 0) {
      limits.stores = std::min(limits.stores, tally[Event::Stores] + to_go);
    } else {
      limits.unusual_accesses =
          std::min(limits.unusual_accesses, tally[Event::UnusualAccesses] + to_go);
    }
  }
  return limits;
}

uint64_t IntelCounters::pebs_triggers(const RetiredOp& op) const {
  uint64_t triggers = 0;
  for (const Counter& counter : counters_) {
    const IntelEvent& event = counter.event;
    const bool has_access = event.data == IntelEvent::Data::None ||
                            (event.data == IntelEvent::Data::Load ? op.slowest_load.has_value()
                                                                  : op.slowest_store.has_value());
    if (counter.armed && counter.moved && (counter.value > 0 || event.precise_distribution) &&
        has_access && runs_pebs(counter)) {
      triggers |= counter.bit;
    }
  }
  return triggers;
}

void IntelCounters::reload(unsigned index, uint64_t value) {
  Counter& counter = counters_[index];
  // An op can take many cycles, and those after the trigger belong to the next period.
  const uint64_t excess = counter.value - (counter.event.precise_distribution ? 0 : 1);
  counter.value = std::min(kValue.get(value) + excess, kValue.max());
  counter.armed = false;
  status_ &= ~counter.bit;
}

IntelEvent::Data IntelCounters::data_of(unsigned index) const {
  return counters_[index].event.data;
}

bool IntelCounters::measures_latency(unsigned index) const {
  return Field{kFirstLatencyBit + index}.test(pebs_enable_);
}

size_t IntelCounters::value_index(uint32_t msr) const {
  for (const uint32_t first : {kValue0, kWideValue0}) {
    if (msr - first < pmu_.general_counters) {
      return msr - first;
    }
  }
  return pmu_.general_counters + std::min(msr - kFixedValue0, pmu_.fixed_counters);
}

bool IntelCounters::owns(uint32_t msr) const {
  return value_index(msr) < counters_.size() || msr - kSelect0 < pmu_.general_counters ||
         (msr >= kFixedControl && msr <= kStatusReset) || msr == kPebsEnable ||
         msr == kLatencyThreshold;
}

uint64_t IntelCounters::read(uint32_t msr) const {
  switch (msr) {
    case kFixedControl:
      return fixed_control_;
    case kGlobalStatus:
      return status_;
    case kGlobalEnable:
      return global_enable_;
    case kStatusReset:
      return 0;
    case kPebsEnable:
      return pebs_enable_;
    case kLatencyThreshold:
      return latency_threshold_;
    default:
      return value_index(msr) < counters_.size() ? counters_[value_index(msr)].value
                                                 : counters_[msr - kSelect0].select;
  }
}

void IntelCounters::select(Counter& counter, uint64_t select) {
  const bool every_load_is_slow = latency_threshold_ < core_.memory().latency(Level::L1);
  counter.select = select;
  counter.event = decode_intel_event(select, pmu_.version, every_load_is_slow);
  counter.seen = counter.event.total(core_.tally());
}

void IntelCounters::write_fixed_control(uint64_t value) {
  fixed_control_ = value;
  for (unsigned index = 0; index < pmu_.fixed_counters; ++index, value >>= 4) {
    select(counters_[pmu_.general_counters + index],
           kFixedEvents[index] | kCountKernel.put(value) | kCountUser.put(value >> 1) |
               kInterrupt.put(value >> 3) | kEnable.flag((value & 3) != 0));
  }
}

RegisterAccess IntelCounters::write(uint32_t msr, uint64_t value) {
  if (const size_t index = value_index(msr); index < counters_.size()) {
    if (msr - kValue0 < pmu_.general_counters) {
      value = kValue.get(static_cast<int32_t>(value));
    } else if (value > kValue.max()) {
      return RegisterAccess::Fault;
    }
    counters_[index].value = value;
    counters_[index].armed = false;
    return RegisterAccess::Done;
  }

  switch (msr) {
    case kFixedControl:
      write_fixed_control(value);
      break;
    case kGlobalStatus:
      return RegisterAccess::Fault;
    case kGlobalEnable:
      global_enable_ = value;
      break;
    case kStatusReset:
      status_ &= ~value;
      break;
    case kPebsEnable:
      if (value != 0 && pmu_.pebs_format == 0) {
        return RegisterAccess::Fault;
      }
      pebs_enable_ = value;
      break;
    case kLatencyThreshold:
      latency_threshold_ = kThresholdCycles.get(value);
      core_.memory().set_slow_load_cycles(static_cast<uint32_t>(latency_threshold_));
      for (Counter& counter : counters_) {
        select(counter, counter.select);
      }
      break;
    default:
      select(counters_[msr - kSelect0], value);
  }
  return RegisterAccess::Done;
}

RegisterAccess IntelCounters::read_by_index(uint32_t index, uint64_t& value) const {
  if (index < pmu_.general_counters) {
    value = counters_[index].value;
  } else if (index - kFixedIndex0 < pmu_.fixed_counters) {
    value = counters_[pmu_.general_counters + index - kFixedIndex0].value;
  } else {
    return RegisterAccess::Fault;
  }
  return RegisterAccess::Done;
}

}  // namespace softpmu
