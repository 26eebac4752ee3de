// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace softpmu::testing {

struct Function {
  /// Its file's name and its address there. Debian's programs have few symbols.
  std::string place;
  std::string symbol;
  uint64_t samples = 0;
};

/// A recording's functions, hottest first. Their bounds come from the files' unwinding tables.
std::vector<Function> functions_in(const std::string& recording);

}  // namespace softpmu::testing
