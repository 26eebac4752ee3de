// SPDX-License-Identifier: GPL-2.0-only
#include "conformance/suite.h"

#include <algorithm>
#include <regex>
#include <utility>

#include "model/presets/preset.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSoftpmu = BUILD_DIR "/bin/softpmu";
// Some tests write to their directory, which is much faster in the guest's own /tmp.
constexpr const char* kPerfTest = R"(cd /tmp && HOME=/tmp exec perf test "$@" 2>&1)";
constexpr const char* kUntilItPasses = R"(cd /tmp && for try in $(seq "$2"); do
  perf test -S -vv "$1" 2>&1 | tee log; ! grep -q ': Ok$' log || break; done)";

struct Case {
  /// As perf numbers it: "7" or "7.2".
  std::string label;
  std::string name;
};

struct Test {
  std::string number;
  std::string name;
  std::vector<Case> cases;
};

Words in_guest(const Guest& guest, const fs::path& directory, const char* script,
               const Words& arguments) {
  Words perf;
  if (guest.is_mainline_from_source()) {
    const std::string architecture =
        find_preset(guest.preset)->arm() != nullptr ? "arm64" : "x86_64";
    perf = {"--perf", BUILD_DIR "/tests/" + architecture + "/perf-" + guest.kernel + "/bin/perf"};
  }
  // The caller's environment, with its locale and search path, would change the verdicts.
  return Words{"env", "-i", "-C", directory, "PATH=/usr/sbin:/usr/bin"} +
         Words{kSoftpmu, "run", "--cpu", guest.preset, "--kernel", guest.kernel} + perf +
         Words{"--smp", "2", "--timeout", "10800", "--", "sh", "-c", script, "sh"} + arguments;
}

std::vector<Test> parse_list(const std::string& list) {
  const std::regex entry(R"( *((\d+)(\.\d+)?): (.*?) *)");
  std::vector<Test> tests;
  for (const std::string& line : lines_of(list)) {
    std::smatch match;
    if (!std::regex_match(line, match, entry)) {
      continue;
    }
    if (match[3].matched) {
      Test& test = tests.at(tests.size() - 1);
      std::erase_if(test.cases, [&](const Case& each) { return each.label == test.number; });
      test.cases.push_back({match[1], test.name + ": " + match[4].str()});
    } else {
      tests.push_back({match[2], match[4], {{match[1], match[4]}}});
    }
  }
  return tests;
}

/// By label.
std::map<std::string, Outcome> parse_log(const std::string& log) {
  const std::regex verdict(R"( {0,2}([\d.]+): .*: (Ok|FAILED!|Skip(?: \((.*)\))?))");
  // std::regex recurses for each character, and some tests print whole files on a line.
  constexpr size_t kLongestVerdict = 200;
  std::map<std::string, Outcome> outcomes;
  std::string output;
  for (const std::string& line : lines_of(log)) {
    output += line + "\n";
    std::smatch match;
    if (line.size() <= kLongestVerdict && std::regex_match(line, match, verdict)) {
      const Verdict unless_passed = match[2] == "FAILED!" ? Verdict::Failed : Verdict::Skipped;
      outcomes[match[1]] = {match[2] == "Ok" ? Verdict::Passed : unless_passed, match[3],
                            std::exchange(output, "")};
    }
  }
  return outcomes;
}

bool is_selected(const Test& test, const Selection& selection) {
  return selection.wanted.empty() ||
         std::ranges::any_of(selection.wanted, [&](const std::string& word) {
           return test.name.find(word) != std::string::npos;
         });
}

bool is_settled(const Test& test, const Selection& selection) {
  return std::ranges::all_of(test.cases, [&](const Case& each) {
    return std::ranges::count(selection.settled, each.name) > 0;
  });
}

Outcome retry(const Guest& guest, const std::string& test, const fs::path& logs) {
  const fs::path log = logs / ("retries of " + test);
  if (!fs::exists(log)) {
    write_file(log, output_of(in_guest(guest, logs, kUntilItPasses,
                                       {test, std::to_string(kRacyTestTries)})));
  }
  const std::map<std::string, Outcome> last = parse_log(read_file(log));
  return last.empty() ? Outcome{Verdict::Failed, "", ""} : last.begin()->second;
}

}  // namespace

Outcomes run_suite(const Guest& guest, const Selection& selection, const fs::path& logs) {
  fs::create_directories(logs);
  if (!fs::exists(logs / "list")) {
    write_file(logs / "list", output_of(in_guest(guest, logs, kPerfTest, {"list"})));
  }
  Outcomes outcomes;
  Words numbers;
  std::vector<Case> cases;
  for (const Test& test : parse_list(read_file(logs / "list"))) {
    if (selection.wanted.empty() && std::ranges::count(selection.left_out, test.name) > 0) {
      outcomes[test.name] = {};
    } else if (is_selected(test, selection) && !is_settled(test, selection)) {
      numbers.push_back(test.number);
      cases.insert(cases.end(), test.cases.begin(), test.cases.end());
    }
  }
  if (numbers.empty()) {
    return outcomes;
  }

  if (!fs::exists(logs / "log")) {
    const Result result = run(in_guest(guest, logs, kPerfTest, Words{"-S", "-vv"} + numbers));
    write_file(logs / "log", result.out + result.err);
  }
  const std::string log = read_file(logs / "log");
  const std::map<std::string, Outcome> verdicts = parse_log(log);
  for (const auto& [label, name] : cases) {
    outcomes[name] =
        verdicts.contains(label) ? verdicts.at(label) : Outcome{Verdict::Failed, "", ""};
  }
  for (const std::string& test : selection.racy) {
    if (outcomes.contains(test) && outcomes.at(test).verdict == Verdict::Failed) {
      outcomes.at(test) = retry(guest, test, logs);
    }
  }
  for (const std::string& test : selection.must_pass) {
    if (outcomes.contains(test) && outcomes.at(test).verdict != Verdict::Passed) {
      outcomes.at(test).verdict = Verdict::Failed;
    }
  }
  for (const std::string& line : lines_of(log)) {
    // Some tests open every event that the processor has.
    if (line.starts_with("softpmu: ") && !line.starts_with("softpmu: the model does not count")) {
      outcomes["The guest itself"] = {Verdict::Failed, "", line};
    }
  }
  return outcomes;
}

}  // namespace softpmu::testing
