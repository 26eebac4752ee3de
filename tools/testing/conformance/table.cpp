// SPDX-License-Identifier: GPL-2.0-only
#include "conformance/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

namespace softpmu::testing {
namespace {

constexpr const char* kIntroduction = R"(.. SPDX-License-Identifier: GPL-2.0-only

===========
Conformance
===========

``make conformance`` writes this page from perf 6.12's own test suite, which it runs as root in a
guest with two CPUs. A subtest counts as a test. The command fails if ``stock`` passes a test that
``ours`` does not, or if a result below has no reason. `testing.rst <testing.rst>`_ says how to run
a part of it.

These tests have up to {} tries:

{}
)";

const char* name_of(Verdict verdict) {
  return std::to_array({"passed", "skipped", "failed", "not run"}).at(static_cast<size_t>(verdict));
}

std::string totals(const Results& results) {
  std::string text = "Preset           Kernel          Passed  Skipped  Failed  Not run\n";
  const std::string rule = "===============  ==============  ======  =======  ======  =======\n";
  text = rule + text + rule;
  for (const auto& [guest, outcomes] : results) {
    std::array<unsigned, 4> counts{};
    for (const auto& entry : outcomes) {
      ++counts.at(static_cast<size_t>(entry.second.verdict));
    }
    text += fmt::format("{:17}{:16}{:6}{:9}{:8}{:9}\n", guest.preset, guest.kernel, counts[0],
                        counts[1], counts[2], counts[3]);
  }
  return text + rule;
}

std::string absent_kernels(const Results& results) {
  std::string text;
  for (const std::string kernel : {"ours", "stock", "mainline"}) {
    if (std::ranges::none_of(results,
                             [&](const auto& each) { return each.first.kernel == kernel; })) {
      text += fmt::format("\nThis run left out ``{}``.\n", kernel);
    }
  }
  return text;
}

/// Names the guests as briefly as it can, given all those that have the test.
std::string describe(const std::set<Guest>& guests, const std::set<Guest>& all) {
  if (guests == all) {
    return "everywhere";
  }
  const auto kernels_of = [](const std::set<Guest>& among, const std::string& preset) {
    Words kernels;
    for (const Guest& guest : among) {
      if (guest.preset == preset) {
        kernels.push_back(guest.kernel);
      }
    }
    return kernels;
  };
  std::map<std::string, std::set<std::string>> presets_by_kernels;
  for (const Guest& guest : guests) {
    const Words kernels = kernels_of(guests, guest.preset);
    const std::string suffix = kernels == kernels_of(all, guest.preset)
                                   ? ""
                                   : fmt::format(" ({})", fmt::join(kernels, ", "));
    presets_by_kernels[suffix].insert(guest.preset);
  }
  Words parts;
  for (const auto& [suffix, presets] : presets_by_kernels) {
    parts.push_back(fmt::format("{}{}", fmt::join(presets, ", "), suffix));
  }
  return fmt::format("on {}", fmt::join(parts, "; "));
}

std::string plain(const std::string& text) {
  return std::regex_replace(text, std::regex(R"([*`|\\]|_\b)"), R"(\$&)");
}

/// For a caller that does not keep the logs, as a failure may never come again.
std::string last_words(const Outcome& outcome) {
  constexpr size_t kMostBytes = 8000;
  const std::string& output = outcome.output;
  return output.empty() ? ""
                        : ". Its output ends:\n" +
                              output.substr(output.size() - std::min(output.size(), kMostBytes));
}

std::string exceptions(const Results& results, const Reasons& reasons) {
  std::map<std::string, std::set<Guest>> having;
  std::map<std::string, std::map<std::pair<std::string, Verdict>, std::set<Guest>>> groups;
  for (const auto& [guest, outcomes] : results) {
    for (const auto& [test, outcome] : outcomes) {
      having[test].insert(guest);
      having[test.substr(0, test.find(": "))].insert(
          guest);  // one that is left out has no subtests
      if (outcome.verdict != Verdict::Passed) {
        groups[reasons.reason_for(guest, test, outcome)][{test, outcome.verdict}].insert(guest);
      }
    }
  }
  std::string text;
  for (const auto& [reason, group] : groups) {
    text += fmt::format("\n{}\n\n", reason.empty() ? "**No known reason.**" : reason);
    for (const auto& [key, guests] : group) {
      const auto& [test, verdict] = key;
      text += fmt::format("- *{}*: {} {}\n", plain(test), name_of(verdict),
                          describe(guests, having.at(test)));
    }
  }
  return text;
}

}  // namespace

