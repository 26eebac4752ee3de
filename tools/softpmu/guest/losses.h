// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "guest/mounts.h"

namespace softpmu {

/// Lines for the user, about files that will be thrown away with the guest and may be missed.
std::string losses(const Request& request, const std::vector<Layer>& layers);

}  // namespace softpmu
