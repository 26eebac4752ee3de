// SPDX-License-Identifier: GPL-2.0-only
#include "model/lbr.h"

#include <array>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint32_t kSelectMsr = 0x1c8;
constexpr uint32_t kTopOfStackMsr = 0x1c9;
constexpr uint32_t kControlMsr = 0x14ce;
constexpr uint32_t kDepthMsr = 0x14cf;
/// FROM, TO and INFO of entry 0.
constexpr std::array<uint32_t, 3> kRingEntries{0x680, 0x6c0, 0xdc0};
constexpr std::array<uint32_t, 3> kArchitecturalEntries{0x1500, 0x1600, 0x1200};

namespace select {
constexpr Field kNoKernel{0};
constexpr Field kNoUser{1};
constexpr Field kCallStack{9};
/// By BranchKind, the bit that suppresses it.
constexpr std::array<unsigned, kBranchKinds> kKindBit{0, 2, 7, 6, 3, 4, 5, 8, 8};
}  // namespace select

namespace control {
constexpr Field kEnable{0};
constexpr Field kKernel{1};
constexpr Field kUser{2};
constexpr Field kCallStack{3};
/// By BranchKind, the bit that admits it.
constexpr std::array<unsigned, kBranchKinds> kKindBit{0, 16, 17, 18, 19, 20, 21, 22, 22};
}  // namespace control

namespace info {
constexpr Field kCycles{15, 0};
/// Reserved in hardware, and hidden from software. The log needs a label that is not 0.
constexpr Field kRecorded{16};
constexpr Field kType{59, 56};
constexpr Field kCyclesValid{60};
constexpr Field kMispredicted{63};
constexpr std::array<uint64_t, kBranchKinds> kTypeOfKind{0, 0, 2, 1, 4, 3, 5, 8, 8};
}  // namespace info

}  // namespace

Lbr::Lbr(const IntelPmu& pmu, BranchLog& log)
    : format_(pmu.lbr_format), log_(log), depth_(pmu.lbr_entries) {
  log_.set_depth(depth_);
}

bool Lbr::enabled() const {
  return architectural() ? control::kEnable.test(control_) : context_.debug_enable;
}

uint64_t Lbr::info_for(BranchKind kind, bool user) const {
  const auto index = static_cast<size_t>(kind);
  if (!enabled() || context_.frozen) {
    return 0;
  }
  if (!architectural()) {
    const bool suppressed = (user ? select::kNoUser : select::kNoKernel).test(control_) ||
                            Field{select::kKindBit[index]}.test(control_);
    return info::kRecorded.flag(!suppressed);
  }
  const bool admitted = (user ? control::kUser : control::kKernel).test(control_) &&
                        Field{control::kKindBit[index]}.test(control_);
  return admitted ? info::kRecorded.mask() | info::kType.put(info::kTypeOfKind[index]) : 0;
}

void Lbr::update_filter() {
  BranchLog::Filter filter{
      .info_if_mispredicted = info::kMispredicted.mask(),
      .timed = true,
      .call_stack = (architectural() ? control::kCallStack : select::kCallStack).test(control_)};
  for (size_t kind = 1; kind < static_cast<size_t>(BranchKind::Far); ++kind) {
    filter.info[kind] = info_for(static_cast<BranchKind>(kind), context_.user);
  }
  log_.set_filter(filter);
  if (!enabled() || context_.frozen) {
    log_.lose_time();
  }
}

void Lbr::set_context(const Context& context) {
  if (context != context_) {
    context_ = context;
    update_filter();
  }
}

void Lbr::record_far(uint64_t source, uint64_t target, bool to_user) {
  if (const uint64_t label = info_for(BranchKind::Far, to_user)) {
    log_.add(source, target, label);
  }
}

std::optional<Lbr::EntryRegister> Lbr::entry_register(uint32_t msr) const {
  const auto& first = architectural() ? kArchitecturalEntries : kRingEntries;
  const size_t parts = format_ == LbrFormat::FlagsInSource ? 2 : 3;
  for (size_t part = 0; part < parts; ++part) {
    if (msr - first[part] < depth_) {
      return EntryRegister{.part = static_cast<Part>(part), .index = msr - first[part]};
    }
  }
  return std::nullopt;
}

LoggedBranch& Lbr::entry(uint32_t index) {
  return log_.slot(architectural() ? log_.newest_slot() - index : index);
}

bool Lbr::owns(uint32_t msr) const {
  return entry_register(msr) || (architectural() ? msr == kControlMsr || msr == kDepthMsr
                                                 : msr == kSelectMsr || msr == kTopOfStackMsr);
}

uint64_t Lbr::read(uint32_t msr) {
  const std::optional<EntryRegister> reg = entry_register(msr);
  if (!reg) {
    if (msr == kTopOfStackMsr) {
      return log_.newest_slot();
    }
    return msr == kDepthMsr ? depth_ : control_;
  }

  const LoggedBranch& branch = entry(reg->index);
  if (reg->part == Part::To) {
    return branch.target;
  }
  if (reg->part == Part::From) {
    const uint64_t flag = format_ == LbrFormat::FlagsInSource ? info::kMispredicted.mask() : 0;
    return (branch.source & ~flag) | (branch.info & flag);
  }
  const bool timed = branch.info != 0 && branch.cycles != kNever;
  return (branch.info & ~info::kRecorded.mask()) |
         info::kCycles.saturate(timed ? branch.cycles : 0) |
         info::kCyclesValid.flag(timed && architectural());
}

RegisterAccess Lbr::write(uint32_t msr, uint64_t value) {
  if (const std::optional<EntryRegister> reg = entry_register(msr)) {
    LoggedBranch& branch = entry(reg->index);
    if (reg->part == Part::Info) {
      const bool timed = !architectural() || info::kCyclesValid.test(value);
      branch.info =
          (value & ~(info::kCycles.mask() | info::kCyclesValid.mask())) | info::kRecorded.mask();
      branch.cycles = timed ? info::kCycles.get(value) : kNever;
    } else if (reg->part == Part::To) {
      branch.target = value;
    } else {
      branch.source = value;
      if (format_ == LbrFormat::FlagsInSource) {
        branch.info = value & info::kMispredicted.mask();
      }
    }
  } else if (msr == kTopOfStackMsr) {
    log_.set_newest_slot(value);
  } else if (msr != kDepthMsr) {
    control_ = value;
    update_filter();
  } else if (value == 8 || value == 16 || value == 32) {
    depth_ = static_cast<uint32_t>(value);
    log_.set_depth(depth_);
    log_.clear();
  } else {
    return RegisterAccess::Fault;
  }
  return RegisterAccess::Done;
}

}  // namespace softpmu
