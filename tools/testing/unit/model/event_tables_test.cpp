// SPDX-License-Identifier: GPL-2.0-only
// Which event codes the model counts, and its list of those that it does not.
#include <gmock/gmock.h>

#include "model/counted_events.h"
#include "model/pmu/intel/intel_events.h"

namespace softpmu {
namespace {

bool counts(const char* preset, uint64_t config) {
  return is_counted(*find_preset(preset), {.config = config});
}

TEST(EventTables, AmdCountsAMaskWholeOrNotAtAll) {
  EXPECT_TRUE(counts("zen4", 0x0143));
  EXPECT_TRUE(counts("zen4", 0xff43));
  EXPECT_FALSE(counts("zen4", 0x4043));
  EXPECT_FALSE(counts("zen4", 0x4143)) << "the L2's fills alone would be plausible and wrong";
  EXPECT_TRUE(counts("zen4", 0xff5a));
  EXPECT_FALSE(counts("zen4", 0x015a)) << "prefetches are not told apart by their source";
}

TEST(EventTables, AModifierThatIsNotModelledStopsTheCount) {
  for (const char* preset : {"zen4", "skylake"}) {
    EXPECT_TRUE(counts(preset, 0xc0));
    for (const uint64_t modifier : {1U << 18, 1U << 23, 2U << 24}) {
      EXPECT_FALSE(counts(preset, 0xc0 | modifier)) << preset << " " << modifier;
    }
  }
}

TEST(EventTables, ACodeMayChangeItsMeaningBetweenGenerations) {
  EXPECT_TRUE(counts("haswell", 0x01c2));
  EXPECT_FALSE(counts("sapphire-rapids", 0x01c2));
  EXPECT_FALSE(counts("skylake", 0x0400));
  EXPECT_TRUE(counts("sapphire-rapids", 0x0400));
  EXPECT_FALSE(counts("icelake-server", 0x02cd));
  EXPECT_TRUE(counts("sapphire-rapids", 0x02cd));
  EXPECT_FALSE(counts("icelake-server", 0x8400));
  EXPECT_TRUE(counts("sapphire-rapids", 0x8400));
}

TEST(EventTables, BothOffcoreEventsHaveOneCodeAndTheirOwnFilters) {
  const IntelEventFilters filters{.offcore = {5, 6}, .front_end = 7};
  EXPECT_EQ(intel_event_code(0x5301b7, filters), (EventCode{0x01b7, 5}));
  EXPECT_EQ(intel_event_code(0x5301bb, filters), (EventCode{0x01b7, 6}));
  EXPECT_EQ(intel_event_code(0x533f24, filters), (EventCode{0x3f24, 0}));
}

TEST(EventTables, AnOffcoreFilterCountsOnlyIfTheModelDrawsItsDistinctions) {
  const auto decoded = [](uint64_t filter) {
    return decode_intel_event(0x01b7, IntelCore::Skylake, {.offcore = {filter, 0}}).plus;
  };
  using enum Supplier;
  EXPECT_TRUE(decoded(0x10001) == requests_from(Requester::Load, L3, Remote));
  EXPECT_TRUE(decoded(0x3ffc400002) == requests_from(Requester::Store, LocalDram, Remote));
  EXPECT_TRUE(decoded(0x3fc01c0001) == requests_from(Requester::Load, L3, L3));
  EXPECT_TRUE(decoded(0x10001c0001) == 0) << "only hits that another core had modified";
  EXPECT_TRUE(decoded(0x10010) == 0) << "one prefetcher's requests";
}

TEST(EventTables, ACountMaskOrAnEdgeCountsWhereTheModelKnowsWhatItMeans) {
  EXPECT_TRUE(counts("skylake", 0x0600'06a3));
  EXPECT_FALSE(counts("skylake", 0x0700'06a3));
  EXPECT_TRUE(counts("zen4", 0x1'0600'01a0));
  EXPECT_FALSE(counts("zen5", 0x1'0600'01a0)) << "only the width means that no op came";
  EXPECT_TRUE(decode_intel_event(0x0104'010d, IntelCore::IceLake, {}).plus ==
              only(Event::Mispredicts));
}

TEST(EventTables, AGuestCannotGrowTheListWithoutEnd) {
  UncountedEvents events;
  for (uint64_t code = 0; code < 2 * UncountedEvents::kMost; ++code) {
    events.note({.config = code / 2});
  }
  EXPECT_FALSE(events.has_more());
  events.note({.config = 1, .config1 = 1});
  EXPECT_TRUE(events.has_more());
  EXPECT_EQ(events.codes().size(), UncountedEvents::kMost);
}

}  // namespace
}  // namespace softpmu
