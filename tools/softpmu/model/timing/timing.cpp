// SPDX-License-Identifier: GPL-2.0-only
#include "model/timing/timing.h"

#include <utility>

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

/// Those that every link of this form has, and that its timing depends on.
constexpr uint8_t traits_of(Link::Form form) {
  using enum Link::Form;
  return (form == Load || form == LoadAndCompute ? Link::kLoads : 0) |
         (form == Store ? Link::kStores : 0);
}

}  // namespace

Timing::Timing(const Pipeline& pipeline, const Latencies& cycles, Tally& tally)
    : tally_(tally),
      cycles_(cycles),
      slot_ticks_(kCycle / pipeline.width),
      hit_ticks_(cycles.l1 * kCycle),
      ledger_(tally),
      misses_(pipeline, cycles),
      stores_(pipeline),
      scheduler_(pipeline.scheduler),
      window_(pipeline.window) {
  tally.slot_ticks_ = slot_ticks_;
  fills_.reserve(Block::kMostInstructions);
}

uint16_t Timing::translation_cycles(Translation source, Level table) const {
  return source == Translation::L2Tlb ? cycles_.l2_tlb
                                      : cycles_.page_walk + latency(table) - latency(Level::L2);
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

void Timing::stall_fetch(uint64_t ticks) {
  fetch_ += ticks;
  ledger_.claim(Cause::FetchLatency, excess(fetch_, dispatch_));
  dispatch_ = later(dispatch_, fetch_);
}

void Timing::charge_code_miss(Level source, bool sequential) {
  stall_fetch(latency(source) * kCycle / (sequential ? kSequentialFetches : 1));
}

[[gnu::always_inline]] inline Timing::Flow Timing::admit(const Summary& summary) {
  const uint64_t fetch = fetch_;
  uint64_t dispatch = later(dispatch_, fetch);
  ledger_.claim(Cause::FetchBandwidth, dispatch - dispatch_);

  uint64_t& free_at = unit_free_at_[summary.busiest];
  free_at = later(free_at, dispatch) + summary.busiest_ticks;
  dispatch = later(dispatch, excess(free_at, summary.dispatch_ticks + kUnitQueue));

  fetch_ = later(fetch, excess(dispatch, kFetchLead)) + summary.fetch_ticks;
  return {.dispatch = dispatch, .done = last_completion_, .retire = tally_.ticks()};
}

[[gnu::always_inline]] inline void Timing::finish(const Flow& flow, uint64_t retiring) {
  dispatch_ = flow.dispatch;
  last_completion_ = flow.done;
  ledger_.advance_to(flow.retire, retiring, flow.hit_waits);
}

[[gnu::always_inline]] inline void Timing::wait_for_data(MissQueue::Arrival data, Passing& op) {
  ledger_.claim_wait(data.level, excess(data.time, op.retire));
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
      ledger_.claim_wait(arrival.level, excess(start, op.retire));
      op.retire = later(op.retire, start);
    }
  }
  if (timed_fills_ == fills_.size()) {
    untimed_fill_ticks_ = 0;
  }
}

[[gnu::always_inline]] inline uint64_t Timing::run_load(const Link& link, uint64_t addr,
                                                        Passing& op) {
  const uint64_t hit = op.address + hit_ticks_;
  if (hit < misses_.last_arrival()) {
    if (const MissQueue::Arrival line = misses_.arrival_of(addr >> kLineBits); line.time > hit)
        [[unlikely]] {
      wait_for_data(line, op);
    }
  }
  return stores_.forward(link, addr, hit) + link.load_ticks;
}

[[gnu::always_inline]] inline uint64_t Timing::address_time(const Link& link, uint64_t dispatch) {
  return later(later(dispatch, ordered_until_),
               later(ready(link.address[0]), ready(link.address[1])));
}

template <Link::Form kForm>
[[gnu::always_inline]] inline uint64_t Timing::inputs_time(const Link& link, uint64_t dispatch) {
  if constexpr (kForm == Link::Form::Load) {
    return 0;
  }
  const uint64_t time = later(dispatch, later(ready(link.sources[0]), ready(link.sources[1])));
  return kForm == Link::Form::Any ? later(time, ready(link.sources[2])) : time;
}

