// SPDX-License-Identifier: GPL-2.0-only
#include "runner/command_line/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "common/text.h"
#include "model/presets/vendor_pmu.h"
#include "runner/host/installation.h"
#include "runner/plan/chosen_preset.h"

namespace softpmu {
namespace {

constexpr uint64_t kMinMemory = 128 * kMiB;
constexpr uint64_t kMaxMemory = 65536 * kMiB;
constexpr uint64_t kMaxSkid = 10'000'000;
/// The next one means "no change" to the kernel.
constexpr uint64_t kMaxUserId = UINT32_MAX - 1;
constexpr double kMaxTimeout = 1e7;

/// CLI11's own conversion would take "010" as octal, and wrap "-1" round.
CLI::Validator whole_number(uint64_t least, uint64_t most) {
  return {[=](std::string& text) {
            const std::optional<uint64_t> value = parse_number<uint64_t>(text);
            if (!value || *value < least || *value > most) {
              return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
            }
            text = std::to_string(*value);
            return std::string();
          },
          ""};
}

uint64_t parse_memory(const std::string& text) {
  static const std::map<std::string, uint64_t> kUnits{{"m", kMiB},         {"mb", kMiB},
                                                      {"mib", kMiB},       {"g", 1024 * kMiB},
                                                      {"gb", 1024 * kMiB}, {"gib", 1024 * kMiB}};
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const double count = parse_fraction(text.substr(0, digits)).value_or(0);
  const auto unit = kUnits.find(lower_case(text.substr(digits)));
  const double bytes = unit == kUnits.end() ? 0 : count * static_cast<double>(unit->second);
  if (bytes < kMinMemory || bytes > kMaxMemory) {
    throw CLI::ValidationError("--memory",
                               fmt::format("'{}' is not a size from 128M to 64G", text));
  }
  return static_cast<uint64_t>(bytes);
}

double parse_timeout(const std::string& text) {
  const double seconds = parse_fraction(text).value_or(0);
  if (std::isnan(seconds) || seconds <= 0 || seconds > kMaxTimeout) {
    throw CLI::ValidationError(
        "--timeout",
        fmt::format("'{}' is not a number of seconds above 0 and up to {:.0f}", text, kMaxTimeout));
  }
  return seconds;
}

Boot parse_boot(const std::string& text) {
  static const std::map<std::string, Boot> kModes{
      {"el1", Boot::El1}, {"vhe", Boot::Vhe}, {"nvhe", Boot::Nvhe}};
  const auto mode = kModes.find(lower_case(text));
  if (mode == kModes.end()) {
    throw CLI::ValidationError("--boot", fmt::format("'{}' is not el1, vhe or nvhe", text));
  }
  return mode->second;
}

GuestClock parse_clock(const std::string& text) {
  const std::string name = lower_case(text);
  if (name != "host" && name != "model") {
    throw CLI::ValidationError("--clock", fmt::format("'{}' is not host or model", text));
  }
  return name == "host" ? GuestClock::Host : GuestClock::Model;
}

std::vector<uint32_t> parse_branch_records(const std::string& text) {
  std::vector<uint32_t> counts;
  for (const std::string_view word : split(text, ',')) {
    counts.push_back(parse_number<uint32_t>(word).value_or(1));
    if (!is_branch_record_count(counts.back())) {
      throw CLI::ValidationError("--branch-records",
                                 fmt::format("'{}' is not 0, 8, 16, 32 or 64", word));
    }
  }
  return counts;
}

void add_faults(const std::vector<std::string>& lists, FaultSet& faults) {
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ',')) {
      if (!faults.add(lower_case(name))) {
        throw CLI::ValidationError("--inject", fmt::format("unknown fault '{}'; the faults are: {}",
                                                           name, fmt::join(kFaultNames, ", ")));
      }
    }
  }
}

