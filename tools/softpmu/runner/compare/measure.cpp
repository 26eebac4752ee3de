// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/measure.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"

namespace softpmu {
namespace {

constexpr double kSamples = 10'000;
constexpr size_t kLastWordsBytes = 2000;

/// Its arguments are the command, what prepares it, the number of warm-ups, the command that prints
/// the results, and then perf with its options. perf would take a death by a signal for success, so
/// a shell stays in between.
constexpr const char* kScript = R"(
  command=$1 prepare=$2 warmups=$3 results=$4
  shift 4
  try() {
    text=$1
    shift
    "$@" sh -c '(eval "$1"); exit' sh "$text" >/dev/null || { printf '%s\n%s' $? "$text"; exit 2; }
  }
  while [ $((warmups -= 1)) -ge 0 ]; do
    try "$prepare"
    try "$command"
  done
  try "$prepare"
  try "$command" "$@"
  exec $results)";
constexpr const char* kPerfOutput = "/dev/shm/softpmu-compare";

RunOptions guest_with(std::vector<std::string> perf, const std::string& results,
                      const std::string& command, const CompareOptions& options, RunOptions guest) {
  guest.throws_writes_away = true;
  // So that an ordinary --user may count the kernel's work.
  guest.append.emplace_back("sysctl.kernel.perf_event_paranoid=1");
  guest.command = {"sh",
                   "-c",
                   kScript,
                   "sh",
                   command,
                   options.prepare,
                   std::to_string(options.warmups),
                   results + " " + kPerfOutput};
  perf.insert(perf.end(), {"-o", kPerfOutput, "--"});
  guest.command.insert(guest.command.end(), perf.begin(), perf.end());
  return guest;
}

/// AMD has six counters, and each count takes two. So all but cycles take turns to be left out.
std::vector<Count> counts_of_run(unsigned number) {
  constexpr std::array kLeftOut{Count::Mispredicts, Count::CacheMisses, Count::Instructions};
  std::vector<Count> counts(kCounts.begin(), kCounts.end());
  std::erase(counts, kLeftOut.at(number % kLeftOut.size()));
  return counts;
}

RunOptions sampling_guest(const Measurement& measurement, const CompareOptions& options,
                          const RunOptions& machine) {
  return guest_with({"perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e",
                     options.metric.event(), "-c", std::to_string(measurement.profile.period)},
                    "perf report --stdio --quiet --fields=sample,sym --sort=sym -i",
                    measurement.command, options, machine);
}

uint64_t period_for(const Measurement& measurement, Metric metric) {
  // With less, the handler would run for longer than the program.
  const double least =
      metric.count == Count::Cycles || metric.count == Count::Instructions ? 10'000 : 50;
  return static_cast<uint64_t>(std::max(least, mean_of(measurement, metric).value / kSamples)) | 1;
}

/// From the lines of `perf stat`, which are "COUNT;UNIT;EVENT;TIME;PERCENT OF THE TIME;...". The
/// last of those has the locale's decimal sign.
uint64_t count_in(const std::string& text, Metric metric) {
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ';');
    if (fields.size() < 5 || fields[2] != metric.event()) {
      continue;
    }
    const std::optional<uint64_t> count = parse_number<uint64_t>(fields[0]);
    if (!count || !fields[4].starts_with("100")) {
      throw std::runtime_error(
          fmt::format("{} had no counter for a part of the run; compare needs six that the command "
                      "does not use",
                      metric.name()));
    }
    return *count;
  }
  throw std::runtime_error(fmt::format("the guest's perf did not count {}", metric.name()));
}

/// From the lines of `perf report`, which are "  SAMPLES  [.] NAME".
std::map<std::string, uint64_t> samples_in(const std::string& text) {
  constexpr size_t kMarkBytes = 4;
  std::map<std::string, uint64_t> samples;
  for (const std::string_view line : split(text, '\n')) {
    const size_t mark = line.find('[');
    if (mark == std::string_view::npos || mark + kMarkBytes >= line.size()) {
      continue;
    }
    std::string name(line.substr(mark, line.find_last_not_of(' ') + 1 - mark));
    if (name.substr(kMarkBytes).starts_with('0')) {
      name.replace(kMarkBytes, std::string::npos, "(no symbol)");
    }
    samples[name] += std::stoull(std::string(line));
  }
  return samples;
}

[[noreturn]] void throw_failure(const GuestResult& result, const Measurement& measurement) {
  const std::string last_words =
      result.err.substr(result.err.size() - std::min(result.err.size(), kLastWordsBytes));
  fmt::print(stderr, "{}", last_words);
  if (result.status == kTimedOut) {
    throw CommandFailed(fmt::format("'{}' did not end in time", measurement.command));
  }
  if (const size_t end = result.out.find('\n');
      result.status == kCommandFailed && end != std::string::npos) {
    throw CommandFailed(fmt::format("'{}' failed with status {}", result.out.substr(end + 1),
                                    result.out.substr(0, end)));
  }
  throw std::runtime_error(fmt::format("could not measure '{}'", measurement.command));
}

}  // namespace

RunOptions counting_guest(const std::string& command, unsigned number,
                          const CompareOptions& options, const RunOptions& machine) {
  std::vector<std::string> events;
  for (const Count count : counts_of_run(number)) {
    events.insert(events.end(),
                  {Metric{count, Mode::User}.event(), Metric{count, Mode::Kernel}.event()});
  }
  RunOptions guest =
      guest_with({"perf", "stat", "-x;", "-e", fmt::format("{}", fmt::join(events, ","))}, "cat",
                 command, options, machine);
  guest.model.seed += number;
  return guest;
}

void measure(std::span<Measurement> measurements, const CompareOptions& options,
             const RunOptions& machine, const RunGuest& run) {
  const size_t sides = measurements.size();
  GuestPool pool(run, options.jobs, sides * (options.runs + 1));
  // The sides alternate, so that a command that fails does so early.
  const auto run_all = [&](const std::vector<RunOptions>& guests) {
    std::vector<GuestResult> results = pool.run(guests);
    for (size_t index = 0; index < results.size(); ++index) {
      if (results[index].status != 0) {
        throw_failure(results[index], measurements[index % sides]);
      }
      fmt::print(stderr, "{}", machine.verbose ? results[index].err : "");
    }
    return results;
  };

  std::vector<RunOptions> guests;
  guests.reserve(sides * options.runs);
  for (size_t index = 0; index < sides * options.runs; ++index) {
    guests.push_back(
        counting_guest(measurements[index % sides].command, index / sides, options, machine));
  }
  const std::vector<GuestResult> counted = run_all(guests);
  for (size_t index = 0; index < counted.size(); ++index) {
    Run& found = measurements[index % sides].runs.emplace_back(Run{guests[index].model.seed, {}});
    for (const Count count : counts_of_run(index / sides)) {
      found.readings[count] = {.user = count_in(counted[index].out, {count, Mode::User}),
                               .kernel = count_in(counted[index].out, {count, Mode::Kernel})};
    }
  }

  guests.clear();
  for (Measurement& each : measurements) {
    each.profile = {options.metric, period_for(each, options.metric), {}};
    guests.push_back(sampling_guest(each, options, machine));
  }
  const std::vector<GuestResult> sampled = run_all(guests);
  for (size_t index = 0; index < sides; ++index) {
    measurements[index].profile.samples = samples_in(sampled[index].out);
  }
}

}  // namespace softpmu
