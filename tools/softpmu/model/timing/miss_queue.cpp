// SPDX-License-Identifier: GPL-2.0-only
#include "model/timing/miss_queue.h"

#include "model/events/tally.h"

namespace softpmu {
namespace {

ByLevel<uint32_t> latency_by_level(const Latencies& cycles) {
  const uint32_t near = cycles.l3 + cycles.other_complex;
  const uint32_t far = near + cycles.other_node;
  return {{Level::L1, cycles.l1},
          {Level::L2, cycles.l2},
          {Level::L3, cycles.l3},
          {Level::Peer, cycles.l3},
          {Level::PeerModified, cycles.l3 + cycles.modified},
          {Level::NearCache, near},
          {Level::NearModified, near + cycles.modified},
          {Level::FarCache, far},
          {Level::FarModified, far + cycles.modified},
          {Level::Dram, cycles.dram},
          {Level::FarDram, cycles.dram + cycles.other_node},
          {Level::Io, cycles.io}};
}

}  // namespace

MissQueue::MissQueue(const Pipeline& pipeline, const Latencies& cycles)
    : latencies_(latency_by_level(cycles)),
      paths_{{{pipeline.l2_line * kTicksPerCycle},
              {pipeline.l3_line * kTicksPerCycle},
              {pipeline.dram_line * kTicksPerCycle}}},
      buffer_count_(pipeline.misses) {}

MissQueue::Passage MissQueue::send(const Fill& fill, uint64_t dispatch, uint64_t ready) {
  // Turns go by dispatch. By `ready`, a miss that waits for its address would hold up younger ones.
  Path& path = paths_[distance_of(fill.level) - 1];
  const uint64_t turn = std::max(path.free_at, dispatch);
  path.free_at = turn + path.line_ticks;

  const uint64_t flight_ticks = latencies_[fill.level] * kTicksPerCycle;
  const Arrival earlier = arrival_of(fill.line);
  uint64_t start = std::max(ready, turn);
  const bool is_far = fill.level > Level::L2 || earlier.time > start + flight_ticks;
  // The hardware's prefetches have a queue of their own.
  const bool needs_buffer = is_far && fill.kind != Fill::Kind::HardwarePrefetch;
  if (needs_buffer) {
    start = std::max(start, buffers_[next_buffer_]);
  }
  const Arrival arrival =
      earlier.time > start + flight_ticks ? earlier : Arrival{start + flight_ticks, fill.level};
  if (needs_buffer) {
    buffers_[next_buffer_] = arrival.time;
    next_buffer_ = next_buffer_ + 1 < buffer_count_ ? next_buffer_ + 1 : 0;
  }

  flights_[place_of(fill.line)] = {fill.line, arrival};
  last_arrival_ = std::max(last_arrival_, arrival.time);
  if (fill.kind == Fill::Kind::Store) {
    last_store_arrival_ = std::max(last_store_arrival_, arrival.time);
  }
  return {start, arrival};
}

}  // namespace softpmu
