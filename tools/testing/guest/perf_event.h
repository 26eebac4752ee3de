// SPDX-License-Identifier: GPL-2.0-only
// perf_event_open() and its ring buffer, by the UAPI header alone.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/posix.h"

namespace softpmu::testing {

/// A PERF_RECORD_SAMPLE. Fields that were not asked for are zero or empty.
struct Sample {
  uint16_t misc = 0;
  uint64_t ip = 0;
  uint32_t tid = 0;
  uint64_t addr = 0;
  uint32_t cpu = 0;
  uint64_t period = 0;
  std::vector<uint64_t> callchain;
  std::vector<uint8_t> raw;
  uint64_t hw_idx = 0;
  std::vector<perf_branch_entry> branches;
  std::vector<uint64_t> user_regs;
  perf_sample_weight weight{};
  perf_mem_data_src data_src{};
  uint64_t phys_addr = 0;
  uint64_t data_page_size = 0;
  uint64_t code_page_size = 0;

  [[nodiscard]] bool in_user_mode() const {
    return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
  }
};

using Samples = std::vector<Sample>;

constexpr bool is_kernel_address(uint64_t addr) { return addr >> 63 != 0; }

struct Target {
  pid_t pid = 0;
  int cpu = -1;
  int group = -1;
};

constexpr Target whole_cpu(int cpu) { return {.pid = -1, .cpu = cpu}; }

std::string pmu_file(const std::string& pmu, const std::string& name);
uint32_t pmu_type(const std::string& pmu);

/// An event that starts disabled.
perf_event_attr make_attr(uint32_t type, uint64_t config, uint64_t period, uint64_t sample_type);

/// The errno of opening the event, or 0.
int open_error(const perf_event_attr& attr, Target target = {});

void run_on_cpu(int cpu);

class PerfEvent {
 public:
  explicit PerfEvent(const perf_event_attr& attr, Target target = {});
  PerfEvent(const PerfEvent&) = delete;
  PerfEvent& operator=(const PerfEvent&) = delete;
  ~PerfEvent();

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] const volatile perf_event_mmap_page& page() const { return *page_; }
  void enable() const;
  void disable() const;
  /// Returns the errno, or 0.
  [[nodiscard]] int set_period(uint64_t period) const;
  [[nodiscard]] uint64_t count() const;

  /// Empties the buffer. Throws if a record's fields do not add up to its size, or any were lost.
  Samples drain();
  /// Has the event enabled just while `work` runs.
  Samples record(const std::function<void()>& work);
  /// How many throttle records drain() has seen.
  [[nodiscard]] unsigned throttles() const { return throttles_; }

 private:
  perf_event_attr attr_;
  Fd fd_;
  perf_event_mmap_page* page_;
  unsigned throttles_ = 0;
};

}  // namespace softpmu::testing
