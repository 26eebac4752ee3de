// SPDX-License-Identifier: GPL-2.0-only
#include "model/ibs_op.h"

#include <algorithm>
#include <array>
#include <bit>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kControlMsr = 0xc0011033;
constexpr uint32_t kPhysicalAddressMsr = 0xc0011039;
constexpr uint32_t kBranchTargetMsr = 0xc001103b;

namespace control {
constexpr Field kPeriodLow{15, 0};
constexpr Field kL3MissOnly{16};
constexpr Field kEnable{17};
constexpr Field kValid{18};
constexpr Field kCountOps{19};
constexpr Field kPeriodHigh{26, 20};
constexpr Field kCount{58, 32};
constexpr Field kSettings{26, 0};
}  // namespace control

namespace data {
constexpr Field kCompletionToRetire{15, 0};
constexpr Field kTagToRetire{31, 16};
constexpr Field kReturn{34};
constexpr Field kTaken{35};
constexpr Field kMispredicted{36};
constexpr Field kBranch{37};
constexpr Field kMicrocode{40};
}  // namespace data

namespace data3 {
constexpr Field kLoad{0};
constexpr Field kStore{1};
constexpr Field kL1TlbMiss{2};
constexpr Field kL2TlbMiss{3};
constexpr Field kL1TlbHit2M{4};
constexpr Field kL1TlbHit1G{5};
constexpr Field kL2TlbHit2M{6};
constexpr Field kCacheMiss{7};
constexpr Field kMisaligned{8};
constexpr Field kUncached{14};
constexpr Field kLocked{15};
constexpr Field kLinearValid{17};
constexpr Field kPhysicalValid{18};
constexpr Field kL2Miss{20};
constexpr Field kWidth{25, 22};
constexpr Field kMissLatency{47, 32};
constexpr Field kTlbRefillLatency{63, 48};
}  // namespace data3

constexpr uint64_t kRandomCounts = 128;
constexpr uint64_t kDispatchToExecuteCycles = 8;
constexpr uint64_t kCompletionToRetireCycles = 2;

/// The DataSrc of each Level; those inside the core have none.
constexpr std::array<uint64_t, 5> kDataSource{0, 0, 1, 3, 7};
/// Set for a clean line. Clear would report a line that another core had modified.
constexpr Field kCacheHitOwned{5};

uint64_t tlb_bits(const Access& access) {
  using namespace data3;
  switch (access.translation) {
    case Translation::L1Tlb:
      return kL1TlbHit2M.flag(access.page_size == PageSize::k2M) |
             kL1TlbHit1G.flag(access.page_size == PageSize::k1G);
    case Translation::L2Tlb:
      return kL1TlbMiss.mask() |
             kL2TlbHit2M.flag(Tlb::l2_entry_size(access.page_size) == PageSize::k2M);
    default:
      return kL1TlbMiss.mask() | kL2TlbMiss.mask();
  }
}

}  // namespace

bool IbsOpUnit::owns(uint32_t msr) {
  return (msr >= kControlMsr && msr <= kPhysicalAddressMsr) || msr == kBranchTargetMsr;
}

uint64_t* IbsOpUnit::data_register(uint32_t msr) {
  const std::array in_order{&rip_, &data_, &data2_, &data3_, &linear_address_, &physical_address_};
  return msr == kBranchTargetMsr ? &branch_target_ : in_order[msr - kControlMsr - 1];
}

bool IbsOpUnit::running() const {
  return control::kEnable.test(control_) && !control::kValid.test(control_);
}

uint64_t IbsOpUnit::period() const {
  return control::kPeriodLow.get(control_) << 4 | (control_ & control::kPeriodHigh.mask());
}

uint64_t IbsOpUnit::clock() const {
  return control::kCountOps.test(control_) ? core_.tally().ops() : core_.tally()[Event::Cycles];
}

