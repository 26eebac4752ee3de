// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/intel/intel_counters.h"

#include <algorithm>
#include <array>

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kValue0 = 0xc1;
constexpr uint32_t kSelect0 = 0x186;
constexpr uint32_t kOffcoreFilter0 = 0x1a6;
constexpr uint32_t kOffcoreFilter1 = 0x1a7;
constexpr uint32_t kFixedValue0 = 0x309;
constexpr uint32_t kFixedControl = 0x38d;
constexpr uint32_t kGlobalStatus = 0x38e;
constexpr uint32_t kGlobalEnable = 0x38f;
constexpr uint32_t kStatusReset = 0x390;
constexpr uint32_t kPebsEnable = 0x3f1;
constexpr uint32_t kLatencyThreshold = 0x3f6;
constexpr uint32_t kFrontEndFilter = 0x3f7;
constexpr uint32_t kWideValue0 = 0x4c1;

constexpr Field kCountUser{16};
constexpr Field kCountKernel{17};
constexpr Field kInterrupt{20};
constexpr Field kEnable{22};
constexpr Field kAdaptive{34};
constexpr Field kValue{47, 0};
constexpr Field kThresholdCycles{15, 0};

// Fixed counter 0's controls. Those of each further counter lie four bits higher.
constexpr Field kFixedKernel{0};
constexpr Field kFixedUser{1};
constexpr Field kFixedInterrupt{3};
constexpr Field kFixedAdaptive{32};

/// Before adaptive PEBS only the first four counters can use it, and load latency has an enable of
/// its own.
constexpr uint64_t kOlderPebsCounters = 0xf;
constexpr unsigned kFirstLatencyBit = 32;

/// In the global enable and status.
constexpr Field kMetrics{48};

// For RDPMC.
constexpr uint32_t kFixedIndex0 = 0x40000000;
constexpr uint32_t kMetricsIndex = 0x20000000;

/// Instructions, core cycles, reference cycles and slots. Slots are the last of all the counters.
constexpr std::array<uint64_t, 4> kFixedEvents{0x00c0, 0x003c, 0x013c, 0x01a4};

bool is_auxiliary(uint64_t select, const IntelPmu& pmu) {
  return pmu.core() == IntelCore::SapphireRapids &&
         intel_code::kEventAndMask.get(select) == intel_code::kAuxiliary;
}

}  // namespace

IntelCounters::IntelCounters(const IntelPmu& pmu, Core& core, UncountedEvents& uncounted)
    : pmu_(pmu), core_(core), uncounted_(uncounted), metrics_(pmu.metrics()) {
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

bool IntelCounters::has_pebs_enabled(const Counter& counter) const {
  return (pebs_enable_ & counter.bit) != 0 &&
         (pmu_.has_adaptive_pebs() || (kOlderPebsCounters & counter.bit) != 0);
}

bool IntelCounters::runs_pebs(const Counter& counter) const {
  return has_pebs_enabled(counter) && running(counter);
}

bool IntelCounters::distributes_precisely(const Counter& counter) const {
  switch (pmu_.core()) {
    case IntelCore::IceLake:
      return counter.bit == Field{kFirstFixedBit}.mask();
    case IntelCore::SapphireRapids:
      return counter.bit == Field{0}.mask();
    default:
      return intel_code::kEventAndMask.get(counter.select) == intel_code::kPreciseInstructions;
  }
}

Detail IntelCounters::needed_detail() const {
  Detail needed = Detail::None;
  for (const Counter& counter : counters_) {
    if (kEnable.test(counter.select)) {
      const uint64_t period = has_pebs_enabled(counter) ? 0 : counter.period;
      needed = std::max(needed, detail_for(counter.event.plus | counter.event.minus, period));
    }
  }
  return needed;
}

Steps IntelCounters::pebs_steps() const {
  Steps steps = Steps::None;
  for (const Counter& counter : counters_) {
    if (has_pebs_enabled(counter) && kEnable.test(counter.select) && counter.event.plus != 0) {
      steps = std::max(steps,
                       counter.event.data == IntelEvent::Data::None ? Steps::All : Steps::Accesses);
    }
  }
  return steps;
}

unsigned IntelCounters::advance_metrics() {
  const Counter& slots = counters_.back();
  if (pmu_.metrics() == 0 || !kEnable.test(slots.select) ||
      !metrics_.advance(core_.tally(), running(slots) && kMetrics.test(global_enable_))) {
    return 0;
  }
  status_ |= kMetrics.mask();
  return kInterrupt.get(slots.select);
}

unsigned IntelCounters::advance() {
  unsigned interrupts = advance_metrics();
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
      earliest = std::min(
          earliest, core_.tally().soonest_past(counter.event.plus, kValue.max() - counter.value));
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
        counter.armed ? 1
                      : kValue.max() + 1 - counter.value + (counter.precise_distribution ? 0 : 1);
    if ((event.plus & (kCycleEvents | kSlotEvents)) != 0) {
      limits.ticks = std::min(limits.ticks, tally.soonest_past(event.plus, to_go - 1));
    } else if (event.data == IntelEvent::Data::None) {
      const uint64_t most_in_an_op = (event.plus & kFloatEvents) != 0 ? 2 : 1;
      limits.ops = std::min(limits.ops, tally.ops() + (to_go - 1) / most_in_an_op + 1);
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
    if (counter.armed && counter.moved && (counter.value > 0 || counter.precise_distribution) &&
        has_access && runs_pebs(counter)) {
      triggers |= counter.bit;
    }
  }
  return triggers;
}

size_t IntelCounters::index_of(unsigned bit) const {
  return bit < kFirstFixedBit ? bit : pmu_.general_counters + (bit - kFirstFixedBit);
}

void IntelCounters::reload(unsigned bit, uint64_t value) {
  Counter& counter = counters_[index_of(bit)];
  // An op can take many cycles, and those after the trigger belong to the next period.
  const uint64_t excess = counter.value - (counter.precise_distribution ? 0 : 1);
  counter.value = std::min(kValue.get(value) + excess, kValue.max());
  counter.armed = false;
  status_ &= ~counter.bit;
}

IntelEvent::Data IntelCounters::data_of(unsigned bit) const {
  return counters_[index_of(bit)].event.data;
}

bool IntelCounters::measures_latency(unsigned bit) const {
  const IntelEvent& event = counters_[index_of(bit)].event;
  return pmu_.has_adaptive_pebs() ? event.measures_latency
                                  : event.data == IntelEvent::Data::Load &&
                                        Field{kFirstLatencyBit + bit}.test(pebs_enable_);
}

bool IntelCounters::wants_groups(uint64_t bits) const {
  return std::ranges::any_of(counters_, [bits](const Counter& each) {
    return (bits & each.bit) != 0 && kAdaptive.test(each.select);
  });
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
         msr == kLatencyThreshold || msr == kOffcoreFilter0 || msr == kOffcoreFilter1 ||
         msr == kFrontEndFilter || (msr == PerfMetrics::kMsr && pmu_.metrics() != 0);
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
    case kOffcoreFilter0:
    case kOffcoreFilter1:
      return filters_.offcore[msr - kOffcoreFilter0];
    case kFrontEndFilter:
      return filters_.front_end;
    case PerfMetrics::kMsr:
      return metrics_.read();
    default:
      return value_index(msr) < counters_.size() ? counters_[value_index(msr)].value
                                                 : counters_[msr - kSelect0].select;
  }
}

