// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/amd/ibs_op.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kPhysicalAddressMsr = 0xc0011039;
constexpr uint32_t kBranchTargetMsr = 0xc001103b;
constexpr uint32_t kSecondControlMsr = 0xc001103e;
constexpr Field kDisable{0};

namespace control {
constexpr Field kPeriodLow{15, 0};
constexpr Field kL3MissOnly{16};
constexpr Field kEnable{17};
constexpr Field kValid{18};
constexpr Field kCountOps{19};
constexpr Field kPeriodHigh{26, 20};
constexpr Field kCount{58, 32};
constexpr Field kSettings{26, 0};
constexpr Field kLatencyThreshold{62, 59};
constexpr Field kLatencyFilter{63};
}  // namespace control

namespace data {
constexpr Field kCompletionToRetire{15, 0};
constexpr Field kTagToRetire{31, 16};
constexpr Field kReturn{34};
constexpr Field kTaken{35};
constexpr Field kMispredicted{36};
constexpr Field kBranch{37};
constexpr Field kRipInvalid{38};
constexpr Field kMicrocode{40};
}  // namespace data

namespace data2 {
constexpr Field kOtherNode{4};
/// Set for a clean line. Clear reports a line that another core had modified.
constexpr Field kOwned{5};

/// The values of DataSrc, which Zen 4 numbers anew.
struct Sources {
  uint8_t this_complex;
  uint8_t other_complex;
  uint8_t other_node;
  uint8_t dram = 3;
  uint8_t device = 7;

  /// Levels inside the core have none.
  [[nodiscard]] constexpr ByLevel<uint8_t> by_level() const {
    return {{Level::L3, this_complex},
            {Level::Peer, this_complex},
            {Level::PeerModified, this_complex},
            {Level::NearCache, other_complex},
            {Level::NearModified, other_complex},
            {Level::FarCache, other_node},
            {Level::FarModified, other_node},
            {Level::Dram, dram},
            {Level::FarDram, dram},
            {Level::Io, device}};
  }
};
constexpr auto kZen4Sources =
    Sources{.this_complex = 1, .other_complex = 2, .other_node = 5}.by_level();
constexpr auto kOlderSources =
    Sources{.this_complex = 2, .other_complex = 2, .other_node = 4}.by_level();
}  // namespace data2

namespace data3 {
constexpr Field kLoad{0};
constexpr Field kStore{1};
constexpr Field kL1TlbMiss{2};
constexpr Field kL2TlbMiss{3};
/// Before Zen 5, this is the size of an L1 TLB hit alone.
constexpr Field kPageSize{5, 4};
constexpr Field kL2TlbHit2M{6};
constexpr Field kCacheMiss{7};
constexpr Field kMisaligned{8};
constexpr Field kUncached{14};
constexpr Field kLocked{15};
constexpr Field kJoinedMiss{16};
constexpr Field kLinearValid{17};
constexpr Field kPhysicalValid{18};
constexpr Field kL2Miss{20};
constexpr Field kWidth{25, 22};
constexpr Field kMissLatency{47, 32};
constexpr Field kTlbRefillLatency{63, 48};
}  // namespace data3

constexpr uint64_t kRandomCounts = 128;
/// What the model's times leave out: the stages from dispatch to the scheduler, and those from
/// completion to retirement.
constexpr uint64_t kRenameCycles = 4;
constexpr uint64_t kRetireCycles = 2;

constexpr uint64_t kLatencyFilterStep = 128;

}  // namespace

bool IbsOpUnit::owns(uint32_t msr) {
  return (msr >= kControlMsr && msr <= kPhysicalAddressMsr) || msr == kBranchTargetMsr ||
         msr == kSecondControlMsr;
}

uint64_t* IbsOpUnit::data_register(uint32_t msr) {
  const std::array in_order{&sample_.rip,   &sample_.data,           &sample_.data2,
                            &sample_.data3, &sample_.linear_address, &sample_.physical_address};
  return msr == kBranchTargetMsr ? &sample_.branch_target : in_order[msr - kControlMsr - 1];
}

bool IbsOpUnit::running() const {
  return control::kEnable.test(control_) && !has_sample() && !kDisable.test(second_control_);
}

bool IbsOpUnit::has_sample() const { return control::kValid.test(control_); }

