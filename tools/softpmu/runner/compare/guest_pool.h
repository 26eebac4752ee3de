// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runner/plan/options.h"

namespace softpmu {

/// All that `softpmu run` does, returning its status.
using RunGuest = std::function<int(const RunOptions&)>;

struct GuestResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs guests side by side, each from a process of its own with no input, and shows progress.
class GuestPool {
 public:
  /// `expected` is how many guests there will be in all. With no `jobs`, each core has one.
  GuestPool(RunGuest run, unsigned jobs, size_t expected);

  /// Gives the results in the guests' order. Once one has failed, the others are stopped, and
  /// their results are empty.
  std::vector<GuestResult> run(std::span<const RunOptions> guests);

 private:
  void show_progress(bool is_last) const;

  RunGuest run_;
  unsigned jobs_;
  size_t expected_;
  size_t finished_ = 0;
};

}  // namespace softpmu
