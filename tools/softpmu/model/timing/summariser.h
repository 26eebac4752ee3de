// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "common/enum_table.h"
#include "model/isa/block.h"
#include "model/timing/latencies.h"
#include "model/timing/pipeline.h"

namespace softpmu {

/// Knows what each class of instruction costs on one processor, and so makes a block's Summary.
class Summariser {
 public:
  /// If `fuses`, a comparison and its branch share a slot.
  Summariser(const Pipeline& pipeline, const Latencies& cycles, bool fuses);

  /// Call it once the block has all its instructions.
  void summarise(Block& block) const;

 private:
  /// In ticks.
  struct Cost {
    uint32_t latency = 0;
    Unit unit = Unit::Integer;
    /// How long it keeps that unit from the next.
    uint32_t occupancy = 0;
  };
  using UnitUse = EnumTable<Unit, kUnitKinds, uint32_t>;

  [[nodiscard]] Link link_for(const Work& work) const;
  void add_use(const Work& work, UnitUse& use) const;

  Pipeline pipeline_;
  bool fuses_;
  uint32_t slot_ticks_;
  uint32_t slowest_hit_;
  EnumTable<OpClass, kOpClasses, Cost> costs_;
};

}  // namespace softpmu
