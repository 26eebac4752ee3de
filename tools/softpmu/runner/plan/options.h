// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/options/model_options.h"

namespace softpmu {

constexpr int kTimedOut = 124;
constexpr int kOwnFailure = 125;

constexpr uint64_t kMiB = uint64_t{1} << 20;

/// The exception level at which an arm64 kernel is entered, and what it then makes of EL2.
enum class Boot { El1, Vhe, Nvhe };

/// What the guest's time follows.
enum class GuestClock { Host, Model };

/// What CPUID says that an x86 processor is.
struct CpuId {
  uint32_t family;
  uint32_t model;
};

/// The command line of `softpmu run`.
struct RunOptions {
  Preset cpu;
  std::optional<CpuId> cpu_id;
  std::string kernel = "ours";
  std::optional<Boot> boot;
  std::optional<std::string> perf;
  /// Only if it is not the installation's.
  std::optional<std::string> root;
  GuestClock clock = GuestClock::Host;
  unsigned smp = 1;
  unsigned nodes = 1;
  uint32_t user = 0;
  std::optional<std::string> replay;
  uint64_t memory = 2048 * kMiB;
  ModelOptions model;
  std::vector<std::string> writable;
  /// The working directory only seems writable. `softpmu compare` sets it.
  bool throws_writes_away = false;
  std::optional<double> timeout;
  std::optional<std::string> stats;
  std::optional<std::string> gdb;
  std::vector<std::string> append;
  bool dry_run = false;
  bool verbose = false;
  std::vector<std::string> command;
};

}  // namespace softpmu
