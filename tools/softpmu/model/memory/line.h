// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

namespace softpmu {

constexpr unsigned kLineShift = 6;
constexpr uint64_t kLineSize = uint64_t{1} << kLineShift;
constexpr uint32_t kLinesPerPage = 4096 / kLineSize;

/// The number of a cache line of physical memory.
enum class Line : uint32_t {};

/// A cache's tags have room for no more.
constexpr uint32_t kAddressableLines = 0x7f000000;

constexpr Line line_at(uint64_t phys_addr) { return static_cast<Line>(phys_addr >> kLineShift); }

/// What a cache has of a line.
enum class Copy : uint8_t { None, Clean, Modified };

}  // namespace softpmu
