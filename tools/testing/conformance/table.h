// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "conformance/suite.h"

namespace softpmu::testing {

using Results = std::map<Guest, Outcomes>;

/// Why tests do not pass. A reason holds only for output that has its evidence.
class Reasons {
 public:
  explicit Reasons(const std::filesystem::path& file);

  [[nodiscard]] Selection selection(const Guest& guest, const Words& wanted) const;
  /// A list, in reStructuredText.
  [[nodiscard]] std::string racy_tests(const Results& results) const;
  /// Empty if neither the file nor perf has one.
  [[nodiscard]] std::string reason_for(const Guest& guest, const std::string& test,
                                       const Outcome& outcome) const;

 private:
  struct Entry {
    std::string reason;
    /// By the test's name.
    std::multimap<std::string, std::string> evidence;
    /// These need no evidence, because they are never started.
    Words left_out;
    Words racy;
    /// No reason excuses these.
    Words must_pass;
    /// Each is empty for all.
    Words presets;
    Words kernels;
    /// Guests, as PRESET-KERNEL.
    Words except;

    [[nodiscard]] bool covers(const Guest& guest) const;
  };

  std::vector<Entry> entries_;
};

/// One line for each test that only stock passes, and for each result that has no reason.
Words objections(const Results& results, const Reasons& reasons);

/// In reStructuredText.
std::string page(const Results& results, const Reasons& reasons);

}  // namespace softpmu::testing