Reasons::Reasons(const std::filesystem::path& file) {
  for (const auto& item : nlohmann::json::parse(read_file(file))) {
    Entry entry{.reason = item.at("reason"),
                .evidence = {},
                .left_out = item.value("left out", Words{}),
                .racy = item.value("racy", Words{}),
                .must_pass = item.value("must pass", Words{}),
                .presets = item.value("presets", Words{}),
                .kernels = item.value("kernels", Words{}),
                .except = item.value("except", Words{})};
    for (const auto& pair : item.value("evidence", nlohmann::json::array())) {
      entry.evidence.emplace(pair.at(0), pair.at(1));
    }
    entries_.push_back(std::move(entry));
  }
}

bool Reasons::Entry::covers(const Guest& guest) const {
  return (presets.empty() || std::ranges::count(presets, guest.preset) > 0) &&
         (kernels.empty() || std::ranges::count(kernels, guest.kernel) > 0) &&
         std::ranges::count(except, guest.name()) == 0;
}

Selection Reasons::selection(const Guest& guest, const Words& wanted) const {
  Selection selection{.wanted = wanted, .left_out = {}, .racy = {}, .must_pass = {}};
  for (const Entry& entry : entries_) {
    if (entry.covers(guest)) {
      selection.left_out = selection.left_out + entry.left_out;
      selection.racy = selection.racy + entry.racy;
      selection.must_pass = selection.must_pass + entry.must_pass;
    }
  }
  return selection;
}

std::string Reasons::racy_tests(const Results& results) const {
  std::string text;
  for (const Entry& entry : entries_) {
    if (std::ranges::none_of(results, [&](const auto& each) { return entry.covers(each.first); })) {
      continue;
    }
    for (const std::string& test : entry.racy) {
      text += fmt::format("- *{}*. {}\n", plain(test), entry.reason);
    }
  }
  return text;
}

std::string Reasons::reason_for(const Guest& guest, const std::string& test,
                                const Outcome& outcome) const {
  if (std::ranges::count(selection(guest, {}).must_pass, test) > 0) {
    return "";
  }
  for (const Entry& entry : entries_) {
    if (!entry.covers(guest)) {
      continue;
    }
    const auto [first, last] = entry.evidence.equal_range(test);
    if ((outcome.verdict == Verdict::NotRun && std::ranges::count(entry.left_out, test) > 0) ||
        std::any_of(first, last, [&](const auto& pair) {
          return outcome.output.find(pair.second) != std::string::npos;
        })) {
      return entry.reason;
    }
  }
  return outcome.remark.empty() ? "" : fmt::format("perf says: {}.", plain(outcome.remark));
}

Words objections(const Results& results, const Reasons& reasons) {
  Words lines;
  for (const auto& [guest, outcomes] : results) {
    const auto stock = results.find({guest.preset, guest.unpatched_kernel()});
    for (const auto& [test, outcome] : outcomes) {
      if (outcome.verdict == Verdict::Passed) {
        continue;
      }
      const std::string what =
          fmt::format("{}: '{}' {}", guest.name(), test, name_of(outcome.verdict));
      if (guest.kernel.ends_with("ours") && stock != results.end() &&
          stock->second.contains(test) && stock->second.at(test).verdict == Verdict::Passed) {
        lines.push_back(what + ", but passed on " + guest.unpatched_kernel());
      }
      // What mainline's perf fails on mainline is no fault of ours.
      if (!guest.is_mainline_from_source() && reasons.reason_for(guest, test, outcome).empty()) {
        lines.push_back(what + " for no known reason" + last_words(outcome));
      }
    }
  }
  return lines;
}

std::string page(const Results& results, const Reasons& reasons) {
  return fmt::format(kIntroduction, kRacyTestTries, reasons.racy_tests(results)) + totals(results) +
         absent_kernels(results) +
         "\nWhat does not pass, by reason\n=============================\n" +
         exceptions(results, reasons);
}

}  // namespace softpmu::testing
