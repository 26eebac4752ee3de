// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>

namespace softpmu {

/// A line for each thing that a guest lacks, and that a failed command seems to have wanted.
/// `last_words` is the end of what the command printed.
std::string lacks_behind_failure(std::string_view last_words);

}  // namespace softpmu
