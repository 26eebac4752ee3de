// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/enum_table.h"

namespace softpmu {

/// Where a line came from. A peer is another core that shares the L3. A near cache is in another
/// core complex of this node, and a far one is in another node.
enum class Level : uint8_t {
  L1,
  L2,
  L3,
  Peer,
  PeerModified,
  NearCache,
  NearModified,
  FarCache,
  FarModified,
  Dram,
  FarDram,
  Io,
};

constexpr size_t kLevels = static_cast<size_t>(Level::Io) + 1;

template <typename Value>
using ByLevel = EnumTable<Level, kLevels, Value>;

constexpr bool misses_l3(Level level) { return level >= Level::NearCache; }

/// 0 for the L1, 1 for the L2, 2 within the L3's complex, and 3 beyond.
constexpr unsigned distance_of(Level level) {
  return level <= Level::L2 ? static_cast<unsigned>(level) : (misses_l3(level) ? 3 : 2);
}

constexpr bool was_modified(Level level) {
  return level == Level::PeerModified || level == Level::NearModified ||
         level == Level::FarModified;
}

constexpr bool is_far(Level level) {
  return level == Level::FarCache || level == Level::FarModified || level == Level::FarDram;
}

}  // namespace softpmu
