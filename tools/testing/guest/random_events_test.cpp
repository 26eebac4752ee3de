// SPDX-License-Identifier: GPL-2.0-only
// Random valid events on whichever of our PMUs the processor has. Parsing checks each size.
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "guest/branch_event.h"
#include "guest/pebs.h"

namespace softpmu::testing {
namespace {

constexpr auto kFields = std::to_array<uint64_t>({PERF_SAMPLE_IP,
                                                  PERF_SAMPLE_TID,
                                                  PERF_SAMPLE_TIME,
                                                  PERF_SAMPLE_ADDR,
                                                  PERF_SAMPLE_READ,
                                                  PERF_SAMPLE_CALLCHAIN,
                                                  PERF_SAMPLE_ID,
                                                  PERF_SAMPLE_CPU,
                                                  PERF_SAMPLE_PERIOD,
                                                  PERF_SAMPLE_STREAM_ID,
                                                  PERF_SAMPLE_RAW,
                                                  PERF_SAMPLE_REGS_USER,
                                                  PERF_SAMPLE_STACK_USER,
                                                  PERF_SAMPLE_DATA_SRC,
                                                  PERF_SAMPLE_IDENTIFIER,
                                                  PERF_SAMPLE_TRANSACTION,
                                                  PERF_SAMPLE_REGS_INTR,
                                                  PERF_SAMPLE_PHYS_ADDR,
                                                  PERF_SAMPLE_DATA_PAGE_SIZE,
                                                  PERF_SAMPLE_CODE_PAGE_SIZE});

class RandomEvents : public ::testing::Test {
 protected:
  bool one_in(unsigned chances) { return random_() % chances == 0; }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  uint64_t branch_filter() {
    return one_of<uint64_t>({PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY_CALL,
                             PERF_SAMPLE_BRANCH_ANY_RETURN,
                             PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_CALL,
                             PERF_SAMPLE_BRANCH_IND_JUMP}) |
           one_of<uint64_t>({PERF_SAMPLE_BRANCH_USER, PERF_SAMPLE_BRANCH_KERNEL,
                             PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL}) |
           (random_() & (PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_TYPE_SAVE |
                         PERF_SAMPLE_BRANCH_PRIV_SAVE | PERF_SAMPLE_BRANCH_NO_FLAGS |
                         PERF_SAMPLE_BRANCH_NO_CYCLES));
  }

  /// An IBS unit takes one event, and Intel's LBR one filter, so `filter` is the whole group's.
  perf_event_attr hardware_event(bool leader, uint64_t filter) {
    const uint64_t period = 4000 + 16 * (random_() % 1000);
    if (has_pmu_file("ibs_op", "type")) {
      return leader ? make_attr(pmu_type(one_in(2) ? "ibs_op" : "ibs_fetch"), 0, period / 4, 0)
                    : software_event();
    }
    perf_event_attr attr = branch_event(filter, period);
    if (has_pmu_file("cpu", "caps/max_precise") && pmu_file("cpu", "caps/max_precise") != "0" &&
        !one_in(3)) {
      attr = pebs(one_of({kInstructions, kBranches, kAllLoads, kAllStores}), period / 8);
      attr.precise_ip = one_of({1, 2});
    }
    attr.sample_type = one_in(3) ? 0 : PERF_SAMPLE_BRANCH_STACK;
    attr.branch_sample_type = attr.sample_type != 0 ? filter : 0;
    return attr;
  }

  static perf_event_attr software_event() {
    return make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1, 0);
  }

