// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "bench/cases.h"
#include "support/working_directory.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<std::string> cases;
  unsigned rounds = 5;
  Settings settings;
  fs::path json = BUILD_DIR "/bench.json";
};

std::vector<Comparison> chosen_cases(const Options& options) {
  std::vector<Comparison> cases = driver_costs(options.settings.scale);
  std::ranges::move(model_speed(options.settings), std::back_inserter(cases));
  const auto matches = [](const Comparison& each, const std::string& word) {
    return each.name.find(word) != std::string::npos;
  };
  for (const std::string& word : options.cases) {
    if (std::ranges::none_of(cases, [&](const Comparison& each) { return matches(each, word); })) {
      throw std::runtime_error(fmt::format(
          "no case has '{}' in its name; they begin with driver, count, "
          "detailed-stat, mem-record, branch-record, no-event, native, scale, clock, boot or, "
          "with --baseline, start-up",
          word));
    }
  }
  std::erase_if(cases, [&](const Comparison& each) {
    return !options.cases.empty() &&
           std::ranges::none_of(options.cases,
                                [&](const std::string& word) { return matches(each, word); });
  });
  return cases;
}

void benchmark(const Options& options) {
  const fs::path json = fs::absolute(options.json);
  // A bad path should fail before the run, not after it.
  check(std::ofstream(json, std::ios::app) ? 0 : -1, "cannot write " + json.string());
  if (!options.settings.profiles.empty()) {
    fs::create_directories(options.settings.profiles);
  }
  const TemporaryWorkingDirectory directory;
  furnish_directory();
  const std::vector<Comparison> cases = chosen_cases(options);
  Rounds rounds;
  for (unsigned round = 0; round < options.rounds; ++round) {
    rounds.add(cases);
  }

  nlohmann::ordered_json document{{"rounds", options.rounds}, {"scale", options.settings.scale}};
  fmt::print("{}\n", table_heading());
  for (const Comparison& each : cases) {
    document["cases"].push_back(rounds.report(each));
    fmt::print("{}\n", table_row(document["cases"].back()));
  }
  write_file(json, document.dump(2) + "\n");
  fmt::print(
      "\nRounds: {}. Figures are medians, and the spread is from the least ratio to the most.\n"
      "The drivers' are the model's counts for each sample, not times on silicon.\nJSON: {}\n",
      options.rounds, json.string());
}

}  // namespace
}  // namespace softpmu::testing

int main(int argc, char** argv) {
  try {
    softpmu::testing::Options options;
    CLI::App app("Measures what a sample costs, and how fast the model runs.", "bench");
    app.add_option("CASE", options.cases, "Only the cases with one of these in their names");
    app.add_option("--rounds", options.rounds, "How often to run each side (5)")
        ->check(CLI::Range(1, 100));
    app.add_option("--scale", options.settings.scale, "Multiplies the programs' work (1)")
        ->check(CLI::Range(0.01, 5.0));
    app.add_option("--json", options.json, "Where to write the figures (build/bench.json)");
    const auto absolute = [](const std::string& path) {
      return std::filesystem::absolute(path).string();
    };
    app.add_option("--profiles", options.settings.profiles,
                   "Save the host's profile of each modelled guest, by symbol, in this directory. "
                   "That slows our side by a few percent")
        ->transform(absolute);
    app.add_option("--baseline", options.settings.baseline,
                   "Another build's softpmu, for the start-up case")
        ->check(CLI::ExistingFile)
        ->transform(absolute);
    CLI11_PARSE(app, argc, argv);
    softpmu::testing::benchmark(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
