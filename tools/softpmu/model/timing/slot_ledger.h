// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "model/events/tally.h"

namespace softpmu {

/// Moves the clock, and gives each of its ticks to exactly one Cause.
///
/// The clock is that of retirement, but top-down judges slots at dispatch. A slot that dispatch
/// lost to the front end or a wrong path shows at retirement some time later. So it is kept as a
/// claim, on the next ticks in which nothing retires. What nothing claims is the core's.
class SlotLedger {
 public:
  explicit SlotLedger(Tally& tally) : tally_(tally) {}

  void claim(Cause cause, uint64_t ticks) {
    claims_[static_cast<size_t>(cause)] += ticks;
    claimants_ |= (ticks != 0 ? 1U : 0U) << static_cast<unsigned>(cause);
  }

  /// Of the ticks up to `now`, `retiring` were used.
  void advance_to(uint64_t now, uint64_t retiring) {
    uint64_t lost = now - tally_.ticks_ - retiring;
    tally_.ticks_ = now;
    tally_.add_ticks(Cause::Retiring, retiring);
    for (unsigned rest = claimants_; rest != 0; rest &= rest - 1) {
      const auto number = static_cast<unsigned>(std::countr_zero(rest));
      const uint64_t paid = std::min(lost, claims_[number]);
      lost -= paid;
      tally_.add_ticks(static_cast<Cause>(number), paid);
      // A wait for data is seen at retirement, so what the others took of it is gone.
      claims_[number] = static_cast<Cause>(number) < Cause::L1Wait ? claims_[number] - paid : 0;
      claimants_ ^= (claims_[number] == 0 ? 1U : 0U) << number;
    }
    tally_.add_ticks(Cause::Core, lost);
  }

 private:
  Tally& tally_;
  /// A bit for each cause that has a claim.
  unsigned claimants_ = 0;
  std::array<uint64_t, kCauses> claims_{};
};

}  // namespace softpmu
