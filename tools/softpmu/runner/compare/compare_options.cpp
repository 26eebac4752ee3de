// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/compare_options.h"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "common/text.h"

namespace softpmu {
namespace {

const char* suffix_of(Mode mode) {
  return std::array{":u", ":k", ""}.at(static_cast<size_t>(mode));
}

}  // namespace

const char* name_of(Count count) { return kCountNames.at(static_cast<size_t>(count)); }

const char* name_of(Mode mode) {
  return std::array{"user", "kernel", "all"}.at(static_cast<size_t>(mode));
}

std::string Metric::name() const { return std::string(name_of(count)) + suffix_of(mode); }

std::string Metric::event() const {
  return std::string(count == Count::Mispredicts ? "branch-misses" : name_of(count)) +
         suffix_of(mode);
}

Metric parse_metric(const std::string& text) {
  for (const Count count : kCounts) {
    for (const Mode mode : kModes) {
      const Metric metric{count, mode};
      if (lower_case(text) == metric.name() || lower_case(text) == metric.event()) {
        return metric;
      }
    }
  }
  throw std::runtime_error(fmt::format("--metric: '{}' is not one of {}, with :u, :k or neither",
                                       text, fmt::join(kCountNames, ", ")));
}

// Without its sign, 0.01 could mean either 1% or 0.01%.
double parse_limit(const std::string& text) {
  const double percent =
      text.ends_with('%') ? parse_fraction(text.substr(0, text.size() - 1)).value_or(-1) : -1;
  if (!std::isfinite(percent) || percent < 0) {
    throw std::runtime_error(
        fmt::format("--fail-above: '{}' is not a percentage, such as 1% or 0.5%", text));
  }
  return percent;
}

}  // namespace softpmu
