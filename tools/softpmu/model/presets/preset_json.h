// SPDX-License-Identifier: GPL-2.0-only
// A preset as a file. Documentation/softpmu/presets.rst defines the format.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/presets/preset.h"

namespace softpmu {

constexpr size_t kMaxPresetBytes = 65536;

/// The text may name one of `built_in` as its base. `default_name` serves if the text gives no name
/// of its own. Throws std::runtime_error, naming the key, for anything that the model cannot run.
Preset parse_preset(std::string_view text, std::span<const Preset> built_in,
                    std::string_view default_name = "custom");

/// With every key and no base.
std::string preset_json(const Preset& preset);

/// What the JSON library's exception says, without its code in brackets or the bytes that it last
/// read.
std::string reason_of_json_error(std::string_view what);

}  // namespace softpmu
