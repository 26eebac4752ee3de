// SPDX-License-Identifier: GPL-2.0-only
#include "model/timing/summariser.h"

#include <algorithm>

#include "model/events/tally.h"
#include "model/timing/store_buffer.h"

namespace softpmu {
namespace {

constexpr uint32_t kCycle = kTicksPerCycle;

// These are much the same on all the modelled cores.
constexpr uint32_t kBranchUnits = 2;
constexpr uint32_t kVectorLoadUnits = 2;
/// The vector units are further from the cache.
constexpr uint8_t kVectorLoadTicks = 2 * kCycle;
constexpr uint32_t kMicrocodeCycles = 20;
constexpr uint32_t kSerialisingCycles = 60;

constexpr Register or_discard(Register reg) {
  return reg == Register::None ? Register::Discard : reg;
}

/// A target that is not in the instruction comes from a slower table.
uint32_t redirect_ticks(BranchKind kind) {
  switch (kind) {
    case BranchKind::Return:
      return kCycle;
    case BranchKind::IndirectJump:
    case BranchKind::IndirectCall:
      return 2 * kCycle;
    default:
      return 0;
  }
}

uint8_t traits_of(const Work& work) {
  const bool orders = work.op == OpClass::Atomic || work.op == OpClass::Fence;
  if (orders || work.op == OpClass::Serialising) {
    return Link::kOrders | (orders ? 0 : Link::kSerialises);
  }
  const unsigned access = (work.loads ? Link::kLoads : 0) | (work.stores ? Link::kStores : 0) |
                          (work.prefetches ? Link::kPrefetches : 0);
  const bool simple = !work.is_vector && work.bytes >= 4;
  const unsigned manner =
      (simple ? Link::kSimpleAccess : 0) | (work.index != Register::None ? Link::kIndexed : 0);
  return access != 0 ? access | manner : 0;
}

bool tests_only_flags(const Work& work) {
  return std::ranges::all_of(work.sources, [](Register reg) {
    return reg == Register::None || reg == Register::Flags || reg == Register::Carry;
  });
}

Link::Form form_of(const Link& link) {
  using enum Link::Form;
  constexpr uint8_t kManner = Link::kSimpleAccess | Link::kIndexed;
  if (link.sources[2] != Register::None || link.updated != Register::Discard) {
    return Any;
  }
  switch (link.traits & ~kManner) {
    case 0:
      return Compute;
    case Link::kLoads:
      return link.sources[0] == Register::None && link.results[1] == Register::Discard &&
                     link.latency == 0
                 ? Load
                 : LoadAndCompute;
    case Link::kStores:
      return link.results[0] == Register::Discard && link.bytes != 0 &&
                     link.bytes <= StoreBuffer::kNarrowStore
                 ? Store
                 : Any;
    default:
      return Any;
  }
}

}  // namespace

Summariser::Summariser(const Pipeline& pipeline, const Latencies& cycles, bool fuses)
    : pipeline_(pipeline),
      fuses_(fuses),
      slot_ticks_(kCycle / pipeline.width),
      slowest_hit_(kCycle *
                   (cycles.l1 + pipeline.forward + 2 * StoreBuffer::kFailedForwardCycles)) {
  const auto pipelined = [](uint32_t latency, Unit unit, uint32_t units) {
    return Cost{.latency = latency * kCycle, .unit = unit, .occupancy = kCycle / units};
  };
  // A divider finds a few bits in each step, so narrower operands are quicker. It can take the
  // next division before the last is quite over.
  const auto iterative = [](uint32_t latency, uint32_t percent, Unit unit) {
    const uint32_t ticks = latency * kCycle * percent / 100;
    return Cost{
        .latency = ticks, .unit = unit, .occupancy = unit == Unit::Divider ? ticks / 2 : ticks / 3};
  };
  const Pipeline& core = pipeline;
  const Cost simple = pipelined(1, Unit::Integer, core.integer_units);
  using enum OpClass;
  costs_ = {
      {Move, {}},
      {Simple, simple},
      {Shift, pipelined(1, Unit::Shifter, (core.integer_units + 1) / 2)},
      {Branch, pipelined(1, Unit::Branch, kBranchUnits)},
      {BitCount, core.bit_count == 1
                     ? simple
                     : pipelined(core.bit_count, Unit::Multiplier, core.multipliers)},
      {Multiply, pipelined(core.multiply, Unit::Multiplier, core.multipliers)},
      {Divide32, iterative(core.divide, 75, Unit::Divider)},
      {Divide64, iterative(core.divide, 100, Unit::Divider)},
      {VectorSimple, pipelined(core.vector, Unit::Vector, core.vector_units)},
      {VectorCrossing, pipelined(core.vector + 2, Unit::FloatAdder, core.float_units)},
      {VectorMultiply, pipelined(core.float_multiply, Unit::FloatMultiplier, core.float_units)},
      {FloatAdd, pipelined(core.float_add, Unit::FloatAdder, core.float_units)},
      {FloatMultiply, pipelined(core.float_multiply, Unit::FloatMultiplier, core.float_units)},
      {FloatFused, pipelined(core.float_fused, Unit::FloatMultiplier, core.float_units)},
      {FloatDivide32, iterative(core.float_divide, 75, Unit::FloatDivider)},
      {FloatDivide64, iterative(core.float_divide, 100, Unit::FloatDivider)},
      {SquareRoot32, iterative(core.square_root, 70, Unit::FloatDivider)},
      {SquareRoot64, iterative(core.square_root, 100, Unit::FloatDivider)},
      {Atomic, {.latency = core.atomic * kCycle}},
      {Fence, {.latency = core.atomic * kCycle}},
      {Microcode,
       {.latency = kMicrocodeCycles * kCycle,
        .unit = Unit::Divider,
        .occupancy = kMicrocodeCycles * kCycle / 2}},
      {Serialising, {.latency = kSerialisingCycles * kCycle}},
  };
}

Link Summariser::link_for(const Work& work) const {
  const Cost& cost = costs_[work.op];
  return {.sources = work.sources,
          .results = {or_discard(work.results[0]), or_discard(work.results[1]),
                      or_discard(work.results[2])},
          .address = {work.base, work.index},
          .updated = work.updates_base ? or_discard(work.base) : Register::Discard,
          .traits = traits_of(work),
          .bytes = work.bytes,
          .form = Link::Form::Any,
          .load_ticks = work.is_vector ? kVectorLoadTicks : uint8_t{0},
          .slot_ticks = static_cast<uint8_t>(slot_ticks_),
          .latency = static_cast<uint16_t>(cost.latency)};
}

void Summariser::add_use(const Work& work, UnitUse& use) const {
  const Cost& cost = costs_[work.op];
  use[cost.unit] += cost.occupancy;
  // The special units sit on the ports of the general ones.
  if (cost.unit > Unit::Integer && cost.unit < Unit::Vector) {
    use[Unit::Integer] += kCycle / pipeline_.integer_units;
  } else if (cost.unit > Unit::Vector) {
    use[Unit::Vector] += kCycle / pipeline_.vector_units;
  }
  if (work.loads || work.prefetches) {
    use[Unit::Load] += kCycle / pipeline_.load_units;
    use[Unit::VectorLoad] += work.is_vector ? kCycle / kVectorLoadUnits : 0;
  }
  use[Unit::Store] += work.stores ? kCycle / pipeline_.store_units : 0;
}

void Summariser::summarise(Block& block) const {
  Summary summary;
  UnitUse use;
  bool can_fuse = false;
  for (const Instruction& instruction : block.instructions) {
    const Work& work = instruction.work;
    if (work.arithmetic.kind != FloatKind::None) {
      summary.arithmetic.push_back({static_cast<uint16_t>(summary.links.size()), work.arithmetic});
    }
    Link& link = summary.links.add(link_for(work));
    add_use(work, use);
    if (instruction.branch == BranchKind::Conditional && can_fuse && tests_only_flags(work)) {
      link.latency = link.slot_ticks = 0;
      summary.has_fused_branch = true;
      use[Unit::Integer] -= std::min(use[Unit::Integer], kCycle / pipeline_.integer_units);
    }
    link.form = form_of(link);
    summary.dispatch_ticks += link.slot_ticks;
    summary.longest += link.slot_ticks + link.latency + (work.loads ? slowest_hit_ : 0);
    can_fuse = fuses_ && work.fuses;
  }

  for (size_t number = 0; number < kUnitKinds; ++number) {
    if (const auto unit = static_cast<Unit>(number); use[unit] > summary.busiest_ticks) {
      summary.busiest = unit;
      summary.busiest_ticks = use[unit];
    }
  }
  summary.longest += summary.busiest_ticks;
  summary.has_arithmetic = !summary.arithmetic.empty();
  summary.timed_links = block.count - (summary.has_fused_branch ? 1 : 0);
  // A cache of decoded ops is half as wide again as dispatch.
  summary.fetch_ticks = summary.dispatch_ticks * 2 / 3;
  summary.redirect_ticks = redirect_ticks(block.last.branch);
  block.summary = std::move(summary);
}

}  // namespace softpmu