void IntelCounters::select(Counter& counter, uint64_t select) {
  filters_.every_load_is_slow = latency_threshold_ < core_.timing().latency(Level::L1);
  counter.select = select;
  counter.event = decode_intel_event(select, pmu_.core(), filters_);
  counter.precise_distribution = distributes_precisely(counter);
  counter.seen = counter.event.total(core_.tally());
  if (kEnable.test(select) && !counter.event.is_counted() && !is_auxiliary(select, pmu_)) {
    uncounted_.note(intel_event_code(select, filters_));
  }
}

void IntelCounters::select_again() {
  for (Counter& counter : counters_) {
    select(counter, counter.select);
  }
}

void IntelCounters::note_lone_auxiliary_event() {
  for (const Counter& counter : counters_) {
    if (!is_auxiliary(counter.select, pmu_) || !kEnable.test(counter.select) ||
        (global_enable_ & counter.bit) == 0) {
      continue;
    }
    // perf mem makes it precise, and leaves it running while the kernel throttles the loads.
    const auto is_its_partner = [&](const Counter& other) {
      return intel_code::kEventAndMask.get(other.select) == intel_code::kLoadLatency &&
             (kEnable.test(other.select) || has_pebs_enabled(counter));
    };
    if (std::ranges::none_of(counters_, is_its_partner)) {
      uncounted_.note(intel_event_code(counter.select, filters_));
    }
  }
}

void IntelCounters::write_fixed_control(uint64_t value) {
  fixed_control_ = value;
  for (unsigned index = 0; index < pmu_.fixed_counters; ++index, value >>= 4) {
    select(counters_[pmu_.general_counters + index],
           kFixedEvents[index] | kCountKernel.flag(kFixedKernel.test(value)) |
               kCountUser.flag(kFixedUser.test(value)) |
               kInterrupt.flag(kFixedInterrupt.test(value)) |
               kAdaptive.flag(kFixedAdaptive.test(value)) |
               kEnable.flag(kFixedKernel.test(value) || kFixedUser.test(value)));
  }
  // The metrics may not have followed the core while their counter was off.
  metrics_.advance(core_.tally(), false);
}

RegisterAccess IntelCounters::write(uint32_t msr, uint64_t value) {
  if (const size_t index = value_index(msr); index < counters_.size()) {
    if (msr - kValue0 < pmu_.general_counters) {
      value = kValue.get(static_cast<int32_t>(value));
    } else if (value > kValue.max()) {
      return RegisterAccess::Fault;
    }
    counters_[index].value = value;
    counters_[index].period = kValue.max() - value;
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
      note_lone_auxiliary_event();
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
      select_again();
      break;
    case kOffcoreFilter0:
    case kOffcoreFilter1:
      filters_.offcore[msr - kOffcoreFilter0] = value;
      select_again();
      break;
    case kFrontEndFilter:
      filters_.front_end = value;
      break;
    case PerfMetrics::kMsr:
      metrics_.write(value, counters_.back().value);
      break;
    default:
      select(counters_[msr - kSelect0], value);
      note_lone_auxiliary_event();
  }
  return RegisterAccess::Done;
}

RegisterAccess IntelCounters::read_by_index(uint32_t index, uint64_t& value) const {
  if (index < pmu_.general_counters) {
    value = counters_[index].value;
  } else if (index - kFixedIndex0 < pmu_.fixed_counters) {
    value = counters_[pmu_.general_counters + index - kFixedIndex0].value;
  } else if (index == kMetricsIndex && pmu_.metrics() != 0) {
    value = metrics_.read();
  } else {
    return RegisterAccess::Fault;
  }
  return RegisterAccess::Done;
}

}  // namespace softpmu
