// SPDX-License-Identifier: GPL-2.0-only
// Random sampling events under the soak, with a ledger that the host compares with the model's.
#include "guest/support/soak.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <deque>

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;

constexpr unsigned kTicksPerSecond = 250;

/// Where a tick's worth of interrupts takes longer than a tick, nothing else runs. The kernel would
/// lower its limit by itself, but the time in its handler is hidden from it.
unsigned samples_per_tick() {
  const bool is_slowest =
      has_pmu_file("armv8_pmuv3", "type") && access("/proc/lockdep_stats", F_OK) == 0;
  return is_slowest ? 10 : 100;
}

uint64_t context_switches() {
  uint64_t switches = 0;
  for (const int whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(whose, &usage);
    switches += usage.ru_nvcsw + usage.ru_nivcsw;
  }
  return switches;
}

/// What did not fit the buffer. The records that say so can be lost too.
uint64_t lost_by(const PerfEvent& event) {
  std::array<uint64_t, 5> values{};
  return values.at(check(read(event.fd(), values.data(), sizeof values), "read") / 8 - 1);
}

class Soak : public SoakTest {
 protected:
  void sample_families() {
    const SampleRateLimit limit(kTicksPerSecond * samples_per_tick());
    repeat_until_told([this] { sample_a_family(); });
    print_ledger();
  }

 private:
  void sample_a_family() {
    const bool inherit = one_in(2);
    // Two groups sample at once, but never take turns: those stops would go uncounted.
    const int cpu = one_of({0, 1});
    std::vector<perf_event_attr> attrs;
    std::deque<PerfEvent> events;
    std::vector<PerfEvent*> leaders;
    for (const std::string ibs_unit : {"ibs_op", "ibs_fetch"}) {
      const uint64_t filter = branch_filter();
      Target target{.pid = inherit ? 0 : -1, .cpu = cpu, .group = -1};
      if (!leaders.empty() && (!uses_ibs_ || one_in(3))) {
        target.cpu = 1 - cpu;
      }
      for (size_t members = 1 + random_() % 3; members > 0; --members) {
        const bool leads = target.group == -1;
        attrs.push_back(soak_event(leads, filter, inherit));
        if (leads && uses_ibs_) {
          attrs.back().type = pmu_type(ibs_unit);
          // The driver keeps no count of what it filters, but the model counts kernel fetches.
          attrs.back().exclude_kernel = ibs_unit == "ibs_fetch" ? 1 : 0;
        }
        events.emplace_back(attrs.back(), target,
                            Buffer{.pages = size_t{1} << random_() % 8, .may_overflow = true});
        if (leads) {
          leaders.push_back(&events.back());
          target.group = events.back().fd();
        }
      }
    }

    const uint64_t switches_before = context_switches();
    std::ranges::for_each(leaders, &PerfEvent::enable);
    raise_a_family();
    std::ranges::for_each(leaders, &PerfEvent::disable);
    const uint64_t stops = 1 + (inherit ? context_switches() - switches_before : 0);

    for (size_t index = 0; index < events.size(); ++index) {
      const size_t samples = events[index].drain().size();
      if (attrs[index].type != PERF_TYPE_SOFTWARE) {
        delivered_ += samples;
        lost_ += lost_by(events[index]);
        throttles_ += events[index].notices().throttles;
        stops_ += stops;
      }
    }
  }

  void print_ledger() const {
    std::printf(
        "ledger {\"delivered\": %lu, \"lost\": %lu, \"stops\": %lu, \"throttles\": %lu, "
        "\"unplugs\": %lu, \"samples per tick\": %u}\n",
        delivered_, lost_, stops_, throttles_, unplugs_, samples_per_tick());
  }

  perf_event_attr soak_event(bool leader, uint64_t filter, bool inherit) {
    perf_event_attr attr = random_event(leader, filter);
    // A group's read gives an inherited event's losses as those of its last child alone.
    attr.read_format = (attr.read_format & ~PERF_FORMAT_GROUP) | PERF_FORMAT_LOST;
    attr.inherit = inherit ? 1 : 0;
    attr.sample_type |= inherit ? PERF_SAMPLE_TID : 0;
    if (attr.type != PERF_TYPE_SOFTWARE && one_in(5)) {
      attr.sample_period = 144;  // the least that IBS takes
    }
    return attr;
  }

  uint64_t delivered_ = 0;
  uint64_t lost_ = 0;
  uint64_t stops_ = 0;
  uint64_t throttles_ = 0;
};

TEST_F(Soak, LeavesACleanLog) { sample_families(); }

using AmdLbrSoak = Soak;

TEST_F(AmdLbrSoak, LeavesACleanLog) {
  uses_ibs_ = false;
  sample_families();
}

TEST(AfterSoak, TheCheckersAreAliveAndNothingHasLeaked) {
  EXPECT_THAT(output_of({"dmesg"}), ContainsRegex("KernelAddressSanitizer initialized"));
  EXPECT_THAT(read_file("/proc/lockdep_stats"), ContainsRegex("debug_locks: +1"));

  // kmemleak reports what is five seconds old, and has not changed since the scan before.
  for (int scan = 0; scan < 2; ++scan) {
    sleep(6);
    write_file("/sys/kernel/debug/kmemleak", "scan");
  }
  EXPECT_EQ(read_file("/sys/kernel/debug/kmemleak"), "");
}

}  // namespace
}  // namespace softpmu::testing
