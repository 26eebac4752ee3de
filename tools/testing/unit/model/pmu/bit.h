// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

namespace softpmu {

constexpr uint64_t bit(unsigned number) { return uint64_t{1} << number; }

}  // namespace softpmu
