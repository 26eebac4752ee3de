// SPDX-License-Identifier: GPL-2.0-only
#include "proofs/table.h"

#include <fmt/core.h>

namespace softpmu::testing {
namespace {

constexpr const char* kIntroduction = R"(.. SPDX-License-Identifier: GPL-2.0-only
.. Written by "make proofs".

==============================
Proofs of the mainline patches
==============================

Each row is the command in one patch's message, run on ``mainline-stock``, which has none of the
patches, and on ``mainline-ours``, which has all of them. "Fails" means that each test that the
command selects failed, and only in assertions that are marked as the fault's. For a patch to
perf, it means that perf printed the symptom that the patch names.
`mainline.rst <mainline.rst>`_ says how to get the patches.

.. list-table::
   :header-rows: 1

   * - Fault
     - Patch
     - Without
     - With
)";

Finding judge_guest_tests(const Result& run) {
  const auto says = [&run](const char* text) { return run.out.find(text) != std::string::npos; };
  // A guest that died prints no summary.
  if (!says("[  PASSED  ]") || says("Running 0 tests") || says("SKIPPED")) {
    return Finding::GoesWrongOtherwise;
  }
  if (!says("[  FAILED  ]")) {
    const bool only_for_not_failing = says("did not fail") && run.status == 1;
    return run.status == 0 || only_for_not_failing ? Finding::Passes : Finding::GoesWrongOtherwise;
  }
  // Not by the status, which is softpmu's own if the fault made the kernel warn.
  return says("did not fail") || says("failed for another reason") ? Finding::GoesWrongOtherwise
                                                                   : Finding::ShowsTheFault;
}

}  // namespace

Finding judge(const MainlinePatch& patch, const Result& run) {
  if (patch.symptom.empty()) {
    return judge_guest_tests(run);
  }
  const std::string output = run.out + run.err;
  if (output.find(patch.symptom) != std::string::npos) {
    return Finding::ShowsTheFault;
  }
  return run.status == 0 && output.find(patch.cure) != std::string::npos
             ? Finding::Passes
             : Finding::GoesWrongOtherwise;
}

const char* wording_of(Finding finding) {
  if (finding == Finding::GoesWrongOtherwise) {
    return "Goes wrong in another way";
  }
  return finding == Finding::Passes ? "Passes" : "Fails";
}

std::string proofs_page(const std::vector<Proof>& proofs) {
  std::string page = kIntroduction;
  for (const auto& [patch, without_patches, with_patches] : proofs) {
    page += fmt::format("   * - {}{}\n     - ``{}``\n     - {}\n     - {}\n",
                        patch.is_feature ? "*Feature:* " : "", patch.purpose, patch.path(),
                        wording_of(without_patches), wording_of(with_patches));
  }
  return page;
}

}  // namespace softpmu::testing
