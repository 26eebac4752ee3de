// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "model/memory/shapes.h"
#include "model/timing/latencies.h"
#include "model/timing/pipeline.h"

namespace softpmu {

/// How one processor's core differs from another's.
struct CoreDesign {
  MemoryShape memory;
  Latencies latency;
  Pipeline pipeline;
  bool prefetch;
  /// An x86 gather counts as one load, and not as one for each element.
  bool gather_is_one_load;
};

}  // namespace softpmu
