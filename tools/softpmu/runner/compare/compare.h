// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "runner/compare/compare_options.h"
#include "runner/compare/guest_pool.h"

namespace softpmu {

/// The whole of `softpmu compare`. Returns its status, or throws if that would be kOwnFailure.
int compare(const CompareOptions& options, const RunOptions& machine, const RunGuest& run);

}  // namespace softpmu
