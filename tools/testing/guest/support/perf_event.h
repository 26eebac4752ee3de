// SPDX-License-Identifier: GPL-2.0-only
// perf_event_open() and its ring buffer.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/posix.h"
#include "guest/support/sample.h"
#include "support/process.h"

namespace softpmu::testing {

struct Target {
  pid_t pid = 0;
  int cpu = -1;
  int group = -1;
};

constexpr Target whole_cpu(int cpu) { return {.pid = -1, .cpu = cpu}; }

struct Buffer {
  size_t pages = 4096;
  bool may_overflow = false;
  /// Another event, whose buffer takes the records instead.
  int shared_with = -1;
};

bool has_pmu_file(const std::string& pmu, const std::string& name);
std::string pmu_file(const std::string& pmu, const std::string& name);
uint32_t pmu_type(const std::string& pmu);

/// An event that starts disabled.
perf_event_attr make_attr(uint32_t type, uint64_t config, uint64_t period, uint64_t sample_type);

/// The same, for user mode alone. Its samples have only an IP.
inline perf_event_attr user_event(uint32_t type, uint64_t config, uint64_t period = 0) {
  perf_event_attr attr = make_attr(type, config, period, PERF_SAMPLE_IP);
  attr.exclude_kernel = 1;
  return attr;
}

/// The errno of opening the event, or 0.
int open_error(const perf_event_attr& attr, Target target = {});

/// While this lives, the kernel throttles any event that interrupts more often.
class SampleRateLimit {
 public:
  explicit SampleRateLimit(unsigned per_second);
  SampleRateLimit(const SampleRateLimit&) = delete;
  SampleRateLimit& operator=(const SampleRateLimit&) = delete;
  ~SampleRateLimit();

 private:
  std::string rate_;
  std::string share_;
};

class PerfEvent {
 public:
  explicit PerfEvent(const perf_event_attr& attr, Target target = {}, Buffer buffer = {});
  PerfEvent(const PerfEvent&) = delete;
  PerfEvent& operator=(const PerfEvent&) = delete;
  ~PerfEvent();

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] volatile perf_event_mmap_page& page() const { return *page_; }
  void enable() const;
  void disable() const;
  /// Returns the errno, or 0.
  [[nodiscard]] int set_period(uint64_t period) const;
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] uint64_t id() const;

  /// Empties the buffer. Throws if a record's fields do not add up to its size, or if it
  /// overflowed without leave.
  Samples drain();
  /// Has the event enabled just while `work` runs.
  Samples record(const std::function<void()>& work);
  /// All that drain() has seen.
  [[nodiscard]] const Notices& notices() const { return notices_; }

 private:
  perf_event_attr attr_;
  Fd fd_;
  Buffer buffer_;
  perf_event_mmap_page* page_ = nullptr;
  Notices notices_;
};

}  // namespace softpmu::testing
