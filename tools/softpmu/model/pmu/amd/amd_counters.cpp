// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/amd/amd_counters.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/bits.h"
#include "model/pmu/amd/amd_events.h"

namespace softpmu {
namespace {

constexpr uint32_t kLegacyControl0 = 0xc0010000;
constexpr uint32_t kLegacyValue0 = 0xc0010004;
constexpr uint32_t kLegacyCount = 4;
constexpr uint32_t kControl0 = 0xc0010200;
constexpr uint32_t kGlobalStatus = 0xc0000300;
constexpr uint32_t kGlobalEnable = 0xc0000301;
constexpr uint32_t kGlobalStatusClear = 0xc0000302;
constexpr uint32_t kGlobalStatusSet = 0xc0000303;
/// Read-only totals: cycles at the base frequency, real cycles, and instructions.
constexpr uint32_t kFirstTotal = 0xc00000e7;
constexpr std::array kTotals{Event::Cycles, Event::Cycles, Event::Instructions};

constexpr Field kCountUser{16};
constexpr Field kCountKernel{17};
constexpr Field kInterrupt{20};
constexpr Field kEnable{22};
constexpr Field kValue{47, 0};
constexpr Field kAllCounters{AmdCounters::kCount - 1, 0};
constexpr Field kLbrFrozen{58};
constexpr Field kCountersFrozen{59};

struct CounterRegister {
  uint32_t index;
  bool is_control;
};

std::optional<CounterRegister> counter_register(uint32_t msr) {
  if (msr - kControl0 < 2 * AmdCounters::kCount) {
    return CounterRegister{.index = (msr - kControl0) / 2, .is_control = msr % 2 == 0};
  }
  if (msr - kLegacyControl0 < 2 * kLegacyCount) {
    return CounterRegister{.index = msr % kLegacyCount, .is_control = msr < kLegacyValue0};
  }
  return std::nullopt;
}

}  // namespace

bool AmdCounters::running(unsigned index) const {
  return kEnable.test(counters_[index].control) && Field{index}.test(global_enable_) &&
         !kCountersFrozen.test(global_status_);
}

void AmdCounters::freeze(bool lbr, bool counters) {
  global_status_ |= kLbrFrozen.flag(lbr) | kCountersFrozen.flag(counters);
}

bool AmdCounters::lbr_frozen() const { return kLbrFrozen.test(global_status_); }

Detail AmdCounters::needed_detail() const {
  Detail needed = Detail::None;
  for (const Counter& counter : counters_) {
    if (kEnable.test(counter.control)) {
      needed = std::max(needed, detail_for(counter.events, counter.period));
    }
  }
  return needed;
}

unsigned AmdCounters::advance(bool user) {
  unsigned interrupts = 0;
  for (unsigned index = 0; index < kCount; ++index) {
    Counter& counter = counters_[index];
    const uint64_t total = tally_.sum(counter.events);
    if (running(index) && (user ? kCountUser : kCountKernel).test(counter.control)) {
      counter.value += total - counter.seen;
    }
    counter.seen = total;

    if (counter.value > kValue.max()) {
      counter.value = kValue.get(counter.value);
      global_status_ |= Field{index}.mask();
      interrupts += kInterrupt.get(counter.control);
    }
  }
  return interrupts;
}

uint64_t AmdCounters::earliest_overflow() const {
  uint64_t earliest = kNever;
  for (unsigned index = 0; index < kCount; ++index) {
    const Counter& counter = counters_[index];
    if (running(index) && counter.events != 0) {
      earliest =
          std::min(earliest, tally_.soonest_past(counter.events, kValue.max() - counter.value));
    }
  }
  return earliest;
}

bool AmdCounters::owns(uint32_t msr) {
  return counter_register(msr) || (msr >= kGlobalStatus && msr <= kGlobalStatusSet) ||
         msr - kFirstTotal < kTotals.size();
}

bool AmdCounters::totals_cycles(uint32_t msr) {
  return msr - kFirstTotal < kTotals.size() && kTotals[msr - kFirstTotal] == Event::Cycles;
}

RegisterAccess AmdCounters::read(uint32_t msr, uint64_t& value) const {
  if (const auto reg = counter_register(msr)) {
    value = reg->is_control ? counters_[reg->index].control : counters_[reg->index].value;
  } else if (msr - kFirstTotal < kTotals.size()) {
    value = tally_[kTotals[msr - kFirstTotal]];
  } else if (msr == kGlobalStatus) {
    value = global_status_;
  } else {
    value = msr == kGlobalEnable ? global_enable_ : 0;
  }
  return RegisterAccess::Done;
}

RegisterAccess AmdCounters::write(uint32_t msr, uint64_t value) {
  if (const auto reg = counter_register(msr)) {
    Counter& counter = counters_[reg->index];
    if (reg->is_control) {
      counter.control = value;
      const std::optional<EventSet> events = decode_amd_event(value, pmu_);
      counter.events = events.value_or(0);
      counter.seen = tally_.sum(counter.events);
      if (kEnable.test(value) && !events && !is_amd_merge_event(value)) {
        uncounted_.note(amd_event_code(value));
      }
    } else {
      counter.value = kValue.get(value);
      counter.period = kValue.max() - counter.value;
    }
  } else if (msr == kGlobalEnable) {
    global_enable_ = kAllCounters.get(value);
  } else if (msr == kGlobalStatusClear) {
    global_status_ &= ~value;
  } else if (msr == kGlobalStatusSet) {
    global_status_ |= kAllCounters.get(value);
    freeze(kLbrFrozen.test(value), kCountersFrozen.test(value));
  } else {
    return RegisterAccess::Fault;
  }
  return RegisterAccess::Done;
}

RegisterAccess AmdCounters::read_by_index(uint32_t index, uint64_t& value) const {
  if (index >= kCount) {
    return RegisterAccess::Fault;
  }
  value = counters_[index].value;
  return RegisterAccess::Done;
}

}  // namespace softpmu
