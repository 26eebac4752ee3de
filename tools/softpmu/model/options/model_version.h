// SPDX-License-Identifier: GPL-2.0-only
#pragma once

namespace softpmu {

/// Raise it with any change that gives the same program other counts. `softpmu compare` refuses
/// results that another version saved.
constexpr unsigned kModelVersion = 2;

}  // namespace softpmu
