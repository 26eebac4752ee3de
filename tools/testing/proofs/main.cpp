// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "proofs/table.h"
#include "support/in_parallel.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

struct Options {
  Words patches;
  fs::path logs = BUILD_DIR "/proofs";
  unsigned jobs = 2;
};

Finding try_on(const MainlinePatch& patch, const std::string& kernel, const fs::path& logs) {
  const char* option =
      kernel == "mainline-stock" && patch.symptom.empty() ? " --only-stock-faults" : "";
  constexpr const char* kPath = "PATH=" BUILD_DIR "/bin:/usr/sbin:/usr/bin";
  const Result result = run({"env", "-C", BUILD_DIR "/" + patch.directory, kPath,
                             "KERNEL=" + kernel, "PERF=perf-" + kernel + "/bin/perf", "timeout",
                             "900", "sh", "-c", patch.command + option});
  write_file(logs / fmt::format("{}-{}.{}.log", patch.set, patch.name, kernel),
             result.out + result.err);
  return judge(patch, result);
}

std::vector<Proof> chosen_proofs(const Words& words) {
  std::vector<Proof> proofs;
  for (const MainlinePatch& patch : mainline_patches()) {
    const auto names_it = [&](const std::string& word) {
      return patch.path().find(word) != std::string::npos;
    };
    if (words.empty() || std::ranges::any_of(words, names_it)) {
      proofs.push_back({.patch = patch});
    }
  }
  if (proofs.empty()) {
    throw std::runtime_error("no patch has such a name; see patches/mainline/");
  }
  return proofs;
}

bool all_hold(const Options& options) {
  std::vector<Proof> proofs = chosen_proofs(options.patches);
  fs::create_directories(options.logs);
  in_parallel(proofs.size(), options.jobs, [&](size_t index) {
    Proof& proof = proofs[index];
    proof.without_patches = try_on(proof.patch, "mainline-stock", options.logs);
    proof.with_patches = try_on(proof.patch, "mainline-ours", options.logs);
    fmt::print(stderr, "{:<7}{:<42}without: {}; with: {}\n", proof.holds() ? "ok" : "NOT OK",
               proof.patch.path(), wording_of(proof.without_patches),
               wording_of(proof.with_patches));
  });

  const fs::path table = options.logs / "mainline-proofs.rst";
  write_file(table, proofs_page(proofs));
  fmt::print("The table is {}, beside each run's log.\n", table.string());
  return std::ranges::all_of(proofs, &Proof::holds);
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    softpmu::testing::Options options;
    CLI::App app("Runs each mainline patch's command without the patches, and with them.",
                 "proofs");
    app.add_option("PATCH", options.patches, "Only the patches with one of these in their paths");
    app.add_option("--logs", options.logs, "Where the logs and the table go (build/proofs)");
    app.add_option("--jobs", options.jobs, "How many guests run at once (2)")
        ->check(CLI::Range(1, 64));
    CLI11_PARSE(app, argc, argv);
    return softpmu::testing::all_hold(options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "proofs: %s\n", error.what());
    return 1;
  }
}
