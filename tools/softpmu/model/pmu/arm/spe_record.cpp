// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/arm/spe_record.h"

#include <algorithm>

#include "common/bits.h"
#include "model/memory/line.h"

namespace softpmu {
namespace {

struct Packet {
  size_t offset;
  uint8_t header;
  size_t payload_bytes;
};

namespace packet {
constexpr Packet kPc{.offset = 0, .header = 0xb0, .payload_bytes = 8};
constexpr Packet kEl1Context{.offset = 9, .header = 0x64, .payload_bytes = 4};
constexpr Packet kEl2Context{.offset = 14, .header = 0x65, .payload_bytes = 4};
constexpr Packet kOtherOp{.offset = 19, .header = 0x48, .payload_bytes = 1};
constexpr Packet kMemoryOp{.offset = 19, .header = 0x49, .payload_bytes = 1};
constexpr Packet kBranchOp{.offset = 19, .header = 0x4a, .payload_bytes = 1};
constexpr Packet kEvents{.offset = 21, .header = 0x52, .payload_bytes = 2};
constexpr Packet kIssueLatency{.offset = 24, .header = 0x99, .payload_bytes = 2};
constexpr Packet kTotalLatency{.offset = 27, .header = 0x98, .payload_bytes = 2};
constexpr Packet kTarget{.offset = 30, .header = 0xb1, .payload_bytes = 8};
constexpr Packet kAddress{.offset = 30, .header = 0xb2, .payload_bytes = 8};
constexpr Packet kTranslationLatency{.offset = 39, .header = 0x9a, .payload_bytes = 2};
constexpr Packet kPhysicalAddress{.offset = 42, .header = 0xb3, .payload_bytes = 8};
constexpr Packet kSource{.offset = 51, .header = 0x43, .payload_bytes = 1};
// Either of these ends the record.
constexpr Packet kTimestamp{.offset = 55, .header = 0x71, .payload_bytes = 8};
constexpr Packet kEnd{.offset = 63, .header = 0x01, .payload_bytes = 0};
}  // namespace packet

namespace event {
constexpr Field kRetired{1};
constexpr Field kL1Access{2};
constexpr Field kL1Refill{3};
constexpr Field kTlbAccess{4};
constexpr Field kTlbWalk{5};
constexpr Field kNotTaken{6};
constexpr Field kMispredicted{7};
constexpr Field kLastLevelAccess{8};
constexpr Field kLastLevelMiss{9};
constexpr Field kRemote{10};
constexpr Field kMisaligned{11};
}  // namespace event

namespace memory_op {
constexpr Field kStore{0};
constexpr Field kExtended{1};
constexpr Field kVector{2};
// These three go with kExtended.
constexpr Field kAtomic{2};
constexpr Field kExclusive{3};
constexpr Field kOrdered{4};
}  // namespace memory_op

constexpr Field kConditionalBranch{0};
constexpr Field kIndirectBranch{1};

constexpr Field kAddressBits{55, 0};
constexpr Field kAddressLevel{62, 61};
constexpr Field kNonSecure{63};
constexpr Field kLatency{11, 0};
/// From dispatch to the scheduler, which the model's times leave out.
constexpr uint32_t kRenameCycles = 8;

/// The encoding that the Neoverse cores share. It has no word for a line that was modified, none
/// for a device, and only one for all that lies on another chip.
constexpr ByLevel<uint8_t> kSourceOfLevel{
    {Level::L1, 0x0},           {Level::L2, 0x8},           {Level::L3, 0xb},
    {Level::Peer, 0x9},         {Level::PeerModified, 0x9}, {Level::NearCache, 0xc},
    {Level::NearModified, 0xc}, {Level::FarCache, 0xd},     {Level::FarModified, 0xd},
    {Level::Dram, 0xe},         {Level::FarDram, 0xd},      {Level::Io, 0xf}};

void put(SpeRecord& record, const Packet& packet, uint64_t payload) {
  record[packet.offset] = packet.header;
  for (size_t byte = 0; byte < packet.payload_bytes; ++byte) {
    record[packet.offset + 1 + byte] = static_cast<uint8_t>(payload >> 8 * byte);
  }
}

uint64_t code_address(uint64_t addr, unsigned level) {
  return kAddressBits.put(addr) | kAddressLevel.put(level) | kNonSecure.mask();
}

uint64_t access_events(const Access& access, unsigned bytes) {
  using namespace event;
  const bool cached = access.level != Level::Io;
  return kL1Access.flag(cached) | kL1Refill.flag(cached && access.level > Level::L1) |
         kTlbAccess.mask() | kTlbWalk.flag(access.translation == Translation::Walk) |
         kLastLevelAccess.flag(cached && access.level > Level::L2) |
         kLastLevelMiss.flag(cached && misses_l3(access.level)) |
         kRemote.flag(is_far(access.level)) |
         kMisaligned.flag(access.addr % kLineSize + bytes > kLineSize);
}

uint64_t memory_op_type(const MemoryOpClass& kind, bool is_load) {
  using namespace memory_op;
  const uint64_t extension =
      kAtomic.flag(kind.atomic) | kExclusive.flag(kind.exclusive) | kOrdered.flag(kind.ordered);
  return kStore.flag(!is_load) |
         (extension != 0 ? kExtended.mask() | extension : kVector.flag(kind.vector));
}

void put_access(SpeRecord& record, const RetiredOp& op, const Access& access,
                const SpeSample& sample, bool with_physical_address) {
  put(record, packet::kMemoryOp, memory_op_type(op.instruction.memory_op, sample.is_load));
  put(record, packet::kAddress, access.addr);
  put(record, packet::kTranslationLatency, kLatency.saturate(sample.translation_latency));
  if (with_physical_address && access.translation != Translation::Failed) {
    put(record, packet::kPhysicalAddress, kAddressBits.put(access.phys_addr) | kNonSecure.mask());
  }
  if (sample.is_load) {
    put(record, packet::kSource, kSourceOfLevel[access.level]);
  }
}

void put_branch(SpeRecord& record, const Branch& branch, unsigned target_level) {
  using enum BranchKind;
  const bool direct = branch.kind == Conditional || branch.kind == Jump || branch.kind == Call;
  put(record, packet::kBranchOp,
      kConditionalBranch.flag(branch.kind == Conditional) | kIndirectBranch.flag(!direct));
  if (branch.taken()) {
    put(record, packet::kTarget, code_address(branch.target, target_level));
  }
}

}  // namespace

SpeSample measure_for_spe(const RetiredOp& op, const Timing& timing) {
  SpeSample sample{.events = event::kRetired.mask()};
  uint32_t execution = std::max(op.times.completed - op.times.issued, 1U);
  if (op.branch) {
    sample.is_branch = true;
    sample.events |=
        event::kNotTaken.flag(!op.branch->taken()) | event::kMispredicted.flag(op.mispredicted);
  } else if (op.access) {
    const MemoryOpClass& kind = op.instruction.memory_op;
    sample.is_load = kind.atomic ? !kind.drops_old_value : op.loads;
    sample.is_store = kind.atomic || op.stores;
    sample.events |= access_events(*op.access, op.bytes);
    sample.translation_latency = op.access->translation_cycles;
    execution = timing.op_latency(*op.access, !sample.is_load) + op.access->joined_miss;
  }
  // The wait gives way first, so that the difference of the two is still the op's own latency.
  sample.issue_latency = std::min<uint32_t>(kRenameCycles + op.times.issued,
                                            kLatency.max() - kLatency.saturate(execution));
  sample.total_latency = static_cast<uint32_t>(kLatency.saturate(sample.issue_latency + execution));
  return sample;
}

SpeRecord make_spe_record(const RetiredOp& op, const SpeSample& sample,
                          const SpeSurroundings& surroundings) {
  SpeRecord record{};
  put(record, packet::kPc, code_address(op.pc, surroundings.level));
  if (surroundings.el1_context) {
    put(record, packet::kEl1Context, *surroundings.el1_context);
  }
  if (surroundings.el2_context) {
    put(record, packet::kEl2Context, *surroundings.el2_context);
  }
  put(record, packet::kEvents, sample.events);
  put(record, packet::kIssueLatency, sample.issue_latency);
  put(record, packet::kTotalLatency, sample.total_latency);

  if (op.branch) {
    put_branch(record, *op.branch, surroundings.target_level);
  } else if (op.access) {
    put_access(record, op, *op.access, sample, surroundings.with_physical_address);
  } else {
    put(record, packet::kOtherOp, 0);
  }
  put(record, surroundings.timestamp ? packet::kTimestamp : packet::kEnd,
      surroundings.timestamp.value_or(0));
  return record;
}

}  // namespace softpmu
