// SPDX-License-Identifier: GPL-2.0-only
// What `make accuracy` measured, and what follows from it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "accuracy/profile.h"

namespace softpmu::testing {

struct Cycles {
  double host;
  double model;

  [[nodiscard]] double ratio() const { return model / host; }
};

struct PairResult {
  std::string name;
  Cycles before;
  Cycles after;
};

struct ProgramResult {
  std::string name;
  Cycles cycles;
  std::vector<Function> on_host;
  std::vector<Function> in_model;
};

struct Half {
  std::vector<PairResult> pairs;
  std::vector<ProgramResult> programs;
};

/// Every figure, with a "summary" that says whether each target is met.
nlohmann::ordered_json judge(const Half& half);
/// The same as a table.
std::string table_of(const nlohmann::ordered_json& judged);

}  // namespace softpmu::testing
