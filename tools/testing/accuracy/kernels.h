// SPDX-License-Identifier: GPL-2.0-only
// Textbook optimisations, each as a small loop before and after.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace softpmu::testing {

/// Each call does the same amount of work. One whose data is beyond the L3 goes on to new data.
using Kernel = std::function<void()>;

struct Pair {
  Kernel before;
  Kernel after;
};

struct Optimisation {
  std::string name;
  /// No value or rule of the model may be chosen by looking at it.
  bool held_out;
  /// Makes the data.
  Pair (*prepare)();
};

/// How many lines each of the kernels of indices-for-list and of lines-in-order reads.
constexpr unsigned kLinesInACall = 50'000;

std::vector<Optimisation> core_optimisations();
std::vector<Optimisation> algorithm_optimisations();
std::vector<Optimisation> memory_optimisations();

/// The compiler must make the value, and must assume that memory has changed.
inline void keep(auto value) { asm volatile("" : : "g"(value) : "memory"); }

/// The value again, but the compiler can no longer see it.
template <typename Value>
Value hidden(Value value) {
  const volatile Value copy = value;
  return copy;
}

template <typename Value>
std::vector<Value> random_values(size_t count, uint64_t least, uint64_t most) {
  std::mt19937_64 random(count);
  std::vector<Value> values(count);
  for (Value& value : values) {
    value = static_cast<Value>(least + random() % (most - least + 1));
  }
  return values;
}

/// A kernel that makes several passes over its own copy of the data.
template <typename Data>
Kernel passes(unsigned count, Data data, auto pass) {
  return [count, data = std::move(data), pass = std::move(pass)]() mutable {
    for (unsigned turn = 0; turn < count; ++turn) {
      keep(pass(data));
    }
  };
}

using Doubles = std::vector<double>;
using Words32 = std::vector<uint32_t>;
using Bytes = std::vector<uint8_t>;

constexpr size_t kSmall = 2048;
/// More random branches than any predictor can learn.
constexpr size_t kUnlearnable = 200'000;

Pair over(unsigned count, const auto& data, auto before, auto after) {
  return {passes(count, data, std::move(before)), passes(count, data, std::move(after))};
}

}  // namespace softpmu::testing
