// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/amd/ibs_fetch.h"

#include <algorithm>
#include <utility>

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kLinearAddressMsr = 0xc0011031;
constexpr uint32_t kPhysicalAddressMsr = 0xc0011032;
constexpr uint32_t kExtendedMsr = 0xc001103c;
constexpr uint32_t kSecondControlMsr = 0xc001103f;
constexpr Field kDisable{0};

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
constexpr Field kZen4Extensions{61, 59};
constexpr Field kReserved{63, 62};

}  // namespace

bool IbsFetchUnit::owns(uint32_t msr) {
  return (msr >= kControlMsr && msr <= kPhysicalAddressMsr) || msr == kExtendedMsr ||
         msr == kSecondControlMsr;
}

bool IbsFetchUnit::running() const {
  return kEnable.test(control_) && !has_sample() && !kDisable.test(second_control_);
}

uint64_t IbsFetchUnit::period() const { return kPeriod.get(control_) * kUnit; }

bool IbsFetchUnit::has_sample() const { return kValid.test(control_); }

uint64_t IbsFetchUnit::count() const {
  const uint64_t elapsed = core_.tally()[Event::Fetches] - fetches_at_count_;
  return running() ? std::min(count_ + elapsed, period()) : count_;
}

uint64_t IbsFetchUnit::writable_bits() const {
  return ~(kReserved.mask() | kZen4Extensions.flag(!traits_.has_zen4_extensions()));
}

RegisterAccess IbsFetchUnit::read(uint32_t msr, uint64_t& value) const {
  if (msr == kSecondControlMsr) {
    value = second_control_;
    return traits_.has_second_control() ? RegisterAccess::Done : RegisterAccess::Fault;
  }
  if (msr == kControlMsr) {
    value = control_ | kCount.put(count() / kUnit);
  } else if (msr == kLinearAddressMsr) {
    value = sample_.linear_address;
  } else {
    value = msr == kPhysicalAddressMsr ? sample_.physical_address : sample_.extended;
  }
  return RegisterAccess::Done;
}

RegisterAccess IbsFetchUnit::write(uint32_t msr, uint64_t value) {
  if (msr == kSecondControlMsr && traits_.has_second_control()) {
    const uint64_t so_far = count();
    second_control_ = value;
    count_from(so_far);
    return RegisterAccess::Done;
  }
  if (msr != kControlMsr || (value & ~writable_bits()) != 0) {
    return RegisterAccess::Fault;
  }
  // Zen 2 loads its counter only as the enable rises.
  const bool loads = traits_.zen > 2 || !kEnable.test(control_);
  const uint64_t first_count = loads ? kCount.get(value) * kUnit : count();
  control_ = value & ~kCount.mask();
  count_from(first_count);
  return RegisterAccess::Done;
}

void IbsFetchUnit::count_from(uint64_t count) {
  count_ = count + (kRandomise.test(control_) ? random_.below(kUnit) : 0);
  fetches_at_count_ = core_.tally()[Event::Fetches];
  // The fetch that brings the count up to the period is the tagged one.
  const uint64_t passed_over = period() - std::min(count_ + 1, period());
  core_.watch_fetch(running() ? fetches_at_count_ + passed_over : kNever);
}

void IbsFetchUnit::record(const Access& fetch) {
  const bool translated = fetch.translation != Translation::Failed;
  const bool missed = fetch.level > Level::L1;
  const bool errata = traits_.has_milan_errata();
  const bool erratum_1197 = std::exchange(slept_, false) && errata && random_.below(8) == 0;
  const bool erratum_1238 = errata && random_.below(8) == 0;
  const bool erratum_1347 = errata && fetch.page_size != PageSize::k4K;

  sample_.linear_address = erratum_1197 ? 0 : fetch.addr;
  if (translated) {
    sample_.physical_address = fetch.phys_addr;
  }
  sample_.extended = fetch.translation_cycles;
  control_ &= kPeriod.mask() | kEnable.mask() | kRandomise.mask() | kL3MissOnly.mask();
  control_ |= kCompleted.mask() | kPhysicalValid.flag(translated) |
              kLatency.saturate(core_.timing().latency(fetch)) |
              kPageSize.put(static_cast<uint64_t>(fetch.page_size) + (erratum_1347 ? 1 : 0)) |
              kL1TlbMiss.flag(fetch.translation > Translation::L1Tlb) |
              kL2TlbMiss.flag(fetch.translation > Translation::L2Tlb) | kOpCacheMiss.flag(missed) |
              kCacheMiss.flag(missed != erratum_1238) | kL2Miss.flag(fetch.level > Level::L2) |
              kL3Miss.flag(misses_l3(fetch.level));
}

void IbsFetchUnit::replay_next() {
  const std::vector<FetchImage>& images = traits_.replay->fetches;
  sample_ = images[replayed_++ % images.size()];
  const uint64_t guests = kPeriod.mask() | kEnable.mask();
  control_ = (control_ & guests) | (sample_.control & ~guests & ~kCount.mask());
}

bool IbsFetchUnit::on_fetch(const Access& fetch) {
  const bool filtered =
      kL3MissOnly.test(control_) && (!misses_l3(fetch.level) || fetch.level == Level::Io);
  if (traits_.replay ? traits_.replay->fetches.empty() : filtered) {
    count_from(0);
    return false;
  }
  if (traits_.replay) {
    replay_next();
  } else {
    record(fetch);
  }
  control_ = (control_ & writable_bits()) | kValid.mask();
  count_ = period();
  return true;
}

}  // namespace softpmu
