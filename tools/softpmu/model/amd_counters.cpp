// SPDX-License-Identifier: GPL-2.0-only
#include "model/amd_counters.h"

#include <algorithm>
#include <optional>

#include "model/bits.h"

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

constexpr Field kSelectLow{7, 0};
constexpr Field kUnitMask{15, 8};
constexpr Field kCountUser{16};
constexpr Field kCountKernel{17};
constexpr Field kInterrupt{20};
constexpr Field kEnable{22};
constexpr Field kSelectHigh{35, 32};
constexpr Field kGuestOnly{40};
constexpr Field kHostOnly{41};
constexpr Field kValue{47, 0};
constexpr Field kAllCounters{AmdCounters::kCount - 1, 0};

/// An event select counts the sum of its rows that the unit mask picks; 0 here means any mask.
struct EventRow {
  uint16_t select;
  uint8_t unit_mask;
  Event event;
};

constexpr auto kEvents = std::to_array<EventRow>({
    {0x029, 0x01, Event::Loads},
    {0x029, 0x02, Event::Stores},
    {0x040, 0, Event::Loads},
    {0x040, 0, Event::Stores},
    {0x043, 0x01, Event::DataFromL2},
    {0x043, 0x02, Event::DataFromL3},
    {0x043, 0x08, Event::DataFromDram},
    {0x045, 0x01, Event::DtlbL2Hits4K},
    {0x045, 0x04, Event::DtlbL2Hits2M},
    {0x045, 0x08, Event::DtlbL2Hits1G},
    {0x045, 0x10, Event::DtlbWalks4K},
    {0x045, 0x40, Event::DtlbWalks2M},
    {0x045, 0x80, Event::DtlbWalks1G},
    {0x05a, 0xff, Event::Prefetches},
    {0x060, 0x10, Event::CodeFromL2},
    {0x060, 0x10, Event::CodeFromL3},
    {0x060, 0x10, Event::CodeFromDram},
    {0x060, 0x40, Event::StoreMisses},
    {0x060, 0x80, Event::LoadMisses},
    {0x064, 0x01, Event::CodeFromL3},
    {0x064, 0x01, Event::CodeFromDram},
    {0x064, 0x04, Event::CodeFromL2},
    {0x064, 0x08, Event::DataFromL3},
    {0x064, 0x08, Event::DataFromDram},
    {0x064, 0x40, Event::DataFromL2},
    {0x076, 0, Event::Cycles},
    {0x080, 0, Event::Fetches},
    {0x081, 0, Event::CodeFromL2},
    {0x081, 0, Event::CodeFromL3},
    {0x081, 0, Event::CodeFromDram},
    {0x084, 0, Event::ItlbL2Hits},
    {0x085, 0x01, Event::ItlbWalks4K},
    {0x085, 0x02, Event::ItlbWalks2M},
    {0x085, 0x04, Event::ItlbWalks1G},
    {0x0a9, 0, Event::FrontEndStallCycles},
    {0x0c0, 0, Event::Instructions},
    {0x0c1, 0, Event::Instructions},
    {0x0c1, 0, Event::RepeatedOps},
    {0x0c2, 0, Event::Branches},
    {0x0c3, 0, Event::Mispredicts},
    {0x0c4, 0, Event::TakenBranches},
    {0x0c8, 0, Event::Returns},
    {0x120, 0x01, Event::Cycles},
});

EventSet selected_events(uint64_t control) {
  // The model cannot tell a nested guest from its host, and calls everything the host's.
  if (kGuestOnly.test(control) && !kHostOnly.test(control)) {
    return 0;
  }
  const uint64_t select = kSelectHigh.get(control) << 8 | kSelectLow.get(control);
  EventSet events = 0;
  for (const EventRow& row : kEvents) {
    if (row.select == select &&
        (row.unit_mask == 0 || (row.unit_mask & kUnitMask.get(control)) != 0)) {
      events |= only(row.event);
    }
  }
  return events;
}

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
  return kEnable.test(counters_[index].control) && Field{index}.test(global_enable_);
}

bool AmdCounters::any_enabled() const {
  return std::ranges::any_of(counters_,
                             [](const Counter& each) { return kEnable.test(each.control); });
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
      // An event all but never happens twice in a tick. If it does, its interrupt skids further.
      earliest = std::min(earliest, tally_.ticks() + kValue.max() + 1 - counter.value);
    }
  }
  return earliest;
}

bool AmdCounters::owns(uint32_t msr) {
  return counter_register(msr) || (msr >= kGlobalStatus && msr <= kGlobalStatusSet);
}

RegisterAccess AmdCounters::read(uint32_t msr, uint64_t& value) const {
  if (const auto reg = counter_register(msr)) {
    value = reg->is_control ? counters_[reg->index].control : counters_[reg->index].value;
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
      counter.events = selected_events(value);
      counter.seen = tally_.sum(counter.events);
    } else {
      counter.value = kValue.get(value);
    }
  } else if (msr == kGlobalEnable) {
    global_enable_ = kAllCounters.get(value);
  } else if (msr == kGlobalStatusClear) {
    global_status_ &= ~value;
  } else if (msr == kGlobalStatusSet) {
    global_status_ |= kAllCounters.get(value);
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