void set_cpu_id(const std::string& text, RunOptions& options) {
  constexpr uint64_t kMalformed = UINT64_MAX;
  std::vector<uint64_t> numbers;
  for (const std::string_view part : split(text, ':')) {
    const bool prefixed = part.starts_with("0x") || part.starts_with("0X");
    numbers.push_back(
        parse_number<uint64_t>(part.substr(prefixed ? 2 : 0), 16).value_or(kMalformed));
  }
  if (numbers.size() < 2 || numbers.size() > 3 || numbers[0] < 0xf || numbers[0] > 0xff ||
      numbers[1] > 0xff || numbers.back() == kMalformed) {
    throw CLI::ValidationError(
        "--cpu-id",
        fmt::format("'{}' is not FAMILY:MODEL[:CAPS] in hexadecimal, with a family from f to ff",
                    text));
  }
  options.cpu_id = {static_cast<uint32_t>(numbers[0]), static_cast<uint32_t>(numbers[1])};
  if (numbers.size() == 3) {
    if (const char* problem = ibs_caps::problem_with(numbers[2])) {
      throw CLI::ValidationError("--cpu-id", fmt::format("caps {:#x} {}", numbers[2], problem));
    }
    options.model.ibs_caps = numbers[2];
  }
}

void add_cpu_option(CLI::App& command, std::string& cpu) {
  command.add_option("--cpu", cpu, "A processor from 'softpmu cpus', or a JSON file (zen4)")
      ->type_name("PRESET")
      ->take_last();
}

void add_run_options(CLI::App& run, RunOptions& options) {
  using Text = const std::string&;
  run.option_defaults()->take_last();
  run.add_option_function<std::string>(
         "--cpu-id", [&options](Text id) { set_cpu_id(id, options); },
         "Make a zen preset claim to be another part, in hexadecimal")
      ->type_name("FAMILY:MODEL[:CAPS]");
  run.add_option(
         "--kernel", options.kernel,
         fmt::format("{}, an image or a build directory (ours)", fmt::join(kKernelFlavours, ", ")))
      ->type_name("KERNEL");
  run.add_option_function<std::string>(
         "--perf", [&options](Text file) { options.perf = file; }, "Give the guest another perf")
      ->type_name("PATH");
  run.add_option("--root", options.root, "On arm64: use this directory as the guest's root")
      ->type_name("DIR");
  run.add_option_function<std::string>(
         "--boot", [&options](Text mode) { options.boot = parse_boot(mode); },
         "On arm64: el1, vhe or nvhe (el1)")
      ->type_name("MODE");
  run.add_option_function<std::string>(
         "--branch-records",
         [&options](Text counts) { options.model.branch_records = parse_branch_records(counts); },
         "BRBE's depth on each CPU: 8, 16, 32, 64, or 0 for none (64)")
      ->type_name("N,...");
  run.add_option("--smp", options.smp, "How many CPUs, up to 64 (one for each node)")
      ->type_name("N")
      ->transform(whole_number(1, kMaxCpus));
  run.add_option("--nodes", options.nodes,
                 "How many NUMA nodes share the CPUs and memory, up to 8 (1)")
      ->type_name("N")
      ->transform(whole_number(1, kMaxNodes));
  run.add_option_function<std::string>(
         "--memory", [&options](Text size) { options.memory = parse_memory(size); },
         "From 128M to 64G (2G)")
      ->type_name("SIZE");
  run.add_option("--rw", options.writable, "Let the guest write to this directory too")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->take_all();
  run.add_option("--user", options.user, "Run the command with this user and group ID (0)")
      ->type_name("UID")
      ->transform(whole_number(0, kMaxUserId));
  run.add_option_function<std::vector<std::string>>(
         "--inject", [&options](const auto& lists) { add_faults(lists, options.model.faults); },
         fmt::format("Provoke IBS faults: {}", fmt::join(kFaultNames, ", ")))
      ->type_name("FAULT")
      ->allow_extra_args(false)
      ->take_all();
  run.add_option_function<std::string>(
         "--replay", [&options](Text file) { options.replay = file; },
         "Present the file's register images as IBS samples")
      ->type_name("FILE");
  run.add_option_function<std::string>(
         "--clock", [&options](Text name) { options.clock = parse_clock(name); },
         fmt::format("What the guest's time follows: host, or model for runs that repeat ({})",
                     run.get_name() == "run" ? "host" : "model"))
      ->type_name("CLOCK");
  run.add_option("--seed", options.model.seed,
                 "Fixes the model's random choices, and on its clock the guest's (1)")
      ->type_name("N")
      ->transform(whole_number(0, UINT32_MAX));
  run.add_option("--skid", options.model.skid, "The longest delay of a sample's interrupt (64)")
      ->type_name("CYCLES")
      ->transform(whole_number(0, kMaxSkid));
  run.add_flag_callback(
      "--no-prefetch", [&options] { options.model.prefetch = false; },
      "Switch the modelled prefetcher off");
  run.add_option_function<std::string>(
         "--timeout", [&options](Text seconds) { options.timeout = parse_timeout(seconds); },
         "Stop after this long, with status 124")
      ->type_name("SECONDS");
  run.add_option_function<std::string>(
         "--stats", [&options](Text file) { options.stats = file; },
         "Write the model's own counts, as JSON")
      ->type_name("FILE");
  run.add_option("--append", options.append, "Add to the kernel's command line")
      ->type_name("ARGS")
      ->allow_extra_args(false)
      ->take_all();
  run.add_option_function<std::string>(
         "--gdb", [&options](Text socket) { options.gdb = socket; },
         "Stop at the first instruction, and wait for gdb on this Unix socket")
      ->type_name("SOCKET");
  run.add_flag("--dry-run", options.dry_run, "Print what would be run, and stop");
  run.add_flag("--verbose", options.verbose, "Show the launch plan and the guest's console");
}

