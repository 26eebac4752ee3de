// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <utility>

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

  /// For the front end or bad speculation. It lasts until it is paid.
  void claim(Cause cause, uint64_t ticks) {
    claim_of(cause) += ticks;
    has_stalls_ |= cause != Cause::FetchBandwidth && ticks != 0;
  }
  /// A wait for data is seen at retirement, so what the next advance_to() cannot pay of it is gone.
  void claim_wait(Level level, uint64_t ticks) {
    claim_of(wait_for(level)) += ticks;
    has_waits_ = true;
  }

  /// Of the ticks up to `now`, `retiring` were used. `hit_waits` is a further claim for the L1.
  void advance_to(uint64_t now, uint64_t retiring, uint64_t hit_waits = 0) {
    uint64_t lost = now - tally_.ticks_ - retiring;
    tally_.ticks_ = now;
    tally_.add_ticks(Cause::Retiring, retiring);
    if (has_stalls_ && lost != 0) {
      lost = pay_stalls(lost);
    }
    claim_of(Cause::FetchBandwidth) -=
        pay(Cause::FetchBandwidth, claim_of(Cause::FetchBandwidth), lost);
    pay(Cause::L1Wait, hit_waits, lost);
    if (has_waits_) [[unlikely]] {
      lost = pay_waits(lost);
    }
    tally_.add_ticks(Cause::Core, lost);
  }

 private:
  uint64_t& claim_of(Cause cause) { return claims_[static_cast<size_t>(cause)]; }

  /// Returns how much it took from `lost`.
  uint64_t pay(Cause cause, uint64_t claimed, uint64_t& lost) {
    const uint64_t paid = lost < claimed ? lost : claimed;
    tally_.add_ticks(cause, paid);
    lost -= paid;
    return paid;
  }

  // These two return what is left of `lost`.

  [[gnu::noinline]] uint64_t pay_stalls(uint64_t lost) {
    using enum Cause;
    uint64_t unpaid = 0;
#pragma GCC unroll 4
    for (const Cause cause : {Flush, Recovery, WrongPath, FetchLatency}) {
      unpaid |= claim_of(cause) -= pay(cause, claim_of(cause), lost);
    }
    has_stalls_ = unpaid != 0;
    return lost;
  }
  [[gnu::noinline]] uint64_t pay_waits(uint64_t lost) {
    using enum Cause;
#pragma GCC unroll 4
    for (const Cause cause : {L1Wait, L2Wait, L3Wait, DramWait}) {
      pay(cause, std::exchange(claim_of(cause), 0), lost);
    }
    has_waits_ = false;
    return lost;
  }

  Tally& tally_;
  /// Most blocks have no claim but on fetch bandwidth and for hits, and then both are false.
  bool has_stalls_ = false;
  bool has_waits_ = false;
  std::array<uint64_t, kCauses> claims_{};
};

}  // namespace softpmu
