// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "guest/support/perf_event.h"
#include "guest/support/places.h"

namespace softpmu::testing {

/// Takes its period and one more for each sample, as do the others.
constexpr uint64_t kInstructions = 0x00c0;
/// Takes exactly its period, on the one counter that it may use. Sapphire Rapids has no such event.
constexpr uint64_t kExactInstructions = 0x01c0;
constexpr uint64_t kCycles = 0x003c;
constexpr uint64_t kBranches = 0x04c4;
constexpr uint64_t kReturns = 0x08c4;
constexpr uint64_t kSlowLoads = 0x01cd;
constexpr uint64_t kAllLoads = 0x81d0;
constexpr uint64_t kAllStores = 0x82d0;

inline bool has_adaptive_pebs() {
  static const bool kHas = has_pmu_file("cpu", "events/slots");
  return kHas;
}

inline bool has_split_latency() {
  static const bool kHas = has_pmu_file("cpu", "events/topdown-heavy-ops");
  return kHas;
}

/// Later processors have dropped two of the codes above, as any event can now be precise.
inline uint64_t code_here(uint64_t event) {
  constexpr uint64_t kArchitecturalBranches = 0x00c4;
  if (event == kBranches && has_adaptive_pebs()) {
    return kArchitecturalBranches;
  }
  return event == kExactInstructions && has_split_latency() ? kInstructions : event;
}

/// Counts in user space only. With a suitable `sample_type`, it is a large PEBS event.
inline perf_event_attr pebs(uint64_t event, uint64_t period, uint64_t sample_type = 0) {
  perf_event_attr attr =
      make_attr(PERF_TYPE_RAW, code_here(event), period, PERF_SAMPLE_IP | sample_type);
  attr.precise_ip = 2;
  attr.exclude_kernel = 1;
  return attr;
}

inline perf_event_attr every_nth_instruction(uint64_t count, uint64_t sample_type = 0) {
  return pebs(kExactInstructions, has_split_latency() ? count - 1 : count, sample_type);
}

/// On Ice Lake one of two events for instructions would take the fixed counter, whose records come
/// an instruction sooner. So there, twins count ops.
inline bool twins_count_ops() { return has_adaptive_pebs() && !has_split_latency(); }

inline uint64_t instructions_for_twins() {
  constexpr uint64_t kRetiredOps = 0x02c2;
  return twins_count_ops() ? kRetiredOps : kInstructions;
}

/// The loop's two instructions are fused into one op.
inline void count_two_million_for_twins() { count_down(twins_count_ops() ? 2'000'000 : 1'000'000); }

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
