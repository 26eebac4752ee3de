// SPDX-License-Identifier: GPL-2.0-only
// What the benchmark compares. Everything runs in the working directory.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bench/comparison.h"
#include "support/process.h"

namespace softpmu::testing {

constexpr const char* kRunner = BUILD_DIR "/bin/softpmu";

/// A named shell command.
struct Program {
  std::string name;
  std::string command;
};

/// Copies in the programs and their input.
void furnish_directory();
/// One bound by memory, one by branches, and one mixed. At scale 1, each takes Cachegrind some
/// seconds.
std::vector<Program> programs(const std::string& cpu, double scale);
/// An SQL engine, an interpreter and a compiler, which have much code and many calls. On arm64,
/// they need a root with g++.
std::vector<Program> large_programs(double scale);
/// A program of ours, as the guest of this preset finds it.
std::string own_program(const std::string& cpu, const std::string& name);

struct Settings {
  double scale = 1;
  /// Where to save the host's profile of each guest that has the model, if not empty.
  std::filesystem::path profiles;
  /// Another build's `softpmu`, against which to time the start, if not empty.
  std::filesystem::path baseline;
};

std::vector<Comparison> driver_costs(double scale);
std::vector<Comparison> model_speed(const Settings& settings);

}  // namespace softpmu::testing
