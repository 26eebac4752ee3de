// SPDX-License-Identifier: GPL-2.0-only
// Sums a grid in the wrong order, or with -DMENDED in the right one.
#include <array>
#include <cstdio>

constexpr size_t kSide = 1024;
using Grid = std::array<std::array<int, kSide>, kSide>;

extern "C" [[gnu::noinline]] long sum(const Grid& grid) {
  long total = 0;
  for (size_t outer = 0; outer < kSide; ++outer) {
    for (size_t inner = 0; inner < kSide; ++inner) {
#ifdef MENDED
      total += grid[outer][inner];
#else
      total += grid[inner][outer];
#endif
    }
  }
  return total;
}

int main() {
  static Grid grid;
  for (int round = 1; round <= 2; ++round) {
    for (auto& row : grid) {
      row.fill(round);
    }
    std::printf("%ld\n", sum(grid));
  }
}