uint64_t IbsOpUnit::writable_bits() const {
  using namespace control;
  return (kSettings.mask() & ~kL3MissOnly.flag(!traits_.has_zen4_extensions())) | kCount.mask() |
         kLatencyThreshold.flag(traits_.has_latency_filter()) |
         kLatencyFilter.flag(traits_.has_latency_filter());
}

uint64_t IbsOpUnit::period() const {
  return control::kPeriodLow.get(control_) << 4 | (control_ & control::kPeriodHigh.mask());
}

uint64_t IbsOpUnit::clock() const {
  return control::kCountOps.test(control_) ? core_.tally().ops() : core_.tally()[Event::Cycles];
}

uint64_t IbsOpUnit::count() const {
  return running() ? std::min(count_ + clock() - clock_at_count_, period()) : count_;
}

RegisterAccess IbsOpUnit::read(uint32_t msr, uint64_t& value) {
  if (msr == kSecondControlMsr) {
    value = second_control_;
    return traits_.has_second_control() ? RegisterAccess::Done : RegisterAccess::Fault;
  }
  value = msr == kControlMsr ? control_ | control::kCount.put(count()) : *data_register(msr);
  return RegisterAccess::Done;
}

RegisterAccess IbsOpUnit::write(uint32_t msr, uint64_t value) {
  if (msr == kSecondControlMsr) {
    if (!traits_.has_second_control()) {
      return RegisterAccess::Fault;
    }
    const uint64_t so_far = count();
    second_control_ = value;
    count_from(so_far);
    return RegisterAccess::Done;
  }
  if (msr != kControlMsr) {
    *data_register(msr) = value;
    return RegisterAccess::Done;
  }
  if ((value & ~writable_bits()) != 0) {
    return RegisterAccess::Fault;
  }
  control_ = value & ~control::kCount.mask();
  count_from(control::kCount.get(value));
  return RegisterAccess::Done;
}

void IbsOpUnit::count_from(uint64_t count) {
  count_ = count;
  clock_at_count_ = clock();
  const uint64_t expiry = clock_at_count_ + period() - std::min(count, period());
  const bool counts_ops = control::kCountOps.test(control_);
  core_.track_ops(WatchedOp{running() && counts_ops ? expiry : kNever});
  alarm_ = running() && !counts_ops ? expiry * kTicksPerCycle : kNever;
}

void IbsOpUnit::restart() { count_from(random_.below(kRandomCounts)); }

// Tagging the very next op would favour whatever follows a miss, and hardly ever the miss.
void IbsOpUnit::on_alarm(const Block& next) {
  alarm_ = kNever;
  const uint64_t window = std::max<uint64_t>(kDispatchWindow, next.count);
  core_.track_ops(WatchedOp{core_.tally().ops() + random_.below(window)});
}

void IbsOpUnit::tag_next() {
  alarm_ = kNever;
  core_.track_ops(WatchedOp{0});
}

bool IbsOpUnit::passes_filters(const RetiredOp& op) {
  using namespace control;
  const Level level = op.access ? op.access->level : Level::L1;
  if (kL3MissOnly.test(control_) && (!misses_l3(level) || level == Level::Io)) {
    return false;
  }
  if (!kLatencyFilter.test(control_)) {
    return true;
  }
  const bool erratum_1606 =
      traits_.zen == 5 && !kL3MissOnly.test(control_) && random_.below(2) == 0;
  return erratum_1606 ||
         (op.loads && core_.timing().latency(level) >
                          (kLatencyThreshold.get(control_) + 1) * kLatencyFilterStep);
}

uint64_t IbsOpUnit::tlb_bits(const Access& access) const {
  using namespace data3;
  const uint64_t misses = kL1TlbMiss.flag(access.translation > Translation::L1Tlb) |
                          kL2TlbMiss.flag(access.translation > Translation::L2Tlb);
  if (traits_.reports_every_page_size() || access.translation == Translation::L1Tlb) {
    return misses | kPageSize.put(static_cast<uint64_t>(access.page_size));
  }
  return misses | kL2TlbHit2M.flag(access.translation == Translation::L2Tlb &&
                                   Tlb::l2_entry_size(access.page_size) == PageSize::k2M);
}

