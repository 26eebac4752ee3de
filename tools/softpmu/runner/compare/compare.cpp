// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/compare.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "common/files.h"
#include "common/text.h"
#include "runner/compare/measure.h"
#include "runner/compare/report.h"
#include "runner/compare/saved.h"
#include "runner/host/installation.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr int kPastLimit = 1;

/// "./parse data.json" is a command, and "old results.json" a file only if there is one.
bool names_saved_run(const std::string& word) {
  std::error_code error;
  return lower_case(word).ends_with(".json") &&
         (word.find_first_of(" \t\n<") == std::string::npos || fs::exists(word, error));
}

void require(bool condition, const std::string& message) {
  if (!condition) {
    throw std::runtime_error(message);
  }
}

/// Before the runs, and without making the file, which may be the one that stands for OLD.
void check_writable(const char* option, const std::optional<std::string>& file) {
  if (file) {
    require(!file->empty() && !fs::is_directory(*file),
            fmt::format("{}: '{}' is not a file's name", option, *file));
    const fs::path nearest =
        fs::exists(*file) ? fs::path(*file) : fs::absolute(*file).parent_path();
    check(access(nearest.c_str(), W_OK), fmt::format("{}: cannot write '{}'", option, *file));
  }
}

bool is_same_file(const std::optional<std::string>& one, const std::optional<std::string>& other) {
  std::error_code not_a_path;
  return one && other &&
         fs::weakly_canonical(fs::absolute(*one), not_a_path) ==
             fs::weakly_canonical(fs::absolute(*other), not_a_path);
}

void check_options(const CompareOptions& options, const RunOptions& machine) {
  const size_t commands = options.commands.size();
  require(commands == 1 || commands == 2,
          "usage: softpmu compare [OPTIONS] 'OLD' 'NEW', with each command in quotes");
  for (const std::string& command : options.commands) {
    require(command.find_first_not_of(" \t\n") != std::string::npos, "a command is empty");
  }
  require(!names_saved_run(options.commands.back()),
          fmt::format("a saved run, as '{}' seems to be, can stand only for OLD, before a command",
                      options.commands.back()));
  require(commands == 2 || !options.limit, "--fail-above needs both OLD and NEW");
  require(options.names.size() <= commands,
          "--command-name is given more often than there are commands");
  require(machine.clock == GuestClock::Model, "compare always uses --clock model");
  require(!machine.gdb && !machine.stats,
          "--gdb and --stats are for one guest, and compare runs many");
  require(fs::current_path() != "/",
          "compare cannot throw away the writes to /; run it in another directory");
  require(!is_same_file(options.markdown, options.json) &&
              !is_same_file(options.markdown, options.commands.front()),
          "--markdown would overwrite the JSON");
  check_writable("--json", options.json);
  check_writable("--markdown", options.markdown);
}

Measurement read_saved(const std::string& file, const Comparison& now) {
  const std::string text = read_file(file, kMaxSavedBytes);
  try {
    const Saved saved = parse_saved(text, now);
    if (!saved.differences.empty()) {
      fmt::print(stderr, "softpmu: the saved run differs from this one in: {}\n",
                 fmt::join(saved.differences, ", "));
    }
    return saved.measurement;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("'{}' cannot stand for OLD: {}", file, error.what()));
  }
}

/// A full disk must not cost the user the run that the file held.
void save(const std::optional<std::string>& file, const std::string& text) {
  if (!file) {
    return;
  }
  const bool replaces = fs::is_regular_file(fs::symlink_status(*file));
  const std::string draft = replaces ? fmt::format("{}.{}", *file, getpid()) : *file;
  check((std::ofstream(draft) << text).flush() ? 0 : -1, fmt::format("cannot write '{}'", draft));
  if (replaces) {
    fs::rename(draft, *file);
  }
}

}  // namespace

int compare(const CompareOptions& options, const RunOptions& machine, const RunGuest& run) {
  check_options(options, machine);
  if (machine.dry_run) {
    return run(counting_guest(options.commands.back(), 0, options, machine));
  }
  const Installation installation = Installation::of_this_program(machine.cpu.architecture());
  Comparison comparison{.machine = machine,
                        .versions = installation.versions(),
                        .options = options,
                        .before = {},
                        .after = {}};
  const bool is_saved = names_saved_run(options.commands.front());
  std::vector<Measurement> sides;
  sides.reserve(options.commands.size());
  for (const std::string& command : options.commands) {
    sides.push_back(is_saved && sides.empty() ? read_saved(command, comparison)
                                              : Measurement{command, command, {}, {}});
  }
  for (size_t index = 0; index < options.names.size(); ++index) {
    sides[index].name = options.names[index];
  }

  if (Installation::is_kernel_flavour(machine.kernel)) {
    installation.provide_kernel(machine.kernel);  // here, where its progress can be seen
  }
  try {
    measure(std::span(sides).subspan(is_saved ? 1 : 0), options, machine, run);
  } catch (const CommandFailed& failure) {
    fmt::print(stderr, "softpmu: {}\n", failure.what());
    return kCommandFailed;
  }
  comparison.before = sides.size() == 2 ? std::optional(sides.front()) : std::nullopt;
  comparison.after = sides.back();

  fmt::print("{}", terminal_report(comparison));
  std::fflush(stdout);  // a file may be /dev/stdout
  save(options.json, saved_json(comparison));
  save(options.markdown, markdown_report(comparison));
  return comparison.is_past_limit() ? kPastLimit : 0;
}

}  // namespace softpmu
