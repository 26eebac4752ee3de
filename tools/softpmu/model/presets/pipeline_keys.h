// SPDX-License-Identifier: GPL-2.0-only
// The keys of a preset's "core", and the values that each can have.
#pragma once

#include <array>
#include <cstdint>

#include "model/timing/pipeline.h"

namespace softpmu {

struct PipelineKey {
  const char* name;
  uint32_t Pipeline::* member;
  uint32_t least;
  uint32_t most;
};

constexpr auto kPipelineKeys = std::to_array<PipelineKey>({
    {"mhz", &Pipeline::mhz, 500, 10000},
    {"width", &Pipeline::width, 2, 10},
    {"window", &Pipeline::window, 16, Pipeline::kLargestWindow},
    {"scheduler", &Pipeline::scheduler, 16, Pipeline::kLargestWindow},
    {"misses", &Pipeline::misses, 1, Pipeline::kMostMisses},
    {"integer_units", &Pipeline::integer_units, 1, 8},
    {"multipliers", &Pipeline::multipliers, 1, 8},
    {"vector_units", &Pipeline::vector_units, 1, 8},
    {"float_units", &Pipeline::float_units, 1, 8},
    {"load_units", &Pipeline::load_units, 1, 8},
    {"store_units", &Pipeline::store_units, 1, 8},
    {"bit_count", &Pipeline::bit_count, 1, 200},
    {"multiply", &Pipeline::multiply, 1, 200},
    {"divide", &Pipeline::divide, 1, 200},
    {"vector", &Pipeline::vector, 1, 200},
    {"float_add", &Pipeline::float_add, 1, 200},
    {"float_multiply", &Pipeline::float_multiply, 1, 200},
    {"float_fused", &Pipeline::float_fused, 1, 200},
    {"float_divide", &Pipeline::float_divide, 1, 200},
    {"square_root", &Pipeline::square_root, 1, 200},
    {"atomic", &Pipeline::atomic, 1, 200},
    {"forward", &Pipeline::forward, 1, 200},
    {"simple_forward", &Pipeline::simple_forward, 0, 200},
    {"l2_line", &Pipeline::l2_line, 1, 200},
    {"l3_line", &Pipeline::l3_line, 1, 200},
    {"dram_line", &Pipeline::dram_line, 1, 200},
});

}  // namespace softpmu
