// SPDX-License-Identifier: GPL-2.0-only
#include "model/pmu/intel/offcore.h"

#include "common/bits.h"

namespace softpmu {
namespace {

constexpr Field kRequests{15, 0};
constexpr Field kLoads{0};
constexpr Field kStores{1};
constexpr Field kAnyResponse{16};
constexpr Field kL3Hit{20, 18};
constexpr Field kRemote{29, 27};
/// Since Ice Lake, bit 27 is for the other half of a divided socket, which no modelled machine has.
constexpr Field kFurther{29, 28};
/// The outcomes of a snoop that a line from memory can have, and those of one from a cache.
constexpr Field kSnoopFoundNothing{32};
constexpr Field kSnoopFoundModified{36};

}  // namespace

EventSet decode_offcore_filter(uint64_t filter, IntelCore core) {
  const Field local_dram{core == IntelCore::Haswell ? 22U : 26U};
  const Field remote = core >= IntelCore::IceLake ? kFurther : kRemote;
  const bool any = kAnyResponse.test(filter);
  const bool any_snoop = kSnoopFoundNothing.test(filter) && kSnoopFoundModified.test(filter);
  // An L3 hit has a bit for each state of the line, and a remote one for each distance.
  const bool splits_l3 = kL3Hit.test(filter) && (kL3Hit.get(filter) != kL3Hit.max() || !any_snoop);
  const bool splits_remote =
      remote.test(filter) && (remote.get(filter) != remote.max() || !any_snoop);
  if ((kRequests.get(filter) & ~(kLoads.mask() | kStores.mask())) != 0 ||
      (!any && (splits_l3 || splits_remote || !kSnoopFoundNothing.test(filter)))) {
    return 0;
  }

  EventSet events = 0;
  for (const auto& [bit, requester] :
       {std::pair{kLoads, Requester::Load}, {kStores, Requester::Store}}) {
    for (const auto& [bits, supplier] : {std::pair{kL3Hit, Supplier::L3},
                                         {local_dram, Supplier::LocalDram},
                                         {remote, Supplier::Remote}}) {
      if (bit.test(filter) && (any || bits.test(filter))) {
        events |= only(requests_of(requester, supplier));
      }
    }
  }
  return events;
}

}  // namespace softpmu
