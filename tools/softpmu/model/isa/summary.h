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
  static constexpr uint8_t kPrefetches = 64;
  static constexpr uint8_t kIndexed = 32;
  static constexpr uint8_t kAnyTrait = 0xff;

  /// The commonest kinds, which have quicker ways through the pipeline. All but the last have at
  /// most two sources, and leave their address registers alone.
  enum class Form : uint8_t {
    /// It has no traits.
    Compute,
    /// It only moves data, from memory to one register.
    Load,
    LoadAndCompute,
    /// It has no result, and stores no more than a general register.
    Store,
    Any,
  };

  std::array<Register, 3> sources;
  std::array<Register, 3> results;
  std::array<Register, 2> address;
  /// Receives the address.
  Register updated;
  uint8_t traits;
  uint8_t bytes;
  Form form;
  /// What its load takes beyond a hit in the cache.
  uint8_t load_ticks;
  /// Its share of dispatch, and of retirement.
  uint8_t slot_ticks;
  uint16_t latency;
};

/// One Link for each instruction of a block. Most blocks are short, so the first few are kept in
/// place, where the host finds them without following a pointer.
class Links {
 public:
  static constexpr size_t kInPlace = 8;

  Link& add(const Link& link) {
    return size_++ < kInPlace ? first_[size_ - 1] = link : rest_.emplace_back(link);
  }
  /// Those before kInPlace are adjacent, and so are the rest.
  const Link& operator[](size_t index) const {
    return index < kInPlace ? first_[index] : rest_[index - kInPlace];
  }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  std::array<Link, kInPlace> first_{};
  std::vector<Link> rest_;
  size_t size_ = 0;
};

/// A short block needs only the first two of the host's cache lines.
struct alignas(64) Summary {
  struct Arithmetic {
    uint16_t instruction;
    FloatOp op;
  };

  /// With no miss, it can take no more ticks than this.
  uint32_t longest = 0;
  uint32_t dispatch_ticks = 0;
  /// How long it keeps the front end, and how much longer if its branch is taken.
  uint32_t fetch_ticks = 0;
  uint32_t redirect_ticks = 0;
  /// Its bound on throughput: the unit that it keeps longest, and for how long.
  uint32_t busiest_ticks = 0;
  Unit busiest = Unit::Integer;
  bool has_arithmetic = false;
  bool has_fused_branch = false;
  /// A branch that shares its comparison's slot needs no timing of its own.
  uint32_t timed_links = 0;
  Links links;
  std::vector<Arithmetic> arithmetic;

  void prefetch() const {
    __builtin_prefetch(this);
    __builtin_prefetch(reinterpret_cast<const char*>(this) + alignof(Summary));
  }
};

}  // namespace softpmu
