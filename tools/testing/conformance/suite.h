// SPDX-License-Identifier: GPL-2.0-only
// Runs perf's own test suite in a guest, and reads what it left.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>

#include "support/process.h"

namespace softpmu::testing {

struct Guest {
  std::string preset;
  std::string kernel;

  bool operator==(const Guest&) const = default;
  bool operator<(const Guest& other) const {
    return std::tie(preset, kernel) < std::tie(other.preset, other.kernel);
  }
  [[nodiscard]] std::string name() const { return preset + "-" + kernel; }
  /// Such a guest also has mainline's perf, with all our patches to it or with none.
  [[nodiscard]] bool is_mainline_from_source() const { return kernel.starts_with("mainline-"); }
  /// For a kernel with our patches, the same without them.
  [[nodiscard]] std::string unpatched_kernel() const {
    return is_mainline_from_source() ? "mainline-stock" : "stock";
  }
};

struct Selection {
  /// Only the tests with one of these in their names; all of them if there is none.
  Words wanted;
  /// Whole names of tests that run only if they are wanted.
  Words left_out;
  /// Whole names of tests that have several tries.
  Words racy;
  /// Whole names of tests for which a skip is a failure.
  Words must_pass;
  /// Names of tests and subtests that need not run. A test with another subtest runs whole.
  Words settled{};
};

enum class Verdict : uint8_t { Passed, Skipped, Failed, NotRun };

struct Outcome {
  Verdict verdict = Verdict::NotRun;
  /// What perf printed beside a skip, if anything.
  std::string remark;
  std::string output;
};

constexpr int kRacyTestTries = 20;

/// By name. A subtest's is "test: subtest".
using Outcomes = std::map<std::string, Outcome>;

/// Runs the tests, unless the directory has their log already. A test with no verdict has failed,
/// and a guest that warns, panics or runs out of time adds a failure of its own.
Outcomes run_suite(const Guest& guest, const Selection& selection,
                   const std::filesystem::path& logs);

}  // namespace softpmu::testing
