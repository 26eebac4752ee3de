// SPDX-License-Identifier: GPL-2.0-only
// Those whose data is within the L2, so that the core itself sets their speed.
#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "accuracy/kernels.h"

namespace softpmu::testing {
namespace {

Pair four_sums() {
  return over(
      200, random_values<double>(kSmall, 1, 1000),
      [](const Doubles& values) {
        double sum = 0;
        for (const double value : values) {
          sum += value;
        }
        return sum;
      },
      [](const Doubles& values) {
        std::array<double, 4> sums{};
        for (size_t at = 0; at < values.size(); at += 4) {
          sums = {sums[0] + values[at], sums[1] + values[at + 1], sums[2] + values[at + 2],
                  sums[3] + values[at + 3]};
        }
        return sums[0] + sums[1] + sums[2] + sums[3];
      });
}

Pair mask_for_division() {
  const auto summing = [](auto remainder) {
    return [remainder](const Words32& values) {
      const uint32_t size = hidden(1024U);
      uint32_t sum = 0;
      for (const uint32_t value : values) {
        sum += remainder(value, size);
      }
      return sum;
    };
  };
  return over(100, random_values<uint32_t>(kSmall, 0, UINT32_MAX),
              summing([](uint32_t value, uint32_t size) { return value % size; }),
              summing([](uint32_t value, uint32_t size) { return value & (size - 1); }));
}

Pair plain_for_atomic() {
  const auto adding = [](auto add) {
    return [add](Words32& values) {
      for (uint32_t& value : values) {
        add(value);
      }
      return values[0];
    };
  };
  return over(100, Words32(kSmall),
              adding([](uint32_t& value) { std::atomic_ref(value).fetch_add(3); }),
              adding([](uint32_t& value) { value += 3; }));
}

Pair branchless_filter() {
  return over(
      1, random_values<uint8_t>(kUnlearnable, 0, 255),
      [](const Bytes& values) {
        uint64_t sum = 0;
        for (const uint8_t value : values) {
          if (value >= 128) {
            sum += value;
            asm volatile("");  // or the compiler would remove the branch
          }
        }
        return sum;
      },
      [](const Bytes& values) {
        uint64_t sum = 0;
        for (const uint8_t value : values) {
          sum += value & -(value >> 7);
        }
        return sum;
      });
}

Pair rows_for_columns() {
  constexpr size_t kSide = 200;
  const auto summing = [](size_t outer_step, size_t inner_step) {
    return [=](const Words32& cells) {
      uint32_t sum = 0;
      for (size_t outer = 0; outer < kSide; ++outer) {
        for (size_t inner = 0; inner < kSide; ++inner) {
          sum += cells[outer * outer_step + inner * inner_step];
        }
      }
      return sum;
    };
  };
  return over(10, Words32(kSide * kSide, 1), summing(1, kSide), summing(kSide, 1));
}

Pair register_for_memory() {
  const auto summing = []<typename Sum>() {
    return [](const Doubles& values) {
      Sum sum = 0;
      for (const double value : values) {
        sum = sum + value;
      }
      return double{sum};
    };
  };
  return over(100, random_values<double>(kSmall, 1, 1000), summing.operator()<volatile double>(),
              summing.operator()<double>());
}

template <uint64_t kFactor>
[[gnu::noinline]] uint64_t scaled(uint64_t value) {
  return value * kFactor + 1;
}

Pair calls_sorted_by_type() {
  const auto calling = [](const Bytes& types) {
    static constexpr std::array kMethods{scaled<3>, scaled<5>, scaled<9>, scaled<2>};
    uint64_t value = 1;
    for (const uint8_t type : types) {
      value = kMethods[type](value);
    }
    return value;
  };
  Bytes types = random_values<uint8_t>(kUnlearnable, 0, 3);
  const Kernel before = passes(1, types, calling);
  std::ranges::sort(types);
  return {before, passes(1, types, calling)};
}

Pair vector_count() {
  return over(
      30, random_values<uint8_t>(8 * kSmall, 0, 31),
      [](const Bytes& text) {
        uint64_t count = 0;
        for (const uint8_t each : text) {
          count += each == '\n' ? 1 : 0;
        }
        return count;
      },
      [](const Bytes& text) {
        __m128i counts{};
        for (size_t at = 0; at < text.size(); at += sizeof counts) {
          const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[at]));
          const __m128i found = _mm_cmpeq_epi8(part, _mm_set1_epi8('\n')) & _mm_set1_epi8(1);
          counts += _mm_sad_epu8(found, __m128i{});
        }
        return counts[0] + counts[1];
      });
}

