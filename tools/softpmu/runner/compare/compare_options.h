// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace softpmu {

enum class Count : uint8_t { Instructions, Cycles, CacheMisses, Mispredicts };
inline constexpr std::array kCounts{Count::Instructions, Count::Cycles, Count::CacheMisses,
                                    Count::Mispredicts};
inline constexpr std::array kCountNames{"instructions", "cycles", "cache-misses", "mispredicts"};

enum class Mode : uint8_t { User, Kernel, All };
inline constexpr std::array kModes{Mode::User, Mode::Kernel, Mode::All};

const char* name_of(Count count);
const char* name_of(Mode mode);

struct Metric {
  Count count = Count::Cycles;
  Mode mode = Mode::All;

  /// As --metric takes it.
  [[nodiscard]] std::string name() const;
  /// As perf takes it.
  [[nodiscard]] std::string event() const;
};

/// With fewer, some count would have only one run, and so no spread.
constexpr unsigned kLeastRuns = 3;
constexpr unsigned kMostRuns = 1000;

/// What `softpmu compare` takes beyond the options of `softpmu run`.
struct CompareOptions {
  std::vector<std::string> commands;
  std::vector<std::string> names;
  Metric metric;
  /// In percent.
  std::optional<double> limit;
  unsigned runs = 6;
  unsigned warmups = 0;
  std::string prepare;
  /// 0 for one on each core.
  unsigned jobs = 0;
  std::optional<std::string> json;
  std::optional<std::string> markdown;
};

/// Each throws std::runtime_error, naming its option.
Metric parse_metric(const std::string& text);
double parse_limit(const std::string& text);

}  // namespace softpmu