CLI::App* add_run_command(CLI::App& app, std::string& cpu, RunOptions& options) {
  CLI::App* run = app.add_subcommand("run", "Run a command on a modelled processor");
  add_cpu_option(*run, cpu);
  add_run_options(*run, options);
  run->footer(
      "Put the command after the options and '--':\n"
      "  softpmu run -- perf mem record ./a.out\n\n"
      "The exit status is the command's, or 124 for a time-out, or 125 if softpmu or the\n"
      "guest's kernel failed.");
  return run;
}

CLI::App* add_compare_command(CLI::App& app, std::string& cpu, CommandLine& line) {
  using Text = const std::string&;
  CompareOptions& options = line.compare;
  CLI::App* compare =
      app.add_subcommand("compare", "Say how much slower one command is than another");
  compare->add_option("COMMAND", options.commands, "OLD and NEW, for sh; or one, to measure it")
      ->type_name("");
  compare->add_option("-n,--command-name", options.names, "Call a command this; once for each")
      ->type_name("NAME")
      ->allow_extra_args(false);
  compare->option_defaults()->take_last();
  compare
      ->add_option_function<std::string>(
          "--fail-above", [&options](Text limit) { options.limit = parse_limit(limit); },
          "Give status 1 if the metric grew by more, beyond the spread")
      ->type_name("PERCENT");
  compare
      ->add_option_function<std::string>(
          "--metric", [&options](Text name) { options.metric = parse_metric(name); },
          fmt::format("{}; add :u or :k for one mode (cycles)", fmt::join(kCountNames, ", ")))
      ->type_name("COUNT");
  compare->add_option("-r,--runs", options.runs, "How many seeds for each command (6)")
      ->type_name("N")
      ->transform(whole_number(kLeastRuns, kMostRuns));
  compare
      ->add_option("-w,--warmup", options.warmups,
                   "Run the command this often first, in each guest (0)")
      ->type_name("N")
      ->transform(whole_number(0, kMostRuns));
  compare->add_option("-p,--prepare", options.prepare, "Run this before each run, uncounted")
      ->type_name("COMMAND");
  compare->add_option("-j,--jobs", options.jobs, "How many guests run at once (one for each core)")
      ->type_name("N")
      ->transform(whole_number(1, kMostRuns));
  compare
      ->add_option("--json,--export-json", options.json,
                   "Save the results; the file can later stand for OLD")
      ->type_name("FILE");
  compare
      ->add_option("--markdown,--export-markdown", options.markdown,
                   "Write the tables for a pull request")
      ->type_name("FILE");
  add_cpu_option(*compare, cpu);
  add_run_options(*compare, line.run);
  compare->footer(
      "Quote each command:\n"
      "  softpmu compare --fail-above 1% './old input' './new input'\n\n"
      "The exit status is 1 if NEW is past the limit, 2 if a command failed or timed out,\n"
      "and 125 if softpmu failed.");
  return compare;
}