uint64_t IbsOpUnit::source_bits(Level level) const {
  using namespace data2;
  const auto& sources = traits_.has_zen4_extensions() ? kZen4Sources : kOlderSources;
  return sources[level] | kOtherNode.flag(is_far(level)) |
         kOwned.flag(traits_.zen != 3 && level < Level::Dram && !was_modified(level));
}

void IbsOpUnit::record_access(const RetiredOp& op, const Access& access) {
  using namespace data3;
  const Timing& timing = core_.timing();
  const bool translated = access.translation != Translation::Failed;
  const bool joined = access.joined_miss != 0;
  const bool missed = access.level != Level::L1;
  sample_.data3 = kLoad.flag(op.loads) | kStore.flag(op.stores) | tlb_bits(access) |
                  kCacheMiss.flag(missed || joined) |
                  kL2Miss.flag(access.level > Level::L2 || joined) | kJoinedMiss.flag(joined) |
                  kMisaligned.flag(access.addr % kLineSize + op.bytes > kLineSize) |
                  kUncached.flag(access.level == Level::Io) | kLocked.flag(op.instruction.locked) |
                  kLinearValid.mask() | kPhysicalValid.flag(translated) |
                  kWidth.saturate(std::bit_width(op.bytes)) |
                  kMissLatency.saturate(op.loads && missed ? timing.latency(access.level)
                                                           : access.joined_miss) |
                  kTlbRefillLatency.saturate(access.translation_cycles);
  sample_.linear_address = access.addr;
  if (translated) {
    sample_.physical_address = access.phys_addr;
  }
  if (joined && traits_.has_milan_errata()) {
    // Erratum 1293: such a load's L2 miss bit and data source are junk.
    sample_.data3 ^= kL2Miss.put(random_.bits());
    sample_.data2 = random_.below(8);
  } else if (joined) {
    sample_.data2 = 0;
  } else if (op.loads && access.level > Level::L2) {
    sample_.data2 = source_bits(access.level);
  }
}

void IbsOpUnit::record(const RetiredOp& op) {
  if (traits_.faults.has(Fault::StaleData)) {
    sample_.data2 = random_.below(256);
    sample_.linear_address = random_.kernel_address();
    sample_.physical_address = random_.below(uint64_t{1} << 40);
    sample_.branch_target = random_.kernel_address();
  }

  const uint64_t tag_to_retire = kRenameCycles + op.times.retired + kRetireCycles;
  sample_.data3 = 0;
  if (op.access) {
    record_access(op, *op.access);
  }

  const bool lose_rip = traits_.faults.has(Fault::InvalidRip) && random_.below(4) == 0;
  sample_.rip = lose_rip ? random_.kernel_address() : op.pc;
  sample_.data =
      data::kCompletionToRetire.saturate(op.times.retired - op.times.completed + kRetireCycles) |
      data::kTagToRetire.saturate(tag_to_retire) | data::kRipInvalid.flag(lose_rip) |
      data::kMicrocode.flag(op.instruction.repeats || op.instruction.branch >= BranchKind::Far);
  if (op.branch) {
    sample_.data |= data::kBranch.mask() | data::kTaken.flag(op.branch->taken()) |
                    data::kMispredicted.flag(op.mispredicted) |
                    data::kReturn.flag(op.branch->kind == BranchKind::Return);
    sample_.branch_target = op.branch->target;
  }
  control_ |= control::kValid.mask();
  // The count follows retirement, so of the op's time only its own is not in the last period.
  count_from(random_.below(kRandomCounts) + op.times.completed - op.times.issued);
}

void IbsOpUnit::replay_next() {
  using namespace control;
  const std::vector<OpImage>& images = traits_.replay->ops;
  sample_ = images[replayed_++ % images.size()];
  // A driver may write the register back, so it must hold no bit that would then fault.
  const uint64_t guests = kPeriodLow.mask() | kPeriodHigh.mask() | kEnable.mask();
  control_ = (control_ & guests) | (sample_.control & writable_bits() & ~guests & ~kCount.mask()) |
             kValid.mask();
  count_from(kCount.get(sample_.control));
}

bool IbsOpUnit::on_retired(const RetiredOp& op) {
  if (traits_.replay ? traits_.replay->ops.empty() : !passes_filters(op)) {
    restart();
    return false;
  }
  if (traits_.replay) {
    replay_next();
  } else {
    record(op);
  }
  return true;
}

}  // namespace softpmu
