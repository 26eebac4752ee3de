// SPDX-License-Identifier: GPL-2.0-only
// A tiny interpreter. Only a profile tells that it nearly always adds, and seldom does a chore.
#include <array>
#include <cstdint>
#include <cstdio>

using Operation = uint64_t (*)(uint64_t);

uint64_t add(uint64_t value) { return value + 3; }
uint64_t scramble(uint64_t value) { return value * 0x9e3779b97f4a7c15; }

[[gnu::noinline]] uint64_t tidy_up(uint64_t value) {
  static volatile uint64_t calls;
  calls = calls + 1;
  return value + 16;
}

[[gnu::noinline]] uint64_t carry(uint64_t value) { return value + (value >> 32); }

[[gnu::noinline]] uint64_t interpret(const std::array<Operation, 64>& program, uint64_t value) {
  for (const Operation operation : program) {
    if (value % 1021 < 4) {
      value = carry(value);
    }
    value = operation(value);
    if (value % 4096 < 16) {
      value = tidy_up(value);
    }
  }
  return value;
}

int main(int argc, char** /*argv*/) {
  std::array<Operation, 64> program{};
  program.fill(add);
  program.at(argc) = scramble;
  uint64_t value = 1;
  for (int round = 0; round < 30'000; ++round) {
    value = interpret(program, value);
  }
  std::printf("result %lu\n", value);
}
