// SPDX-License-Identifier: GPL-2.0-only
// For profile consumers: main() calls often() four times for each call of seldom().

namespace {
volatile unsigned sink;
}  // namespace

extern "C" [[gnu::noinline]] void often() { sink = 1; }
extern "C" [[gnu::noinline]] void seldom() { sink = 2; }

int main() {
  // Each call takes the same time and the same branches. Otherwise a profile that is sampled by
  // cycles would see some calls more than their share, as it does on silicon.
  for (unsigned turn = 0; turn < 3'000'000; ++turn) {
    often();
    often();
    seldom();
    often();
    often();
  }
}
