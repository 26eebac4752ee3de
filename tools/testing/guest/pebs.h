// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "guest/perf_event.h"
#include "guest/places.h"

namespace softpmu::testing {

/// Takes its period and one more for each sample, as do the others.
constexpr uint64_t kInstructions = 0x00c0;
/// Takes exactly its period, and runs on counter 1 only.
constexpr uint64_t kExactInstructions = 0x01c0;
constexpr uint64_t kBranches = 0x04c4;
constexpr uint64_t kReturns = 0x08c4;
constexpr uint64_t kSlowLoads = 0x01cd;
constexpr uint64_t kAllLoads = 0x81d0;
constexpr uint64_t kAllStores = 0x82d0;

/// Counts in user space only. With a suitable `sample_type`, it is a large PEBS event.
inline perf_event_attr pebs(uint64_t event, uint64_t period, uint64_t sample_type = 0) {
  perf_event_attr attr = make_attr(PERF_TYPE_RAW, event, period, PERF_SAMPLE_IP | sample_type);
  attr.precise_ip = 2;
  attr.exclude_kernel = 1;
  return attr;
}

inline perf_event_attr slow_loads(uint64_t cycles, uint64_t period, uint64_t sample_type = 0) {
  perf_event_attr attr = pebs(kSlowLoads, period, sample_type);
  attr.config1 = cycles;
  return attr;
}

/// Rules out auto-reload, so that each record interrupts and the driver restarts the counter.
inline perf_event_attr one_at_a_time(perf_event_attr attr) {
  attr.wakeup_events = 1'000'000;
  return attr;
}

/// Two events alike in a group, which overflow on the same instructions.
struct Twins {
  explicit Twins(const perf_event_attr& attr)
      : first(attr), second(enabled(attr), {.group = first.fd()}) {}

  static perf_event_attr enabled(perf_event_attr attr) {
    attr.disabled = 0;
    return attr;
  }

  PerfEvent first;
  PerfEvent second;
};

}  // namespace softpmu::testing
