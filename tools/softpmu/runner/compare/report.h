// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "runner/compare/comparison.h"

namespace softpmu {

std::string terminal_report(const Comparison& comparison);
/// As GitHub and GitLab read it.
std::string markdown_report(const Comparison& comparison);

}  // namespace softpmu
