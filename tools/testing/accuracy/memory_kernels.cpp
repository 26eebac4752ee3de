// SPDX-License-Identifier: GPL-2.0-only
// Those whose data is far beyond any L3.
#include "accuracy/kernels.h"
#include "workloads/memory.h"

namespace softpmu::testing {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kLines = size_t{1} << 23;
constexpr size_t kWordsInALine = kLineBytes / sizeof(uint64_t);

/// Visits every line once, in an order that no prefetcher knows.
constexpr uint64_t next_line(uint64_t line) { return (line * 1'664'525 + 1'013'904'223) % kLines; }

/// The first word of each line has the number of the next. All the kernels share it.
uint64_t* words() {
  static const Mapping kMapping(kLines * kLineBytes, k2M);
  static uint64_t* const kWords = [] {
    auto* first = reinterpret_cast<uint64_t*>(kMapping.data());
    for (uint64_t line = 0; line < kLines; ++line) {
      first[line * kWordsInALine] = next_line(line);
    }
    return first;
  }();
  return kWords;
}

/// Takes `count` steps. Each gives the next place, and a kernel goes on where the last stopped.
Kernel walking(unsigned count, auto step) {
  return [count, step, data = words()] {
    static uint64_t place = std::random_device()() % kLines;
    uint64_t at = place;
    uint64_t sum = 0;
    for (unsigned turn = 0; turn < count; ++turn) {
      at = step(data, at, sum);
    }
    place = at;
    keep(sum);
  };
}

Kernel random_reads(unsigned count) {
  return walking(count, [](const uint64_t* data, uint64_t line, uint64_t& sum) {
    sum += data[line * kWordsInALine];
    return next_line(line);
  });
}

Kernel strided_reads(unsigned count, uint64_t words_apart) {
  return walking(count, [words_apart](const uint64_t* data, uint64_t word, uint64_t& sum) {
    sum += data[word];
    return (word + words_apart) % (kLines * kWordsInALine);
  });
}

Pair indices_for_list() {
  return {walking(kLinesInACall, [](const uint64_t* data, uint64_t line,
                                    uint64_t& /*sum*/) { return data[line * kWordsInALine]; }),
          random_reads(kLinesInACall)};
}

Pair lines_in_order() {
  return {random_reads(kLinesInACall), strided_reads(kLinesInACall, kWordsInALine)};
}

Pair arrays_for_records() {
  constexpr unsigned kSteps = 100'000;
  return {strided_reads(kSteps, 4 * kWordsInALine), strided_reads(kSteps, 1)};
}

uint64_t mixed(uint64_t value) {
#pragma GCC unroll 16
  for (int round = 0; round < 16; ++round) {
    value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
  }
  return value;
}

Pair software_prefetch() {
  constexpr unsigned kSteps = 20'000;
  const auto hashing = []<bool kPrefetches>() {
    return [](const uint64_t* data, uint64_t line, uint64_t& sum) {
      uint64_t later = line;
#pragma GCC unroll 12
      for (int step = 0; step < 12 && kPrefetches; ++step) {
        later = later * 1'664'525 + 1'013'904'223;
      }
      if (kPrefetches) {
        __builtin_prefetch(&data[later % kLines * kWordsInALine]);
      }
      sum += mixed(data[line * kWordsInALine]);
      return next_line(line);
    };
  };
  return {walking(kSteps, hashing.operator()<false>()),
          walking(kSteps, hashing.operator()<true>())};
}

Pair updates_in_order() {
  constexpr unsigned kSteps = 100'000;
  return {walking(kSteps,
                  [](uint64_t* data, uint64_t line, uint64_t& /*sum*/) {
                    ++data[line * kWordsInALine + 1];
                    return next_line(line);
                  }),
          walking(kSteps, [](uint64_t* data, uint64_t line, uint64_t& /*sum*/) {
            ++data[line * kWordsInALine + 1];
            return (line + 1) % kLines;
          })};
}

}  // namespace

std::vector<Optimisation> memory_optimisations() {
  return {{"indices-for-list", false, indices_for_list},
          {"lines-in-order", false, lines_in_order},
          {"arrays-for-records", false, arrays_for_records},
          {"software-prefetch", false, software_prefetch},
          {"updates-in-order", true, updates_in_order}};
}

}  // namespace softpmu::testing
