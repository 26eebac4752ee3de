// SPDX-License-Identifier: GPL-2.0-only
#include "model/timing/timing.h"

namespace softpmu {
namespace {

constexpr uint64_t kCycle = kTicksPerCycle;
constexpr unsigned kLineBits = 6;

/// How far the front end can run ahead of dispatch, and so how much of a miss it hides.
constexpr uint64_t kFetchLead = 12 * kCycle;
/// The front end has this many lines on their way when it runs straight on.
constexpr uint64_t kSequentialFetches = 4;
/// How much work can queue for a unit before dispatch stops.
constexpr uint64_t kUnitQueue = 24 * kCycle;
/// The vector units are further from the cache.
constexpr uint64_t kVectorLoadTicks = 2 * kCycle;
/// Of a misprediction's cost. They are what Arm's top-down formulas assume.
constexpr uint64_t kFlushTicks = kCycle;
constexpr uint64_t kRecoveryTicks = 3 * kCycle;

/// A line that comes back within this time is one that cores are fighting over.
constexpr uint64_t kContendedTicks = 2000 * kCycle;

/// Unlike std::max(), it takes values, which the compiler can then keep in registers.
constexpr uint64_t later(uint64_t first, uint64_t second) {
  return first > second ? first : second;
}
constexpr uint64_t excess(uint64_t time, uint64_t over) { return later(time, over) - over; }

}  // namespace

Timing::Timing(const Pipeline& pipeline, const Latencies& cycles, Tally& tally)
    : tally_(tally),
      cycles_(cycles),
      window_(pipeline.window),
      slot_ticks_(kCycle / pipeline.width),
      hit_ticks_(cycles.l1 * kCycle),
      ledger_(tally),
      misses_(pipeline, cycles),
      stores_(pipeline),
      scheduler_(pipeline.scheduler) {
  tally.slot_ticks_ = slot_ticks_;
  fills_.reserve(Block::kMostInstructions);
}

uint16_t Timing::translation_cycles(Translation source, Level table) const {
  return source == Translation::L2Tlb ? cycles_.l2_tlb
                                      : cycles_.page_walk + latency(table) - latency(Level::L2);
}

void Timing::start_detail() {
  if (!has_detail_) {
    has_detail_ = true;
    fills_.clear();
    timed_fills_ = 0;
    watched_ = kNobody;
  }
}

void Timing::note_fill(Fill fill) {
  start_detail();
  fill.instruction = static_cast<uint16_t>(site_);
  fills_.push_back(fill);
  untimed_fill_ticks_ += (latency(fill.level) + fill.translation_cycles) * kCycle;
}

void Timing::watch(Site site) {
  start_detail();
  watched_ = static_cast<size_t>(site);
}

void Timing::charge_code_miss(Level source, bool sequential) {
  stall_fetch(latency(source) * kCycle / (sequential ? kSequentialFetches : 1));
}

[[gnu::always_inline]] inline void Timing::admit(const Summary& summary) {
  if (fetch_ > dispatch_) {
    ledger_.claim(fetch_cause_, fetch_ - dispatch_);
    dispatch_ = fetch_;
  }
  fetch_cause_ = Cause::FetchBandwidth;

  uint64_t& free_at = unit_free_at_[summary.busiest];
  free_at = later(free_at, dispatch_) + summary.busiest_ticks;
  dispatch_ = later(dispatch_, excess(free_at, summary.dispatch_ticks + kUnitQueue));

  fetch_ = later(fetch_, excess(dispatch_, kFetchLead)) + summary.fetch_ticks;
}

inline void Timing::wait_for_data(MissQueue::Arrival data, Passing& op) {
  ledger_.claim(wait_for(data.level), excess(data.time, op.retire));
  op.retire = later(op.retire, data.time);
  op.start = later(op.start, data.time);
}

bool Timing::was_stolen(const Fill& fill, const Passing& op) const {
  const uint64_t last_had = misses_.arrival_of(fill.line).time;
  return fill.kind == Fill::Kind::Load && was_modified(fill.level) && last_had != 0 &&
         op.retire < last_had + kContendedTicks;
}

void Timing::run_fills(size_t index, Passing& op) {
  for (; timed_fills_ < fills_.size() && fills_[timed_fills_].instruction <= index;
       ++timed_fills_) {
    const Fill& fill = fills_[timed_fills_];
    const uint64_t translated = op.address + fill.translation_cycles * kCycle;
    if (fill.level == Level::L1) {
      const uint64_t hit = fill.kind == Fill::Kind::Load ? hit_ticks_ : 0;
      wait_for_data({translated + hit, Level::L1}, op);
      continue;
    }
    const auto [start, arrival] = misses_.send(
        fill, op.dispatch, was_stolen(fill, op) ? later(translated, op.retire) : translated);
    if (fill.kind == Fill::Kind::Load || fill.level == Level::Io) {
      wait_for_data(arrival, op);
    } else if (fill.kind != Fill::Kind::HardwarePrefetch) {
      // It can retire as soon as a buffer has taken it.
      ledger_.claim(wait_for(arrival.level), excess(start, op.retire));
      op.retire = later(op.retire, start);
    }
  }
  if (timed_fills_ == fills_.size()) {
    untimed_fill_ticks_ = 0;
  }
}

inline uint64_t Timing::run_access(const Link& link, size_t index, Passing& op) {
  ready(link.updated) = op.address + kCycle;
  if ((link.traits & Link::kLoads) == 0) {
    op.start = later(op.start, op.address);
    return 0;
  }
  const uint64_t addr = addresses_[index][0];
  uint64_t loaded = op.address + hit_ticks_;
  if (loaded < misses_.last_arrival()) {
    if (const MissQueue::Arrival line = misses_.arrival_of(addr >> kLineBits); line.time > loaded)
        [[unlikely]] {
      wait_for_data(line, op);
    }
  }
  loaded = stores_.forward(link, addr, loaded);
  loaded += (link.traits & Link::kVectorAccess) != 0 ? kVectorLoadTicks : 0;
  op.start = later(op.start, loaded);
  return excess(loaded, op.retire);
}

inline uint64_t Timing::address_time(const Link& link, uint64_t dispatch, uint64_t older_retire) {
  const uint64_t time =
      later(later(dispatch, ordered_until_), later(ready(link.address[0]), ready(link.address[1])));
  if ((link.traits & Link::kOrders) != 0) [[unlikely]] {
    return later(time, later(older_retire, misses_.last_store_arrival()));
  }
  return time;
}

inline uint64_t Timing::wait_in_scheduler(const Link& link, Passing op) {
  // A plain load waits there only for its address, and a copy not at all.
  const bool only_moves = link.latency == 0 && (link.traits & Link::kStores) == 0;
  const uint64_t issue = only_moves ? op.address : op.start;
  return issue > op.dispatch + Scheduler::kLeastWait ? scheduler_.hold(op.dispatch, issue)
                                                     : op.dispatch;
}

OpTimes Timing::times_of(const Link& link, Passing op, uint64_t done, uint64_t retire) {
  const auto since_dispatch = [&op](uint64_t time) {
    return static_cast<uint32_t>(std::min<uint64_t>((time - op.dispatch) / kCycle, UINT16_MAX));
  };
  const bool loads = (link.traits & Link::kLoads) != 0;
  return {.issued = since_dispatch(loads ? op.address : op.start),
          .completed = since_dispatch(done),
          .retired = since_dispatch(retire)};
}

template <bool kDetailed>
void Timing::run_links(const Summary& summary, size_t end) {
  if (timed_ == 0) {
    admit(summary);
  }
  uint64_t dispatch = dispatch_;
  uint64_t retire = tally_.ticks();
  uint64_t number = instructions_;
  uint64_t retiring = 0;
  uint64_t hit_waits = 0;
  uint64_t done = 0;
  const Link* const links = summary.links.data();
  for (size_t index = timed_; index < end; ++index, ++number) {
    const Link& link = links[index];
    const uint64_t has_room = retirements_[(number - window_) % Pipeline::kLargestWindow];
    dispatch = later(dispatch + link.slot_ticks, has_room);
    retiring += link.slot_ticks;
    Passing op{.dispatch = dispatch, .retire = retire + link.slot_ticks};
    op.start = later(later(dispatch, ready(link.sources[0])),
                     later(ready(link.sources[1]), ready(link.sources[2])));

    if (kDetailed || link.traits != 0) {
      op.address = address_time(link, dispatch, retire);
      if (kDetailed) {
        Passing filled = op;  // so that `op` can stay in the host's registers
        run_fills(index, filled);
        op = filled;
      }
      hit_waits += link.traits != 0 ? run_access(link, index, op) : 0;
    }
    if (op.start > dispatch + Scheduler::kLeastWait) {
      dispatch = wait_in_scheduler(link, op);
    }
    done = op.start + link.latency;
    ready(link.results[0]) = ready(link.results[1]) = ready(link.results[2]) = done;
    retire = retirements_[number % Pipeline::kLargestWindow] = later(op.retire, done);

    if ((link.traits & Link::kStores) != 0) {
      stores_.store(link, addresses_[index][1], done);
    } else if ((link.traits & Link::kOrders) != 0) [[unlikely]] {
      ordered_until_ = done;
      dispatch = (link.traits & Link::kSerialises) != 0 ? done : dispatch;
    }
    if (kDetailed && index == watched_) {
      watched_times_ = times_of(link, op, done, retire);
    }
  }
  if (!summary.arithmetic.empty()) {
    count_arithmetic(summary, end);
  }
  tally_.add(Event::FusedBranches, links[end - 1].slot_ticks == 0 ? 1 : 0);
  timed_ = end;
  dispatch_ = dispatch;
  instructions_ = number;
  last_completion_ = done;
  ledger_.claim(Cause::L1Wait, hit_waits);
  ledger_.advance_to(retire, retiring);
}

template void Timing::run_links<false>(const Summary& summary, size_t end);
template void Timing::run_links<true>(const Summary& summary, size_t end);

void Timing::count_arithmetic(const Summary& summary, size_t end) {
  for (const auto& [instruction, op] : summary.arithmetic) {
    if (instruction >= timed_ && instruction < end) {
      tally_.add(instructions_of(op.shape), op.per_element());
      tally_.add(flops_of(op.kind), uint64_t{op.per_element()} * op.elements());
    }
  }
}

void Timing::run_repeated_op() {
  const uint64_t has_room = retirements_[(instructions_ - window_) % Pipeline::kLargestWindow];
  dispatch_ = later(dispatch_ + slot_ticks_, has_room);
  Passing op{.dispatch = dispatch_,
             .address = dispatch_,
             .start = dispatch_,
             .retire = tally_.ticks() + slot_ticks_};
  if (has_detail_) {
    run_fills(kNobody, op);
    fills_.clear();
    timed_fills_ = 0;
  }
  const uint64_t retire = later(op.retire, op.start);
  retirements_[instructions_++ % Pipeline::kLargestWindow] = retire;
  ledger_.advance_to(retire, slot_ticks_);
}

void Timing::charge_mispredict() {
  const uint64_t penalty = cycles_.mispredict * kCycle;
  const uint64_t flush = std::min(penalty, kFlushTicks);
  const uint64_t recovery = std::min(penalty - flush, kRecoveryTicks);
  // Once the wrong path has filled the window, it is the back end that holds dispatch up.
  const uint64_t wrong_path = std::min(excess(last_completion_, dispatch_), window_ * slot_ticks_);
  ledger_.claim(Cause::Flush, flush);
  ledger_.claim(Cause::Recovery, recovery);
  ledger_.claim(Cause::WrongPath, wrong_path + penalty - flush - recovery);
  fetch_ = dispatch_ = later(dispatch_, last_completion_) + penalty;
}

void Timing::charge_privilege_change() {
  ledger_.advance_to(later(tally_.ticks(), dispatch_) + cycles_.privilege_change * kCycle, 0);
  fetch_ = dispatch_ = tally_.ticks();
  tally_.add(Event::PrivilegeChanges);
}

}  // namespace softpmu
