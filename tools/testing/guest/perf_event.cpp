// SPDX-License-Identifier: GPL-2.0-only
#include "guest/perf_event.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>
#include <stdexcept>

#include "support/process.h"

namespace softpmu::testing {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kBufferBytes = 4096 * kPage;

int open_event(const perf_event_attr& attr, Target target) {
  perf_event_attr copy = attr;  // the kernel may write to it
  return static_cast<int>(syscall(SYS_perf_event_open, &copy, target.pid, target.cpu, target.group,
                                  PERF_FLAG_FD_CLOEXEC));
}

class FieldReader {
 public:
  FieldReader(std::span<const char> bytes, uint64_t sample_type)
      : bytes_(bytes), sample_type_(sample_type) {}

  [[nodiscard]] bool has(uint64_t field) const { return (sample_type_ & field) != 0; }
  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

  template <typename T>
  std::vector<T> array(size_t count) {
    if (count > bytes_.size() / sizeof(T)) {
      throw std::runtime_error("a sample is shorter than its fields");
    }
    std::vector<T> values(count);
    std::copy_n(bytes_.data(), count * sizeof(T), reinterpret_cast<char*>(values.data()));
    bytes_ = bytes_.subspan(count * sizeof(T));
    return values;
  }
  uint64_t word() { return array<uint64_t>(1)[0]; }
  uint64_t word_if(uint64_t field) { return has(field) ? word() : 0; }

 private:
  std::span<const char> bytes_;
  uint64_t sample_type_;
};

Sample parse_sample(const perf_event_attr& attr, std::span<const char> body) {
  FieldReader fields(body, attr.sample_type);
  Sample sample;
  sample.ip = fields.word_if(PERF_SAMPLE_IP);
  sample.tid = fields.word_if(PERF_SAMPLE_TID) >> 32;
  sample.addr = fields.word_if(PERF_SAMPLE_ADDR);
  sample.cpu = static_cast<uint32_t>(fields.word_if(PERF_SAMPLE_CPU));
  sample.period = fields.word_if(PERF_SAMPLE_PERIOD);
  sample.callchain = fields.array<uint64_t>(fields.word_if(PERF_SAMPLE_CALLCHAIN));
  if (fields.has(PERF_SAMPLE_RAW)) {
    sample.raw = fields.array<uint8_t>(fields.array<uint32_t>(1)[0]);
  }
  if (fields.has(PERF_SAMPLE_BRANCH_STACK)) {
    const uint64_t count = fields.word();
    if ((attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) {
      sample.hw_idx = fields.word();
    }
    sample.branches = fields.array<perf_branch_entry>(count);
  }
  if (fields.word_if(PERF_SAMPLE_REGS_USER) != PERF_SAMPLE_REGS_ABI_NONE) {
    sample.user_regs = fields.array<uint64_t>(std::popcount(attr.sample_regs_user));
  }
  sample.weight.full = fields.word_if(PERF_SAMPLE_WEIGHT_TYPE);
  sample.data_src.val = fields.word_if(PERF_SAMPLE_DATA_SRC);
  sample.phys_addr = fields.word_if(PERF_SAMPLE_PHYS_ADDR);
  sample.data_page_size = fields.word_if(PERF_SAMPLE_DATA_PAGE_SIZE);
  sample.code_page_size = fields.word_if(PERF_SAMPLE_CODE_PAGE_SIZE);
  if (!fields.at_end()) {
    throw std::runtime_error("a sample is longer than its fields");
  }
  return sample;
}

}  // namespace

std::string pmu_file(const std::string& pmu, const std::string& name) {
  return lines_of(read_file("/sys/bus/event_source/devices/" + pmu + "/" + name)).at(0);
}

uint32_t pmu_type(const std::string& pmu) { return std::stoul(pmu_file(pmu, "type")); }

perf_event_attr make_attr(uint32_t type, uint64_t config, uint64_t period, uint64_t sample_type) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = type;
  attr.config = config;
  attr.sample_period = period;
  attr.sample_type = sample_type;
  attr.disabled = 1;
  return attr;
}

int open_error(const perf_event_attr& attr, Target target) {
  return Fd(open_event(attr, target)) ? 0 : errno;
}

void run_on_cpu(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  check(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

PerfEvent::PerfEvent(const perf_event_attr& attr, Target target)
    : attr_(attr), fd_(check(open_event(attr, target), "perf_event_open")) {
  void* mapping = mmap(nullptr, kPage + kBufferBytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd(), 0);
  check(mapping == MAP_FAILED ? -1 : 0, "cannot map the ring buffer");
  page_ = static_cast<perf_event_mmap_page*>(mapping);
}

PerfEvent::~PerfEvent() { munmap(page_, kPage + kBufferBytes); }

void PerfEvent::enable() const { check(ioctl(fd(), PERF_EVENT_IOC_ENABLE, 0), "enable"); }

void PerfEvent::disable() const { check(ioctl(fd(), PERF_EVENT_IOC_DISABLE, 0), "disable"); }

int PerfEvent::set_period(uint64_t period) const {
  return ioctl(fd(), PERF_EVENT_IOC_PERIOD, &period) == 0 ? 0 : errno;
}

uint64_t PerfEvent::count() const {
  uint64_t value = 0;
  check(read(fd(), &value, sizeof value), "cannot read the count");
  return value;
}

Samples PerfEvent::drain() {
  const uint64_t head = std::atomic_ref(page_->data_head).load();
  const char* ring = reinterpret_cast<const char*>(page_) + kPage;
  const size_t start = page_->data_tail % kBufferBytes;
  const size_t size = head - page_->data_tail;
  std::string bytes(ring + start, std::min(size, kBufferBytes - start));
  bytes.append(ring, size - bytes.size());
  std::atomic_ref(page_->data_tail).store(head);

  Samples samples;
  perf_event_header header{};
  for (std::span<const char> rest = bytes; !rest.empty(); rest = rest.subspan(header.size)) {
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) {
      samples.push_back(parse_sample(attr_, rest.first(header.size).subspan(sizeof header)));
      samples.back().misc = header.misc;
    } else if (header.type == PERF_RECORD_LOST) {
      throw std::runtime_error("the ring buffer overflowed");
    }
    throttles_ += header.type == PERF_RECORD_THROTTLE ? 1 : 0;
  }
  return samples;
}

Samples PerfEvent::record(const std::function<void()>& work) {
  enable();
  work();
  disable();
  return drain();
}

}  // namespace softpmu::testing
