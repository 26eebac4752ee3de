// SPDX-License-Identifier: GPL-2.0-only
// Runs that are timed by the host's clock. Each has a figure for each of its programs, by name.
#pragma once

#include "bench/cases.h"

namespace softpmu::testing {

/// All the programs together, with perf's start and finish.
constexpr const char* kTotal = "whole";
/// The geometric mean of the programs.
constexpr const char* kMean = "mean";
/// These two are only for a guest with `has_statistics`.
constexpr const char* kHeap = "heap";
constexpr const char* kSamples = "samples";

struct TimedGuest {
  /// It takes the arguments of `softpmu`.
  std::string launcher = kRunner;
  std::string cpu;
  Words options{};
  /// A perf command that runs the programs, with a space at its end.
  std::string tool{};
  /// It must take samples. This switches the whole model on, whatever the tool counts.
  bool has_statistics = false;
  /// A directory for the host's profile of it, if not empty.
  std::filesystem::path profiles{};
};

Run in_guest(const std::string& name, const TimedGuest& guest, const std::vector<Program>& list);
/// `tool` goes before each program.
Run on_host(const std::string& name, const std::string& tool, const std::vector<Program>& list);
/// Has only kTotal.
Run whole_command(const std::string& name, const Words& command);

}  // namespace softpmu::testing
