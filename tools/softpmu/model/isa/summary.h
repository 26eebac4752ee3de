// SPDX-License-Identifier: GPL-2.0-only
// A block as one processor's pipeline sees it. It is worked out once, when the block is translated.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/isa/work.h"

namespace softpmu {

/// What can limit how many ops of some kind start in a cycle.
enum class Unit : uint8_t {
  Integer,
  Shifter,
  Branch,
  Multiplier,
  Divider,
  Vector,
  FloatAdder,
  FloatMultiplier,
  FloatDivider,
  Load,
  VectorLoad,
  Store,
};

constexpr size_t kUnitKinds = static_cast<size_t>(Unit::Store) + 1;

/// How one instruction's results follow from its inputs. Times are in ticks.
struct Link {
  // The bits of `traits`.
  static constexpr uint8_t kLoads = 1;
  static constexpr uint8_t kStores = 2;
  /// It waits for all that is older, and younger accesses wait for it.
  static constexpr uint8_t kOrders = 4;
  /// All that is younger waits for it.
  static constexpr uint8_t kSerialises = 8;
  /// It moves a whole general register.
  static constexpr uint8_t kSimpleAccess = 16;
  static constexpr uint8_t kVectorAccess = 32;
  static constexpr uint8_t kPrefetches = 64;
  static constexpr uint8_t kIndexed = 128;

  std::array<Register, 3> sources;
  std::array<Register, 3> results;
  std::array<Register, 2> address;
  /// Receives the address.
  Register updated;
  uint8_t traits;
  uint8_t bytes;
  uint16_t latency;
  /// Its share of dispatch, and of retirement.
  uint16_t slot_ticks;
};

struct Summary {
  struct Arithmetic {
    uint16_t instruction;
    FloatOp op;
  };

  /// One for each instruction.
  std::vector<Link> links;
  /// With no miss, it can take no more ticks than this.
  uint32_t longest = 0;
  /// How long it keeps the front end, and how much longer if its branch is taken.
  uint32_t fetch_ticks = 0;
  uint32_t redirect_ticks = 0;
  uint32_t dispatch_ticks = 0;
  /// Its bound on throughput: the unit that it keeps longest, and for how long.
  uint32_t busiest_ticks = 0;
  Unit busiest = Unit::Integer;
  std::vector<Arithmetic> arithmetic;
};

}  // namespace softpmu
