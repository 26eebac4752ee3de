// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "guest/perf_event.h"
#include "workloads/memory.h"

namespace softpmu::testing {

constexpr uint64_t kCountOps = uint64_t{1} << 19;

/// Counts ops, so that the number of samples follows from the program alone.
inline perf_event_attr ibs_op(uint64_t period, uint64_t sample_type = 0) {
  return make_attr(pmu_type("ibs_op"), kCountOps, period, PERF_SAMPLE_IP | sample_type);
}

inline perf_event_attr ibs_fetch(uint64_t period, uint64_t sample_type = 0) {
  return make_attr(pmu_type("ibs_fetch"), 0, period, PERF_SAMPLE_IP | sample_type);
}

inline Samples at_chase_load(Samples samples) {
  std::erase_if(samples, [](const Sample& sample) { return sample.ip != chase_load; });
  return samples;
}

}  // namespace softpmu::testing