CLI::App* add_root_command(CLI::App& app, RootOptions& options) {
  CLI::App* root = app.add_subcommand("root", "Add Debian packages to the arm64 guest's root");
  CLI::App* add =
      root->add_subcommand("add", "Fetch packages and what they need, without privileges");
  add->option_defaults()->take_last();
  add->add_option("--root", options.root, "Make or extend this root, and not the user's usual one")
      ->type_name("DIR");
  add->add_option("--mirror", options.mirror, "A Debian mirror (the one that this machine uses)")
      ->type_name("URL");
  add->add_option("PACKAGE", options.packages, "Debian's name for it")->type_name("")->take_all();
  return root;
}

void complete_run_options(const CLI::App& command, RunOptions& options) {
  options.smp = command.count("--smp") != 0 ? options.smp : options.nodes;
}

void complete_compare_options(const CLI::App& command, CommandLine& line) {
  complete_run_options(command, line.run);
  std::ranges::move(std::exchange(line.run.command, {}), std::back_inserter(line.compare.commands));
  line.run.clock = command.count("--clock") != 0 ? line.run.clock : GuestClock::Model;
}

std::string unexpected_word(const CLI::App& app) {
  const std::string word = app.remaining(true).at(0);
  if (app.got_subcommand("run")) {
    return fmt::format("unexpected '{}'; see 'softpmu run --help', and put the command after '--'",
                       word);
  }
  return fmt::format("unexpected '{}'; see 'softpmu {}--help'", word,
                     app.got_subcommand("compare") ? "compare " : "");
}

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& arguments) {
  CommandLine line;
  if (!arguments.empty() && arguments.front() == "perf") {
    line.action = Action::Perf;
    line.perf_arguments.assign(arguments.begin() + 1, arguments.end());
    return line;
  }

  CLI::App app("Hardware-assisted sampling for perf, on a machine with no PMU.", "softpmu");
  bool version = false;
  app.add_flag("--version", version, "Print the versions of all the parts");
  std::string cpu = "zen4";
  const CLI::App* run = add_run_command(app, cpu, line.run);
  const CLI::App* compare = add_compare_command(app, cpu, line);
  app.add_subcommand("perf", "Run the matching perf on the host, to read a recording");
  CLI::App* cpus = app.add_subcommand("cpus", "List the processors, or print one in full");
  const CLI::Option* one_cpu =
      cpus->add_option("PRESET", cpu,
                       "A name or a JSON file, to print in the form that --cpu takes")
          ->type_name("");
  CLI::App* events = app.add_subcommand("events", "List the events that a processor counts");
  add_cpu_option(*events, cpu);
  CLI::App* doctor = app.add_subcommand("doctor", "Say what is missing, and how to get it");
  doctor
      ->add_option_function<std::string>(
          "--config", [&line](const std::string& file) { line.kernel_config = file; },
          "Check a kernel's .config, or its build directory, instead")
      ->type_name("FILE");
  const CLI::App* root = add_root_command(app, line.root);
  app.require_subcommand(0, 1);

  // The command is never shown to CLI11, so no word of it can be taken for an option.
  const auto dashes = std::ranges::find(arguments, "--");
  line.run.command.assign(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    line.help = app.help();
    return line;
  } catch (const CLI::ExtrasError&) {
    throw std::runtime_error(unexpected_word(app));
  }

  if (version) {
    line.action = Action::ShowVersion;
  } else if (compare->parsed()) {
    line.action = Action::Compare;
    complete_compare_options(*compare, line);
  } else if (run->parsed() && !line.run.command.empty()) {
    line.action = Action::Run;
    complete_run_options(*run, line.run);
  } else if (run->parsed() || !line.run.command.empty()) {
    throw std::runtime_error("usage: softpmu run [OPTIONS] -- COMMAND...");
  } else if (root->parsed() && line.root.packages.empty()) {
    throw std::runtime_error("usage: softpmu root add [--root DIR] [--mirror URL] PACKAGE...");
  } else if (root->parsed()) {
    line.action = Action::AddPackages;
  } else if (doctor->parsed()) {
    line.action = Action::Doctor;
  } else if (cpus->parsed()) {
    line.action = one_cpu->empty() ? Action::ListCpus : Action::ShowCpu;
  } else if (events->parsed()) {
    line.action = Action::ListEvents;
  } else {
    line.help = app.help();
  }
  line.run.cpu = chosen_preset(cpu);
  return line;
}

}  // namespace softpmu
