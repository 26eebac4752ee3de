// SPDX-License-Identifier: GPL-2.0-only
// Those that swap one algorithm or structure for another. Their data is within the L2.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "accuracy/kernels.h"

namespace softpmu::testing {
namespace {

Pair estrin_for_horner() {
  const auto summing = [](auto polynomial) {
    return [polynomial](const Doubles& values) {
      double sum = 0;
      for (const double value : values) {
        sum += polynomial(value);
      }
      return sum;
    };
  };
  return over(50, random_values<double>(kSmall, 1, 9), summing([](double x) {
                return ((((((3 * x + 5) * x + 7) * x + 9) * x + 11) * x + 13) * x + 15) * x + 17;
              }),
              summing([](double x) {
                const double square = x * x;
                return ((3 * x + 5) * square + (7 * x + 9)) * (square * square) +
                       ((11 * x + 13) * square + (15 * x + 17));
              }));
}

[[gnu::noinline]] unsigned weight_by_branches(uint8_t letter) {
  if (letter < 32) {
    return hidden(1U);
  }
  if (letter < 96) {
    return hidden(3U);
  }
  return letter < 200 ? hidden(7U) : hidden(9U);
}

Pair table_for_branches() {
  std::array<unsigned, 256> table{};
  std::ranges::generate(table, [letter = 0]() mutable { return weight_by_branches(letter++); });
  const auto summing = [](auto weight) {
    return [weight](const Bytes& text) {
      unsigned sum = 0;
      for (const uint8_t each : text) {
        sum += weight(each);
      }
      return sum;
    };
  };
  return over(1, random_values<uint8_t>(kUnlearnable, 0, 255), summing(weight_by_branches),
              summing([table](uint8_t each) { return table[each]; }));
}

uint32_t clamped(uint32_t value) { return std::clamp(value, 100U, 900U); }
[[gnu::noinline]] uint32_t clamped_by_a_call(uint32_t value) { return clamped(value); }

Pair inlined_call() {
  const auto summing = []<auto kFunction>() {
    return [](const Words32& values) {
      uint32_t sum = 0;
      for (const uint32_t value : values) {
        sum += kFunction(value);
      }
      return sum;
    };
  };
  return over(100, random_values<uint32_t>(kSmall, 0, 1000),
              summing.operator()<clamped_by_a_call>(), summing.operator()<clamped>());
}

Pair memcpy_for_loop() {
  constexpr size_t kHalf = 4 * kSmall + 64;
  return over(
      50, Bytes(2 * kHalf),
      [](Bytes& bytes) {
        volatile uint8_t* data = bytes.data();
        for (size_t at = 0; at < kHalf; ++at) {
          data[kHalf + at] = data[at];
        }
        return bytes[0];
      },
      [](Bytes& bytes) { return std::memcpy(&bytes[kHalf], bytes.data(), hidden(kHalf)); });
}

constexpr uint32_t crc_by_bits(uint32_t crc) {
  for (int bit = 0; bit < 8; ++bit) {
    crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
  }
  return crc;
}

Pair crc_table() {
  std::array<uint32_t, 256> table{};
  std::ranges::generate(table, [byte = 0]() mutable { return crc_by_bits(byte++); });
  const auto checking = [](auto step) {
    return [step](const Bytes& text) {
      uint32_t crc = 0;
      for (const uint8_t each : text) {
        crc = step(crc ^ each);
      }
      return crc;
    };
  };
  return over(5, random_values<uint8_t>(8 * kSmall, 0, 255),
              checking([](uint32_t crc) { return crc_by_bits(crc); }),
              checking([table](uint32_t crc) { return crc >> 8 ^ table[crc & 0xff]; }));
}

Pair quicksort_for_insertion() {
  const auto sorting = [](auto sort) {
    return [sort, random = std::minstd_rand()](Words32& values) mutable {
      std::ranges::generate(values, std::ref(random));
      sort(values);
      return values[0];
    };
  };
  return over(10, Words32(kSmall / 2), sorting([](Words32& values) {
                for (size_t next = 1; next < values.size(); ++next) {
                  const uint32_t value = values[next];
                  size_t at = next;
                  for (; at > 0 && values[at - 1] > value; --at) {
                    values[at] = values[at - 1];
                  }
                  values[at] = value;
                }
              }),
              sorting([](Words32& values) { std::ranges::sort(values); }));
}

Pair array_for_list() {
  struct Node {
    uint64_t next;
    uint64_t value;
  };
  using Nodes = std::vector<Node>;
  Nodes nodes(8 * kSmall);
  for (size_t at = 0; at < nodes.size(); ++at) {
    nodes[at] = {.next = (at * 1'664'525 + 1'013'904'223) % nodes.size(), .value = at};
  }
  const auto summing = [](auto next) {
    return [next](const Nodes& list) {
      uint64_t sum = 0;
      for (uint64_t step = 0, at = 0; step < list.size(); ++step, at = next(list[at], at)) {
        sum += list[at].value;
      }
      return sum;
    };
  };
  return over(10, nodes, summing([](const Node& node, uint64_t /*at*/) { return node.next; }),
              summing([](const Node& /*node*/, uint64_t at) { return at + 1; }));
}

Pair binary_gcd() {
  const auto reducing = [](auto divisor) {
    return [divisor, random = std::minstd_rand()](uint32_t& /*unused*/) mutable {
      const uint32_t first = random() | 1;
      return divisor(first, random() | 1);
    };
  };
  return over(10'000, uint32_t{0}, reducing([](uint32_t first, uint32_t second) {
                while (second != 0) {
                  first = std::exchange(second, first % second);
                }
                return first;
              }),
              reducing([](uint32_t first, uint32_t second) {
                while (first != second) {
                  const uint32_t difference = std::max(first, second) - std::min(first, second);
                  second = std::min(first, second);
                  first = difference >> std::countr_zero(difference);
                }
                return first;
              }));
}

}  // namespace

std::vector<Optimisation> algorithm_optimisations() {
  return {{"estrin-for-horner", true, estrin_for_horner},
          {"table-for-branches", true, table_for_branches},
          {"inlined-call", false, inlined_call},
          {"memcpy-for-loop", true, memcpy_for_loop},
          {"crc-table", true, crc_table},
          {"quicksort-for-insertion", true, quicksort_for_insertion},
          {"array-for-list", true, array_for_list},
          {"binary-gcd", true, binary_gcd}};
}

}  // namespace softpmu::testing
