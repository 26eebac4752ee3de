// SPDX-License-Identifier: GPL-2.0-only
#include "model/pebs.h"

#include <algorithm>
#include <array>
#include <bit>

#include "model/bits.h"

namespace softpmu {
namespace {

constexpr uint64_t kPebsFieldsOffset = 0x20;
constexpr unsigned kPebsCounters = 4;

/// The area's words from kPebsFieldsOffset on.
enum AreaWord : size_t { kBase, kIndex, kMaximum, kThreshold, kReset0 };
using Area = std::array<uint64_t, kReset0 + kPebsCounters>;

/// By Level. Haswell has other codes for what lies beyond its L3.
constexpr std::array<uint8_t, kLevels> kSkylakeSources{1, 3, 4, 6, 7, 12, 13, 12, 13, 10, 11, 14};
constexpr std::array<uint8_t, kLevels> kHaswellSources{1, 3, 4, 6, 7, 8, 9, 8, 9, 12, 13, 14};
constexpr Field kMissedSecondTlb{4};
constexpr Field kLocked{5};
constexpr Field kStoreHitL1{0};

}  // namespace

Pebs::DataFields Pebs::data_fields(uint64_t triggers, const RetiredOp& op) const {
  // A shared record has room for one access. A load's latency says the most.
  DataFields fields;
  for (; triggers != 0; triggers &= triggers - 1) {
    const unsigned index = std::countr_zero(triggers);
    const IntelEvent::Data data = counters_.data_of(index);
    if (data == IntelEvent::Data::Store && op.slowest_store) {
      fields = {.address = op.slowest_store->addr,
                .source = kStoreHitL1.flag(op.slowest_store->level == Level::L1)};
    } else if (data == IntelEvent::Data::Load && op.slowest_load) {
      const Access& load = *op.slowest_load;
      if (counters_.measures_latency(index)) {
        const auto& sources = format_ == 2 ? kHaswellSources : kSkylakeSources;
        return {.address = load.addr,
                .source = sources[static_cast<size_t>(load.level)] |
                          kMissedSecondTlb.flag(load.translation == Translation::Walk) |
                          kLocked.flag(op.instruction.locked),
                .latency = memory_.latency(load)};
      }
      fields.address = load.addr;
    }
  }
  return fields;
}

bool Pebs::assist(uint64_t triggers, const RetiredOp& op, uint64_t next_pc) {
  Area area{};
  const uint64_t bytes = record_words() * sizeof(uint64_t);
  if (!machine_.read_memory(area_ + kPebsFieldsOffset, area) || area[kIndex] < area[kBase] ||
      area[kMaximum] - std::min(area[kIndex], area[kMaximum]) < bytes) {
    return false;
  }

  const X86Registers state = machine_.registers();
  const auto& r = state.general;
  const DataFields data = data_fields(triggers, op);
  const uint64_t status = format_ == 2 ? counters_.status() : triggers;
  // clang-format off
  const std::array<uint64_t, 25> record{
      state.flags, next_pc,
      r[0], r[3], r[1], r[2], r[6], r[7], r[5], r[4],
      r[8], r[9], r[10], r[11], r[12], r[13], r[14], r[15],
      status, data.address, data.source, data.latency,
      op.pc, 0, state.tsc};
  // clang-format on
  const std::array next_index{area[kIndex] + bytes};
  if (!machine_.write_memory(area[kIndex], std::span(record).first(record_words())) ||
      !machine_.write_memory(area_ + kPebsFieldsOffset + kIndex * sizeof(uint64_t), next_index)) {
    return false;
  }

  ++statistics_.pebs_records;
  for (unsigned index = 0; index < kPebsCounters; ++index) {
    if (Field{index}.test(triggers)) {
      ++statistics_.pebs_samples;
      counters_.reload(index, area[kReset0 + index]);
    }
  }
  return next_index[0] >= area[kThreshold];
}

uint64_t Pebs::records_in_buffer() const {
  Area area{};
  if (!machine_.read_memory(area_ + kPebsFieldsOffset, area) || area[kIndex] < area[kBase]) {
    return 0;
  }
  return (area[kIndex] - area[kBase]) / (record_words() * sizeof(uint64_t));
}

}  // namespace softpmu
