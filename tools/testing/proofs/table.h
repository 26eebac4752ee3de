// SPDX-License-Identifier: GPL-2.0-only
// Judges the runs of the patches' commands, and lays out the manual's table of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proofs/mainline_patch.h"

namespace softpmu::testing {

enum class Finding : uint8_t { Passes, ShowsTheFault, GoesWrongOtherwise };

/// A run of guest_tests that should fail must have had --only-stock-faults.
Finding judge(const MainlinePatch& patch, const Result& run);

struct Proof {
  MainlinePatch patch;
  Finding without_patches = Finding::GoesWrongOtherwise;
  Finding with_patches = Finding::GoesWrongOtherwise;

  [[nodiscard]] bool holds() const {
    return without_patches == Finding::ShowsTheFault && with_patches == Finding::Passes;
  }
};

const char* wording_of(Finding finding);

/// mainline-proofs.rst
std::string proofs_page(const std::vector<Proof>& proofs);

}  // namespace softpmu::testing