Pair branchless_search() {
  const auto searching = [](auto step) {
    return [step, random = std::minstd_rand()](const Words32& sorted) mutable {
      const auto key = static_cast<uint32_t>(random());
      const uint32_t* base = sorted.data();
      for (size_t half = sorted.size() / 2; half > 0; half /= 2) {
        base = step(base, half, key);
      }
      return base;
    };
  };
  Words32 sorted = random_values<uint32_t>(2 * kSmall, 0, INT32_MAX);
  std::ranges::sort(sorted);
  return over(20'000, sorted, searching([](const uint32_t* base, size_t half, uint32_t key) {
                if (base[half] <= key) {
                  asm volatile("");  // or the compiler would remove the branch
                  return base + half;
                }
                return base;
              }),
              searching([](const uint32_t* base, size_t half, uint32_t key) {
                return base + (half & -static_cast<size_t>(base[half] <= key));
              }));
}

Pair multiply_for_divide() {
  const auto scaling = [](auto scale) {
    return [scale](Doubles& values) {
      const double factor = hidden(1.0000001);
      for (double& value : values) {
        value = scale(value, factor);
      }
      return values[0];
    };
  };
  return over(100, random_values<double>(kSmall, 1, 1000), scaling(std::divides()),
              scaling(std::multiplies()));
}

Pair square_for_root() {
  const auto counting = [](auto is_near) {
    return [is_near](const Doubles& points) {
      uint64_t count = 0;
      for (size_t at = 0; at < points.size(); at += 2) {
        count += is_near(points[at] * points[at] + points[at + 1] * points[at + 1]) ? 1 : 0;
      }
      return count;
    };
  };
  return over(100, random_values<double>(kSmall, 1, 1000),
              counting([](double square) { return std::sqrt(square) < 700; }),
              counting([](double square) { return square < 700 * 700; }));
}

Pair four_histograms() {
  const auto counting = [](size_t last_table) {
    return [last_table, counts = Words32(1024)](const Bytes& values) mutable {
      for (size_t at = 0; at < values.size(); ++at) {
        ++counts[(at & last_table) * 256 + values[at]];
      }
      return counts[0];
    };
  };
  return over(20, Bytes(8 * kSmall, 7), counting(0), counting(3));
}

Pair interchanged_product() {
  constexpr size_t kSide = 72;
  const auto multiplying = []<bool kByRows>() {
    return [](Doubles& cells) {
      const double* left = cells.data();
      const double* right = left + kSide * kSide;
      double* product = &cells[2 * kSide * kSide];
      for (size_t row = 0; row < kSide; ++row) {
        for (size_t middle = 0; middle < kSide; ++middle) {
          for (size_t inner = 0; inner < kSide; ++inner) {
            const size_t column = kByRows ? inner : middle;
            const size_t term = kByRows ? middle : inner;
            product[row * kSide + column] +=
                left[row * kSide + term] * right[term * kSide + column];
          }
        }
      }
      return product[0];
    };
  };
  return over(1, random_values<double>(3 * kSide * kSide, 1, 9), multiplying.operator()<false>(),
              multiplying.operator()<true>());
}

Pair popcount_instruction() {
  return over(
      1, random_values<uint16_t>(kUnlearnable / 4, 0, UINT16_MAX),
      [](const std::vector<uint16_t>& values) {
        uint64_t count = 0;
        for (unsigned value : values) {
          for (; value != 0; value &= value - 1) {
            ++count;
            asm volatile("");  // or the compiler would see what the loop is for
          }
        }
        return count;
      },
      [](const std::vector<uint16_t>& values) {
        uint64_t count = 0;
        for (const unsigned value : values) {
          count += __builtin_popcount(value);
        }
        return count;
      });
}

Pair shorter_hash_chain() {
  return over(
      30, random_values<uint8_t>(8 * kSmall, 0, 255),
      [](const Bytes& text) {
        const uint64_t factor = hidden(1'000'003U);
        uint64_t hash = 0;
        for (const uint8_t each : text) {
          hash = hash * factor + each;
        }
        return hash;
      },
      [](const Bytes& text) {
        const uint64_t factor = hidden(1'000'003U);
        const uint64_t square = hidden(factor * factor);
        uint64_t hash = 0;
        for (size_t at = 0; at < text.size(); at += 2) {
          hash = hash * square + (text[at] * factor + text[at + 1]);
        }
        return hash;
      });
}

}  // namespace

std::vector<Optimisation> core_optimisations() {
  return {{"four-sums", false, four_sums},
          {"mask-for-division", false, mask_for_division},
          {"plain-for-atomic", false, plain_for_atomic},
          {"branchless-filter", false, branchless_filter},
          {"rows-for-columns", false, rows_for_columns},
          {"register-for-memory", false, register_for_memory},
          {"calls-sorted-by-type", false, calls_sorted_by_type},
          {"vector-count", false, vector_count},
          {"branchless-search", false, branchless_search},
          {"multiply-for-divide", true, multiply_for_divide},
          {"square-for-root", true, square_for_root},
          {"four-histograms", false, four_histograms},
          {"interchanged-product", true, interchanged_product},
          {"popcount-instruction", true, popcount_instruction},
          {"shorter-hash-chain", true, shorter_hash_chain}};
}

}  // namespace softpmu::testing