template <Link::Form kForm>
[[gnu::always_inline]] inline void Timing::write_results(const Link& link, uint64_t address,
                                                         uint64_t done) {
  if constexpr (kForm == Link::Form::Any) {
    ready(link.updated) = address + kCycle;
  }
  if constexpr (kForm == Link::Form::Load) {
    ready(link.results[0]) = done;
  } else if constexpr (kForm != Link::Form::Store) {
    ready(link.results[0]) = ready(link.results[1]) = ready(link.results[2]) = done;
  }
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

// The form only tells the compiler which steps it can leave out.
template <Link::Form kForm, bool kDetailed>
[[gnu::always_inline]] inline void Timing::run_link(const Link& link, size_t index, Flow& flow) {
  using enum Link::Form;
  const auto has = [&link](uint8_t trait) {
    constexpr uint8_t kKnown = traits_of(kForm);
    return ((kForm == Any ? link.traits : kKnown) & trait) != 0;
  };
  Passing op{.dispatch = flow.dispatch + link.slot_ticks, .retire = flow.retire + link.slot_ticks};
  op.start = inputs_time<kForm>(link, op.dispatch);
  op.address = has(Link::kAnyTrait) ? address_time(link, op.dispatch) : op.dispatch;
  if (has(Link::kOrders)) [[unlikely]] {
    op.address = later(op.address, later(flow.retire, misses_.last_store_arrival()));
  }
  if (kDetailed) {
    Passing filled = op;  // so that `op` can stay in the host's registers
    run_fills(index, filled);
    op = filled;
  }
  if (has(Link::kLoads)) {
    const uint64_t loaded = run_load(link, addresses_[index][0], op);
    flow.hit_waits += excess(loaded, op.retire);
    op.start = later(op.start, loaded);
  } else if (has(Link::kAnyTrait)) {
    op.start = later(op.start, op.address);
  }

  // A plain load waits in the scheduler only for its address, and a copy not at all.
  const uint64_t latency = kForm == Load ? 0 : link.latency;
  const uint64_t issue = latency == 0 && !has(Link::kStores) ? op.address : op.start;
  flow.dispatch = issue > op.dispatch + Scheduler::kLeastWait ? scheduler_.hold(op.dispatch, issue)
                                                              : op.dispatch;
  flow.done = op.start + latency;
  flow.retire = later(op.retire, flow.done);
  write_results<kForm>(link, op.address, flow.done);

  if (has(Link::kStores)) {
    stores_.store<kForm == Store>(link, addresses_[index][1], flow.done);
  } else if (has(Link::kOrders)) [[unlikely]] {
    ordered_until_ = flow.done;
    flow.dispatch = has(Link::kSerialises) ? flow.done : flow.dispatch;
  }
  if (kDetailed && index == watched_) {
    watched_times_ = times_of(link, op, flow.done, flow.retire);
  }
}

[[gnu::always_inline]] inline void Timing::run_by_form(const Link& link, size_t index, Flow& flow) {
  using enum Link::Form;
  if (link.form == Compute) {
    run_link<Compute>(link, index, flow);
  } else if (link.form == Load) {
    run_link<Load>(link, index, flow);
  } else if (link.form == Store) {
    run_link<Store>(link, index, flow);
  } else if (link.form == LoadAndCompute) {
    run_link<LoadAndCompute>(link, index, flow);
  } else {
    run_link<Any>(link, index, flow);
  }
}

void Timing::run_plain_block(const Summary& summary) {
  static_assert(Links::kInPlace % Window::kLargestGroup == 0, "a group's links must be adjacent");
  Flow flow = admit(summary);
  size_t index = 0;
  do {
    const size_t end = std::min<size_t>(summary.timed_links, index + Window::kLargestGroup);
    const Link* link = &summary.links[index];
    flow.dispatch = later(flow.dispatch, window_.admit(end - index));
    do {
      run_by_form(*link++, index, flow);
    } while (++index < end);
    window_.retire(flow.retire);
  } while (index < summary.timed_links);

  tally_.add(Event::FusedBranches, summary.has_fused_branch ? 1 : 0);
  finish(flow, summary.dispatch_ticks);
  if (summary.has_arithmetic) {
    count_arithmetic(summary, summary.timed_links);
  }
}

void Timing::run_in_detail(const Summary& summary, size_t end) {
  start_detail();
  if (summary.links.size() == 0) {
    skip(end - std::exchange(timed_, end));
    return;
  }
  Flow flow{.dispatch = dispatch_, .done = last_completion_, .retire = tally_.ticks()};
  if (timed_ == 0) {
    flow = admit(summary);
  }
  uint64_t retiring = 0;
  for (size_t index = timed_; index < std::min<size_t>(end, summary.timed_links); ++index) {
    if (index % Window::kLargestGroup == 0) {
      const size_t size = std::min<size_t>(summary.timed_links - index, Window::kLargestGroup);
      flow.dispatch = later(flow.dispatch, window_.admit(size));
    }
    const Link& link = summary.links[index];
    if (index == watched_ ||
        (timed_fills_ < fills_.size() && fills_[timed_fills_].instruction <= index)) {
      run_link<Link::Form::Any, true>(link, index, flow);
    } else {
      run_by_form(link, index, flow);
    }
    retiring += link.slot_ticks;
    window_.retire(flow.retire);
  }
  if (end > summary.timed_links) {
    tally_.add(Event::FusedBranches);
    if (watched_ == summary.timed_links) {
      const Passing branch{.dispatch = flow.dispatch, .start = flow.done, .retire = flow.retire};
      watched_times_ = times_of(summary.links[watched_], branch, flow.done, flow.retire);
    }
  }
  finish(flow, retiring);
  if (summary.has_arithmetic) {
    count_arithmetic(summary, end);
  }
  timed_ = end;
}

void Timing::skip(uint64_t instructions) {
  ledger_.advance_to(tally_.ticks() + instructions * kCycle, 0);
  fetch_ = dispatch_ = later(dispatch_, tally_.ticks());
}

void Timing::count_arithmetic(const Summary& summary, size_t end) {
  for (const auto& [instruction, op] : summary.arithmetic) {
    if (instruction >= timed_ && instruction < end) {
      tally_.add(instructions_of(op.shape), op.per_element());
      tally_.add(flops_of(op.kind), uint64_t{op.per_element()} * op.elements());
    }
  }
}

void Timing::run_repeated_op() {
  dispatch_ = later(dispatch_ + slot_ticks_, window_.admit(1));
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
  window_.retire(retire);
  ledger_.advance_to(retire, slot_ticks_);
}

void Timing::charge_mispredict() {
  const uint64_t penalty = cycles_.mispredict * kCycle;
  const uint64_t flush = std::min(penalty, kFlushTicks);
  const uint64_t recovery = std::min(penalty - flush, kRecoveryTicks);
  // Once the wrong path has filled the window, it is the back end that holds dispatch up.
  const uint64_t wrong_path =
      std::min(excess(last_completion_, dispatch_), window_.size() * slot_ticks_);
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
