// SPDX-License-Identifier: GPL-2.0-only
// Precise events with an exclude flag, such as cycles:upp. They have a core counter, and borrow
// the IBS op unit for their samples.
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <random>

#include "guest/amd/ibs.h"
#include "guest/x86/x86.h"

namespace softpmu::testing {
namespace {

/// The unit counts in steps of 16, and a core counter takes any period.
constexpr uint64_t kPeriod = 10'007;
constexpr Buffer kBuffer{.pages = 256};

perf_event_attr imprecise(perf_event_attr attr) {
  attr.precise_ip = 0;
  return attr;
}

perf_event_attr user_instructions() {
  perf_event_attr attr = make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, 0);
  attr.exclude_kernel = 1;
  attr.disabled = 0;
  return attr;
}

void spin() { count_down(2'000'000); }

size_t exact_among(const Samples& samples) {
  return std::ranges::count_if(samples, &Sample::exact);
}

/// Runs spin() under events that are enabled already, and says where each one's samples came from.
/// `with_kernel` is one that counts the handlers' cycles too, and so has more periods to sample.
Words sources_of(std::initializer_list<PerfEvent*> events, const PerfEvent* with_kernel = nullptr) {
  for (PerfEvent* event : events) {
    event->drain();
  }
  const uint64_t before = with_kernel != nullptr ? with_kernel->count() : 0;
  spin();
  const uint64_t all_cycles = with_kernel != nullptr ? with_kernel->count() - before : 0;
  Words sources;
  for (PerfEvent* event : events) {
    Samples samples = event->drain();
    std::erase_if(samples, [](const Sample& sample) { return !in_count_down(sample.ip); });
    constexpr uint64_t kLoopCycles = 2'000'000;
    EXPECT_GT(samples.size(), kLoopCycles / kPeriod - 30);
    EXPECT_LE(samples.size(), (event == with_kernel ? all_cycles : kLoopCycles) / kPeriod + 30);
    const size_t exact = exact_among(samples);
    sources.emplace_back(exact == samples.size() ? "unit" : exact == 0 ? "counter" : "both");
  }
  return sources;
}

void expect_a_sample_each_period(const Samples& samples, const PerfEvent& event,
                                 double tolerance = 0.1) {
  const double periods = static_cast<double>(event.count()) / kPeriod;
  EXPECT_GT(periods, 150);
  EXPECT_NEAR(samples.size(), periods, periods * tolerance);
}

class IbsPrecise : public ::testing::Test {
 protected:
  void SetUp() override { run_on_cpu(0); }
  void TearDown() override { expect_clean_log(); }
};

TEST_F(IbsPrecise, AloneItIsExactAndCountsAsACounterDoes) {
  for (const uint64_t raw_event : {0x76, 0xc1}) {
    perf_event_attr attr = precise_user_cycles(kPeriod, PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW);
    attr.type = PERF_TYPE_RAW;
    attr.config = raw_event;
    PerfEvent event(attr, {}, kBuffer);
    attr.sample_period = 0;
    attr.disabled = 0;
    const PerfEvent counter(imprecise(attr), {.group = event.fd()}, kBuffer);

    const Samples samples = event.record([] { spin(), call_the_kernel_unevenly(1000); });
    EXPECT_EQ(event.count(), counter.count());
    expect_a_sample_each_period(samples, event);
    for (const Sample& sample : samples) {
      ASSERT_TRUE(sample.exact() && sample.in_user_mode());
      ASSERT_EQ(sample.period, kPeriod);
      ASSERT_EQ(raw_register(sample, 0) & kCountOps, raw_event == 0xc1 ? kCountOps : 0);
    }
  }
}

TEST_F(IbsPrecise, SlowLoadsHaveTheirAddressesAndCostNoSamples) {
  // The first lines of 2M pages all share one set of each cache, which cannot hold so many.
  constexpr size_t kPages = 24;
  const Mapping mapping(kPages * k2M, k2M);
  void* link = mapping.data();
  for (size_t page = 0; page < kPages; ++page) {
    *reinterpret_cast<void**>(mapping.data() + page * k2M) =
        mapping.data() + (page + 1) % kPages * k2M;
  }
  PerfEvent event(precise_user_cycles(kPeriod, PERF_SAMPLE_ADDR), {}, kBuffer);
  const Samples samples = event.record([link] { chase(link, 20'000); });
  ASSERT_GT(event.count(), 20'000U * 200) << "the loads are not slow";
  expect_a_sample_each_period(samples, event, 0.02);
  ASSERT_GT(at_chase_load(samples).size(), samples.size() / 5);
  for (const Sample& sample : at_chase_load(samples)) {
    ASSERT_LT(sample.addr - reinterpret_cast<uint64_t>(mapping.data()), kPages * k2M);
  }
}

TEST_F(IbsPrecise, ASteadyLoopOfSystemCallsGetsASampleEachPeriod) {
  for (const uint64_t period : {1511, 1789, 2003, 2297, 2543, 3001}) {
    PerfEvent event(precise_user_cycles(period), {}, kBuffer);
    const Samples samples = event.record([] {
      for (int turn = 0; turn < 3000; ++turn) {
        count_down(200);
        getppid();
      }
    });
    const auto periods = static_cast<double>(event.count()) / static_cast<double>(period);
    EXPECT_GT(periods, 100);
    EXPECT_NEAR(samples.size(), periods, periods / 8) << period;
  }
}

TEST_F(IbsPrecise, LeadsAGroupAndReadsIt) {
  perf_event_attr attr = precise_user_cycles(kPeriod, PERF_SAMPLE_READ);
  attr.read_format = PERF_FORMAT_GROUP;
  PerfEvent leader(attr, {}, kBuffer);
  const PerfEvent instructions(user_instructions(), {.group = leader.fd()}, kBuffer);
  const Samples samples = leader.record(spin);
  EXPECT_NEAR(instructions.count(), 4'000'000, 2000);
  ASSERT_GT(samples.size(), 150U);
  EXPECT_EQ(exact_among(samples), samples.size());
  for (size_t index = 1; index < samples.size(); ++index) {
    const auto since_the_last = [&](size_t member) {
      return samples[index].readings.at(member).value -
             samples[index - 1].readings.at(member).value;
    };
    ASSERT_LT(since_the_last(0), 3 * kPeriod);
    ASSERT_GT(since_the_last(0), 0U);
    ASSERT_LT(since_the_last(1), 3 * since_the_last(0));
  }
  EXPECT_NEAR(samples.back().readings[1].value, 4'000'000, 100'000);
}

TEST_F(IbsPrecise, JoinsAGroup) {
  const PerfEvent leader(user_instructions(), {}, kBuffer);
  PerfEvent member(precise_user_cycles(kPeriod), {.group = leader.fd()}, kBuffer);
  member.enable();
  EXPECT_EQ(sources_of({&member}), Words{"unit"});
}

TEST_F(IbsPrecise, ASecondUsesItsCounterUntilTheFirstIsGone) {
  PerfEvent first(precise_user_cycles(kPeriod), whole_cpu(0), kBuffer);
  PerfEvent second(precise_user_cycles(kPeriod), whole_cpu(0), kBuffer);
  first.enable();
  second.enable();
  EXPECT_EQ(sources_of({&first, &second}), (Words{"unit", "counter"}));
  first.disable();
  EXPECT_EQ(sources_of({&second}), Words{"unit"});
}

TEST_F(IbsPrecise, OneThatTakesBothLevelsComesFirst) {
  perf_event_attr attr = precise_user_cycles(kPeriod);
  PerfEvent user(attr, whole_cpu(0), kBuffer);
  attr.exclude_kernel = 0;
  attr.exclude_guest = 1;
  PerfEvent both_levels(attr, whole_cpu(0), kBuffer);
  user.enable();
  both_levels.enable();
  EXPECT_EQ(sources_of({&user, &both_levels}, &both_levels), (Words{"counter", "unit"}));
}

TEST_F(IbsPrecise, AnIbsOpEventTakesTheUnitAndGivesItBack) {
  for (const Target target : {Target{}, whole_cpu(0)}) {
    PerfEvent precise(precise_user_cycles(kPeriod), whole_cpu(0), kBuffer);
    PerfEvent op(ibs_op(2 * kPeriod), target, kBuffer);  // two ops run in a cycle
    precise.enable();
    EXPECT_EQ(sources_of({&precise}), Words{"unit"});
    op.enable();
    EXPECT_EQ(sources_of({&precise, &op}), (Words{"counter", "unit"}));
    op.disable();
    EXPECT_EQ(sources_of({&precise}), Words{"unit"});
  }
}

TEST_F(IbsPrecise, APeriodOutlastsEachTurnOnTheUnit) {
  PerfEvent event(precise_user_cycles(kPeriod), {}, kBuffer);
  const PerfEvent op(ibs_op(0x100000), {}, kBuffer);
  std::minstd_rand random;
  const Samples samples = event.record([&] {
    for (int turn = 0; turn < 1000; ++turn) {
      turn % 2 == 0 ? op.enable() : op.disable();
      count_down(1 + random() % kPeriod);
    }
  });
  expect_a_sample_each_period(samples, event);
  EXPECT_NEAR(exact_among(samples), samples.size() / 2.0, samples.size() / 5.0);
}

/// How many samples frequency mode takes depends on the machine's speed, so a counter runs beside.
TEST_F(IbsPrecise, FrequencyModeKeepsUpWithACounter) {
  constexpr size_t kSampleBytes = 24;
  const Fd zero(check(open("/dev/zero", O_RDONLY), "/dev/zero"));
  std::vector<char> bytes(k2M / 8);
  perf_event_attr attr = precise_user_cycles(4000, PERF_SAMPLE_PERIOD);
  attr.freq = 1;
  // From no time in the kernel to nearly all of it, where the unit drops too many to be kept.
  for (const size_t kernel_work : {size_t{0}, k4K, bytes.size()}) {
    PerfEvent event(attr, {}, kBuffer);
    PerfEvent counter(imprecise(attr), {}, kBuffer);
    counter.enable();
    const Samples samples = event.record([&] {
      while (counter.page().data_head < 600 * kSampleBytes) {
        if (kernel_work == 0) {
          count_down(10'000);
        } else {
          check(read(zero.get(), bytes.data(), kernel_work), "read");
        }
      }
      counter.disable();
    });
    uint64_t periods = 0;
    for (const Sample& sample : samples) {
      periods += sample.period;
    }
    EXPECT_GT(samples.size(), 0.75 * counter.drain().size()) << kernel_work;
    EXPECT_NEAR(periods, event.count(), event.count() / 3.0) << kernel_work;
    if (kernel_work == 0) {
      EXPECT_GT(exact_among(samples), 0.95 * samples.size());
    }
  }
}

TEST_F(IbsPrecise, ChildrenInheritItWhateverItsPeriodHasBecome) {
  perf_event_attr attr = precise_user_cycles(kPeriod);
  attr.inherit = 1;
  PerfEvent event(attr, {.cpu = 0}, kBuffer);
  const auto in_child = [](void (*work)()) {
    const pid_t child = check(fork(), "fork");
    if (child == 0) {
      work();
      _exit(0);
    }
    waitpid(child, nullptr, 0);
  };
  const Samples samples = event.record([&] { in_child(spin); });
  expect_a_sample_each_period(samples, event);
  EXPECT_EQ(exact_among(samples), samples.size());

  PerfEvent changed(attr, {.cpu = 0}, kBuffer);
  ASSERT_EQ(changed.set_period(101), 0) << "too short for the unit";
  const Samples short_ones = changed.record([&] { in_child([] { count_down(20'000); }); });
  EXPECT_GT(samples_in_count_down(short_ones), 100U);
  EXPECT_EQ(exact_among(short_ones), 0U);
}

TEST_F(IbsPrecise, AThrottledEventResumesOnTheUnit) {
  PerfEvent event(precise_user_cycles(kPeriod), {}, kBuffer);
  {
    const SampleRateLimit limit(500);
    event.enable();
    for (int turn = 0; turn < 5; ++turn) {
      spin();
      event.drain();
    }
  }
  EXPECT_GT(event.notices().throttles, 2U);
  usleep(20'000);
  EXPECT_EQ(sources_of({&event}), Words{"unit"});
}

TEST_F(IbsPrecise, TimeInTheKernelDoesNotThrottleAUserEvent) {
  const Fd zero(check(open("/dev/zero", O_RDONLY), "/dev/zero"));
  std::vector<char> bytes(2 * k2M);
  PerfEvent event(precise_user_cycles(3 * kPeriod), {}, kBuffer);
  const SampleRateLimit limit(500);
  event.record([&] { check(read(zero.get(), bytes.data(), bytes.size()), "read"); });
  EXPECT_EQ(event.notices().throttles, 0U);
}

TEST_F(IbsPrecise, ARefreshStopsItAfterThatManySamples) {
  PerfEvent event(precise_user_cycles(kPeriod), {}, kBuffer);
  check(ioctl(event.fd(), PERF_EVENT_IOC_REFRESH, 3), "refresh");
  spin();
  EXPECT_EQ(exact_among(event.drain()), 3U);
  EXPECT_LT(event.count(), 10 * kPeriod);
}

TEST_F(IbsPrecise, UserSpaceCanReadItsCounter) {
  const PerfEvent event(precise_user_cycles(kPeriod), {}, kBuffer);
  event.enable();
  spin();
  const volatile perf_event_mmap_page& page = event.page();
  int64_t count = 0;
  for (uint32_t version = ~page.lock; version != page.lock;) {
    version = page.lock;
    ASSERT_NE(page.index, 0U);
    const uint64_t counter = __builtin_ia32_rdpmc(static_cast<int>(page.index - 1));
    count = page.offset + (static_cast<int64_t>(counter << 16) >> 16);
  }
  EXPECT_NEAR(count, event.count(), 20'000);
}

TEST_F(IbsPrecise, IsRefusedIfTheUnitCouldNeverServeIt) {
  const auto error_after = [](void (*change)(perf_event_attr&)) {
    perf_event_attr attr = precise_user_cycles(kPeriod);
    change(attr);
    return open_error(attr);
  };
  EXPECT_EQ(error_after([](auto& attr) { attr.sample_period = 0; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.sample_period = 0x8f; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.exclude_idle = 1; }), EINVAL);
  EXPECT_EQ(error_after([](auto& attr) { attr.precise_ip = 3; }), EOPNOTSUPP);
  EXPECT_EQ(error_after([](auto& attr) { attr.config = PERF_COUNT_HW_INSTRUCTIONS; }), ENOENT);
}

/// Also for a run with --inject.
using IbsPreciseRaces = IbsPrecise;

TEST_F(IbsPreciseRaces, TheUnitChangesHandsAtAnyMoment) {
  constexpr Buffer kAnySize{.pages = 1, .may_overflow = true};
  perf_event_attr attr = precise_user_cycles(3001);
  PerfEvent steady(attr, {}, kBuffer);
  attr.sample_period = 0;
  attr.disabled = 0;
  const PerfEvent counter(imprecise(attr), {.group = steady.fd()}, kAnySize);
  attr = precise_user_cycles(5003);
  attr.exclude_kernel = 0;
  attr.exclude_guest = 1;
  const std::array rivals{PerfEvent(attr, {}, kAnySize), PerfEvent(attr, whole_cpu(0), kAnySize),
                          PerfEvent(ibs_op(4096), {}, kAnySize)};
  std::minstd_rand random;
  steady.record([&] {
    for (int turn = 0; turn < 2000; ++turn) {
      const PerfEvent& rival = rivals[random() % rivals.size()];
      random() % 3 == 0 ? rival.enable() : rival.disable();
      count_down(1 + random() % 4096);
    }
  });
  EXPECT_GT(steady.count(), 2'000'000U);
  EXPECT_NEAR(steady.count(), counter.count(), counter.count() / 1000.0);

  for (const PerfEvent& rival : rivals) {
    rival.disable();
  }
  const Samples samples = steady.record(spin);
  EXPECT_GT(samples.size(), 100U);
  EXPECT_GT(exact_among(samples), samples.size() / 2);
}

}  // namespace
}  // namespace softpmu::testing
