// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <span>

#include "model/isa/work.h"

namespace softpmu {

/// The class and operands of exactly one instruction. One that is not valid has no operands.
Work x86_work(std::span<const uint8_t> bytes);

}  // namespace softpmu
