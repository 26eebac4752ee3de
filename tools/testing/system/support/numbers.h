// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

namespace softpmu::testing {

/// The first group of each match.
inline std::vector<double> numbers(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  std::vector<double> found;
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
       ++match) {
    found.push_back(std::stod(match->str(1)));
  }
  return found;
}

inline double first_number(const std::string& text, const std::string& pattern) {
  const std::vector<double> found = numbers(text, pattern);
  if (found.empty()) {
    throw std::runtime_error("nothing matches '" + pattern + "' in:\n" + text);
  }
  return found.front();
}

}  // namespace softpmu::testing
