// SPDX-License-Identifier: GPL-2.0-only
#include "model/ibs_fetch.h"

#include <algorithm>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kControlMsr = 0xc0011030;
constexpr uint32_t kLinearAddressMsr = 0xc0011031;
constexpr uint32_t kPhysicalAddressMsr = 0xc0011032;
constexpr uint32_t kExtendedMsr = 0xc001103c;

// The period and the count are in units of 16 fetches.
constexpr uint64_t kUnit = 16;
constexpr Field kPeriod{15, 0};
constexpr Field kCount{31, 16};
constexpr Field kLatency{47, 32};
constexpr Field kEnable{48};
constexpr Field kValid{49};
constexpr Field kCompleted{50};
constexpr Field kCacheMiss{51};
constexpr Field kPhysicalValid{52};
constexpr Field kPageSize{54, 53};
constexpr Field kL1TlbMiss{55};
constexpr Field kL2TlbMiss{56};
constexpr Field kRandomise{57};
constexpr Field kL2Miss{58};
constexpr Field kL3MissOnly{59};
constexpr Field kOpCacheMiss{60};
constexpr Field kL3Miss{61};
constexpr Field kReserved{63, 62};

}  // namespace

bool IbsFetchUnit::owns(uint32_t msr) {
  return (msr >= kControlMsr && msr <= kPhysicalAddressMsr) || msr == kExtendedMsr;
}

bool IbsFetchUnit::running() const { return kEnable.test(control_) && !kValid.test(control_); }

uint64_t IbsFetchUnit::period() const { return kPeriod.get(control_) * kUnit; }

RegisterAccess IbsFetchUnit::read(uint32_t msr, uint64_t& value) const {
  if (msr == kControlMsr) {
    const uint64_t elapsed = core_.tally()[Event::Fetches] - fetches_at_count_;
    const uint64_t count = running() ? std::min(count_ + elapsed, period()) : count_;
    value = control_ | kCount.put(count / kUnit);
  } else if (msr == kLinearAddressMsr) {
    value = linear_address_;
  } else {
    value = msr == kPhysicalAddressMsr ? physical_address_ : itlb_refill_latency_;
  }
  return RegisterAccess::Done;
}

RegisterAccess IbsFetchUnit::write(uint32_t msr, uint64_t value) {
  if (msr != kControlMsr || kReserved.test(value)) {
    return RegisterAccess::Fault;
  }
  control_ = value & ~kCount.mask();
  count_from(kCount.get(value) * kUnit);
  return RegisterAccess::Done;
}

void IbsFetchUnit::count_from(uint64_t count) {
  count_ = count + (kRandomise.test(control_) ? random_.below(kUnit) : 0);
  fetches_at_count_ = core_.tally()[Event::Fetches];
  // The fetch that brings the count up to the period is the tagged one.
  const uint64_t passed_over = period() - std::min(count_ + 1, period());
  core_.watch_fetch(running() ? fetches_at_count_ + passed_over : kNever);
}

bool IbsFetchUnit::on_fetch(const Access& fetch) {
  if (kL3MissOnly.test(control_) && fetch.level != Level::Dram) {
    count_from(0);
    return false;
  }

  const bool translated = fetch.translation != Translation::Failed;
  linear_address_ = fetch.addr;
  if (translated) {
    physical_address_ = fetch.phys_addr;
  }
  itlb_refill_latency_ = core_.memory().latency(fetch.translation);

  control_ &= kPeriod.mask() | kEnable.mask() | kRandomise.mask() | kL3MissOnly.mask();
  control_ |= kValid.mask() | kCompleted.mask() | kPhysicalValid.flag(translated) |
              kLatency.saturate(core_.memory().latency(fetch.level) + itlb_refill_latency_) |
              kPageSize.put(static_cast<uint64_t>(fetch.page_size)) |
              kL1TlbMiss.flag(fetch.translation > Translation::L1Tlb) |
              kL2TlbMiss.flag(fetch.translation > Translation::L2Tlb) |
              kOpCacheMiss.flag(fetch.level > Level::L1) |
              kCacheMiss.flag(fetch.level > Level::L1) | kL2Miss.flag(fetch.level > Level::L2) |
              kL3Miss.flag(fetch.level > Level::L3);
  count_ = period();
  return true;
}

}  // namespace softpmu
