// SPDX-License-Identifier: GPL-2.0-only
// Memory and loops whose behaviour is known exactly.
#pragma once

#include <cstddef>
#include <cstdint>

namespace softpmu::testing {

constexpr size_t k4K = size_t{1} << 12;
constexpr size_t k2M = size_t{1} << 21;
constexpr size_t k1G = size_t{1} << 30;

/// Anonymous memory in pages of exactly one size. 1G pages must be reserved at boot.
class Mapping {
 public:
  Mapping(size_t bytes, size_t page_size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { unmap(); }

  /// Links the first `bytes` into one cycle of cache lines in random order, and returns a link.
  void* link_lines(size_t bytes);
  void unmap();

  [[nodiscard]] char* data() const { return data_; }

 private:
  void* reserved_;
  size_t reserved_bytes_;
  char* data_;
};

}  // namespace softpmu::testing

// These have C names, which a test can look for in perf's output.
extern "C" {

/// Follows `steps` links, at three instructions a step. Its loop's only access is at `chase_load`.
void* chase(void* link, uint64_t steps);
extern const uint64_t chase_load;

/// Runs two instructions a turn, and touches no memory.
void count_down(uint64_t turns);

/// Each turn takes every kind of branch, and one at random. Its callees end at `branch_walk_end`.
void branch_walk(uint64_t turns);
extern const uint64_t branch_walk_end;

#ifdef __x86_64__
/// At `probe_load`, RAX becomes each value in turn and ZF says whether it is zero. The next
/// instructions change both.
void probe_values(const uint64_t* values, uint64_t count);
extern const uint64_t probe_load;

/// descend_1 calls descend_2, and so on to descend_48. Each first calls count_down(turns).
void descend_1(uint64_t turns);
#endif
}