RegisterAccess IbsOpUnit::read(uint32_t msr, uint64_t& value) {
  if (msr != kControlMsr) {
    value = *data_register(msr);
  } else {
    const uint64_t count =
        running() ? std::min(count_ + clock() - clock_at_count_, period()) : count_;
    value = control_ | control::kCount.put(count);
  }
  return RegisterAccess::Done;
}

RegisterAccess IbsOpUnit::write(uint32_t msr, uint64_t value) {
  if (msr != kControlMsr) {
    *data_register(msr) = value;
    return RegisterAccess::Done;
  }
  if ((value & ~(control::kSettings.mask() | control::kCount.mask())) != 0) {
    return RegisterAccess::Fault;
  }
  control_ = control::kSettings.get(value);
  count_from(control::kCount.get(value));
  return RegisterAccess::Done;
}

void IbsOpUnit::count_from(uint64_t count) {
  count_ = count;
  clock_at_count_ = clock();
  const uint64_t expiry = clock_at_count_ + period() - std::min(count, period());
  const bool counts_ops = control::kCountOps.test(control_);
  core_.watch_op(running() && counts_ops ? expiry : kNever);
  alarm_ = running() && !counts_ops ? expiry * kTicksPerCycle : kNever;
}

void IbsOpUnit::restart() { count_from(random_.below(kRandomCounts)); }

// Tagging the very next op would favour whatever follows a miss, and hardly ever the miss.
void IbsOpUnit::on_alarm(const Block& next) {
  alarm_ = kNever;
  const uint64_t window = std::max<uint64_t>(kDispatchWindow, next.count);
  core_.watch_op(core_.tally().ops() + random_.below(window));
}

void IbsOpUnit::record_access(const RetiredOp& op, const Access& access) {
  using namespace data3;
  const bool translated = access.translation != Translation::Failed;
  const bool missed = access.level != Level::L1;
  data3_ = kLoad.flag(op.loads) | kStore.flag(op.stores) | tlb_bits(access) |
           kCacheMiss.flag(missed) | kL2Miss.flag(access.level > Level::L2) |
           kMisaligned.flag(access.addr % kLineSize + op.bytes > kLineSize) |
           kUncached.flag(access.level == Level::Io) | kLocked.flag(op.instruction.locked) |
           kLinearValid.mask() | kPhysicalValid.flag(translated) |
           kWidth.saturate(std::bit_width(op.bytes)) |
           kMissLatency.saturate(op.loads && missed ? core_.memory().latency(access.level) : 0) |
           kTlbRefillLatency.saturate(core_.memory().latency(access.translation));

  linear_address_ = access.addr;
  if (translated) {
    physical_address_ = access.phys_addr;
  }
  if (op.loads && access.level > Level::L2) {
    data2_ = kDataSource[static_cast<size_t>(access.level)] |
             kCacheHitOwned.flag(access.level == Level::L3);
  }
}

bool IbsOpUnit::on_retired(const RetiredOp& op) {
  if (control::kL3MissOnly.test(control_) && !(op.access && op.access->level == Level::Dram)) {
    restart();
    return false;
  }

  uint64_t tag_to_retire = kDispatchToExecuteCycles + kCompletionToRetireCycles;
  data3_ = 0;
  if (op.access) {
    record_access(op, *op.access);
    tag_to_retire += core_.memory().latency(op.access->translation) +
                     core_.memory().latency(op.loads ? op.access->level : Level::L1);
  }

  rip_ = op.pc;
  data_ = data::kCompletionToRetire.put(kCompletionToRetireCycles) |
          data::kTagToRetire.saturate(tag_to_retire) |
          data::kMicrocode.flag(op.instruction.repeats || op.instruction.branch >= BranchKind::Far);
  if (op.branch) {
    data_ |= data::kBranch.mask() | data::kTaken.flag(op.branch->taken()) |
             data::kMispredicted.flag(op.mispredicted) |
             data::kReturn.flag(op.branch->kind == BranchKind::Return);
    branch_target_ = op.branch->target;
  }

  control_ |= control::kValid.mask();
  count_from(random_.below(kRandomCounts) + tag_to_retire);
  return true;
}

}  // namespace softpmu
