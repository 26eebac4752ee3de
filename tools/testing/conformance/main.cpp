// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "conformance/table.h"
#include "model/presets/preset.h"
#include "support/in_parallel.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

struct Options {
  Words tests;
  Words presets;
  Words kernels{"ours", "stock", "mainline"};
  fs::path logs = BUILD_DIR "/conformance";
  unsigned jobs = 2;
  bool resume = false;
  bool spare_stock = false;
  bool mainline_patches = false;
};

Words passed_on(const Results& results, const std::string& preset) {
  Words names;
  for (const auto& [guest, outcomes] : results) {
    for (const auto& [name, outcome] : outcomes) {
      if (guest.preset == preset && outcome.verdict == Verdict::Passed) {
        names.push_back(name);
      }
    }
  }
  return names;
}

/// Leaves out the tests that passed on the same preset among the `earlier` results.
Results run_guests(const Options& options, const Words& kernels, const Reasons& reasons,
                   const Results& earlier = {}) {
  Results results;
  for (const std::string& preset : options.presets) {
    for (const std::string& kernel : kernels) {
      results[{preset, kernel}] = {};
    }
  }
  in_parallel(results.size(), options.jobs, [&](size_t index) {
    auto& [guest, outcomes] = *std::next(results.begin(), static_cast<ptrdiff_t>(index));
    fmt::print(stderr, "{} of {}: {}\n", index + 1, results.size(), guest.name());
    if (!options.resume) {
      fs::remove_all(options.logs / guest.name());
    }
    Selection selection = reasons.selection(guest, options.tests);
    selection.settled = passed_on(earlier, guest.preset);
    outcomes = run_suite(guest, selection, options.logs / guest.name());
  });
  return results;
}

Results run_all_guests(const Options& options, const Reasons& reasons) {
  if (!options.spare_stock && !options.mainline_patches) {
    return run_guests(options, options.kernels, reasons);
  }
  const std::string base = options.mainline_patches ? "mainline-" : "";
  Results results = run_guests(options, {base + "ours"}, reasons);
  results.merge(run_guests(options, {base + "stock"}, reasons, results));
  return results;
}

bool conforms(const Options& options) {
  const Reasons reasons(CHECKOUT "/tools/testing/conformance/reasons.json");
  const Results results = run_all_guests(options, reasons);
  if (std::ranges::all_of(results, [](const auto& entry) { return entry.second.empty(); })) {
    throw std::runtime_error("no test has such a name; see 'softpmu perf test list'");
  }
  const fs::path table = options.logs / "conformance.rst";
  write_file(table, page(results, reasons));
  const Words problems = objections(results, reasons);
  for (const std::string& problem : problems) {
    fmt::print(stderr, "{}\n", problem);
  }
  fmt::print("The table is {}, beside each guest's log.\n", table.string());
  return problems.empty();
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    softpmu::testing::Options options;
    for (const softpmu::Preset& preset : softpmu::presets()) {
      options.presets.emplace_back(preset.name);
    }
    CLI::App app("Runs perf's own test suite on each preset and kernel.", "conformance");
    app.add_option("TEST", options.tests, "Only the tests with one of these in their names");
    app.add_option("--cpu", options.presets, "Only these presets")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(softpmu::testing::Words(options.presets)));
    app.add_option("--kernel", options.kernels, "Only these kernels")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(softpmu::testing::Words(options.kernels)));
    app.add_option("--logs", options.logs, "Where the logs and the table go (build/conformance)");
    app.add_option("--jobs", options.jobs, "How many guests run at once (2)")
        ->check(CLI::Range(1, 64));
    app.add_flag("--resume", options.resume, "Boot only the guests that have no log yet");
    app.add_flag("--spare-stock", options.spare_stock,
                 "Run ours, and then on stock only the tests that ours did not pass")
        ->excludes("--kernel");
    app.add_flag("--mainline-patches", options.mainline_patches,
                 "The same for mainline-ours and mainline-stock, with mainline's own perf")
        ->excludes("--kernel");
    CLI11_PARSE(app, argc, argv);
    return softpmu::testing::conforms(options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "conformance: %s\n", error.what());
    return 1;
  }
}