  perf_event_attr random_event(bool leader, uint64_t filter) {
    perf_event_attr attr = leader || !one_in(3) ? hardware_event(leader, filter) : software_event();
    // Few fields allow large PEBS, and many test how they follow one another.
    const unsigned rarity = one_of({2, 8});
    for (const uint64_t field : kFields) {
      attr.sample_type |= one_in(rarity) ? field : 0;
    }
    attr.sample_type |= one_of<uint64_t>({0, PERF_SAMPLE_WEIGHT, PERF_SAMPLE_WEIGHT_STRUCT});
    attr.read_format = random_() % PERF_FORMAT_MAX;
    attr.sample_regs_user = 1 + random_() % 0x1ff;
    attr.sample_regs_intr = 1 + random_() % 0x1ff;
    attr.sample_stack_user = 8 * (random_() % 200);
    attr.sample_id_all = random_() % 2;
    attr.exclude_kernel = random_() % 2;
    attr.wakeup_events = one_of({0, 0, 7});
    attr.disabled = leader ? 1 : 0;
    return attr;
  }

  static void check_sample(const Sample& sample, const perf_event_attr& attr, uint64_t id,
                           const std::vector<uint64_t>& group_ids) {
    const auto id_if = [&](uint64_t field) { return (attr.sample_type & field) != 0 ? id : 0; };
    ASSERT_EQ(sample.identifier, id_if(PERF_SAMPLE_IDENTIFIER));
    ASSERT_EQ(sample.id, id_if(PERF_SAMPLE_ID));
    ASSERT_EQ(sample.stream_id, id_if(PERF_SAMPLE_STREAM_ID));
    for (size_t index = 0;
         index < sample.readings.size() && (attr.read_format & PERF_FORMAT_ID) != 0; ++index) {
      ASSERT_EQ(sample.readings[index].id,
                (attr.read_format & PERF_FORMAT_GROUP) != 0 ? group_ids.at(index) : id);
    }

    ASSERT_EQ(sample.misc & ~(PERF_RECORD_MISC_CPUMODE_MASK | PERF_RECORD_MISC_EXACT_IP), 0);
    ASSERT_EQ(sample.cpu, 0U);
    ASSERT_EQ(sample.data_src.mem_rsvd, 0U);
    ASSERT_EQ(sample.weight.var3_w, 0);
    ASSERT_EQ(sample.transaction, 0U);
    for (const perf_branch_entry& entry : sample.branches) {
      ASSERT_EQ(entry.reserved, 0U);
    }
  }

  void run_groups(int groups) {
    run_on_cpu(0);
    size_t samples = 0;
    uint64_t lost = 0;
    for (int group = 0; group < groups && !HasFailure(); ++group) {
      SCOPED_TRACE(group);
      const uint64_t filter = branch_filter();
      std::vector<perf_event_attr> attrs;
      std::deque<PerfEvent> events;
      std::vector<uint64_t> ids;
      for (size_t members = 1 + random_() % 3; members > 0; --members) {
        attrs.push_back(random_event(events.empty(), filter));
        events.emplace_back(attrs.back(), Target{.group = events.empty() ? -1 : events[0].fd()},
                            Buffer{.pages = size_t{1} << random_() % 6, .may_overflow = true});
        ids.push_back(events.back().id());
      }

      // The second turn wraps round the buffer, and reports what the first lost.
      for (int turn = 0; turn < 2; ++turn) {
        events[0].enable();
        work();
        events[0].disable();
        for (size_t index = 0; index < events.size(); ++index) {
          for (const Sample& sample : events[index].drain()) {
            ASSERT_NO_FATAL_FAILURE(check_sample(sample, attrs[index], ids[index], ids));
            ++samples;
          }
          EXPECT_THAT(events[index].notices().ids, ::testing::Each(ids[index]));
          lost += events[index].notices().lost_records;
        }
      }
    }
    EXPECT_GT(samples, 10U * groups);
    EXPECT_GT(lost, 0U);
  }

 private:
  static void work() {
    Mapping fresh(8 * k4K, k4K);
    chase(fresh.link_lines(8 * k4K), 10'000);
    branch_walk(3000);
    call_the_kernel(100);
  }

  std::mt19937 random_{6};
};

TEST_F(RandomEvents, GiveWellFormedRecords) { run_groups(60); }

using ManyRandomEvents = RandomEvents;

TEST_F(ManyRandomEvents, GiveWellFormedRecords) { run_groups(600); }

}  // namespace
}  // namespace softpmu::testing
