// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "model/presets/preset.h"

namespace softpmu {

/// A load whose address is its own last result, so that no two of its misses overlap.
inline Instruction chasing_load() {
  Instruction load{
      .length = 4,
      .work = {.op = OpClass::Move, .loads = true, .base = general_register(0), .bytes = 8}};
  load.work.results.add(general_register(0));
  return load;
}

/// What the plugin does once a block has all its instructions.
inline void summarise(Block& block, const Preset& preset = *find_preset("zen4")) {
  preset.summariser().summarise(block);
}

}  // namespace softpmu
