// SPDX-License-Identifier: GPL-2.0-only
// The arithmetic and the files of softpmu compare.
#include <gmock/gmock.h>

#include <regex>

#include "runner/compare/report.h"
#include "runner/compare/saved.h"

namespace softpmu {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

/// Each count has these values in user mode, and none in the kernel.
Measurement measured(const std::vector<uint64_t>& values) {
  Measurement measurement{.name = "name", .command = "command", .runs = {}, .profile = {}};
  for (const uint64_t value : values) {
    softpmu::Run& run = measurement.runs.emplace_back();
    for (const Count count : kCounts) {
      run.readings[count] = {.user = value, .kernel = 0};
    }
  }
  return measurement;
}

Comparison compared(const Measurement& before, const Measurement& after) {
  Comparison comparison{
      .machine = {}, .versions = "", .options = {}, .before = before, .after = after};
  comparison.options.limit = 1;
  comparison.machine.cpu = *find_preset("zen4");
  return comparison;
}

TEST(Comparison, HasWelchsInterval) {
  // Variances of 100 and 400, so 2.94 degrees of freedom.
  const Change change = change_in({}, measured({990, 1000, 1010}), measured({1080, 1100, 1120}));
  EXPECT_EQ(change.growth.value, 100);
  EXPECT_NEAR(change.growth.margin, 4.30 * std::sqrt(500.0 / 3), 0.01);
  EXPECT_TRUE(change.is_surely_above(4));
  EXPECT_FALSE(change.is_surely_above(5));
}

TEST(Comparison, SaysWhatItIsSureOf) {
  const auto verdict = [](const std::vector<uint64_t>& before, const std::vector<uint64_t>& after) {
    return terminal_report(compared(measured(before), measured(after)));
  };
  EXPECT_THAT(verdict({100, 100}, {102, 102}),
              EndsWith("FAILED: cycles grew by 2.00% ± 0.00%, and the limit is 1%.\n"));
  EXPECT_THAT(verdict({100, 100}, {101, 101}), HasSubstr("Passed: cycles grew by 1.00%"));
  EXPECT_THAT(verdict({100, 100}, {50, 50}), HasSubstr("Passed: cycles fell by 50.00%"));
  EXPECT_THAT(verdict({90, 110}, {95, 115}), EndsWith("more --runs would narrow it.\n"));
  EXPECT_THAT(verdict({0, 0}, {5, 5}), HasSubstr("FAILED: cycles grew from 0"));
  EXPECT_THAT(verdict({0, 0}, {0, 0}), Not(HasSubstr("nan")));
}

TEST(Comparison, NamesOnlyFunctionsThatChangedBeyondLuck) {
  const auto changes = functions_that_changed(
      {.metric = {}, .period = 10, .samples = {{"steady", 5000}, {"gone", 100}, {"rare", 1}}},
      {.metric = {}, .period = 20, .samples = {{"steady", 2510}, {"new", 200}}});
  ASSERT_EQ(changes.size(), 2U);
  EXPECT_EQ(changes[0].name, "new");
  EXPECT_EQ(changes[0].after, 4000);
  EXPECT_EQ(changes[1].name, "gone");
}

TEST(Comparison, CommandsAndSymbolsStayText) {
  Comparison comparison = compared(measured({1, 1}), measured({1, 1}));
  const std::string text = "a|`b`\n\33[2J<img>@c";
  comparison.after.name = text;
  comparison.after.profile.samples[text] = 1000;
  for (const char* raw : {"a|", "`", "\33", "<img", "@"}) {
    EXPECT_THAT(markdown_report(comparison), Not(HasSubstr(raw)));
  }
  EXPECT_THAT(terminal_report(comparison), HasSubstr(R"(a|`b`\x0a\x1b[2J<img>@c)"));
  comparison.after.command = "not UTF-8: \xff";
  const Measurement read = parse_saved(saved_json(comparison), comparison).measurement;
  EXPECT_EQ(read.name, text);
  EXPECT_EQ(read.profile.samples, comparison.after.profile.samples);
}

TEST(SavedRun, IsReadAsSavedOrRefusedWithItsReason) {
  Comparison now = compared(measured({1, 2}), measured({7, 9}));
  const std::string text = saved_json(now);
  const auto edited = [&text](const char* pattern, const char* to) {
    return std::regex_replace(text, std::regex(pattern), to);
  };
  EXPECT_EQ(
      mean_of(parse_saved("\xef\xbb\xbf" + edited("\n", "\r\n\r\n"), now).measurement, {}).value,
      8);

  for (const auto& [bad, reason] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is damaged"},
           {text.substr(0, 500), "it is damaged"},
           {std::string(100'000, '['), "it is damaged"},
           {R"({"results": []})", "not written by"},
           {edited(R"(^\{\s*"format": 1)", R"({"format": 2)"), "its format is 2"},
           {edited(R"("model_version": \d+)", R"("model_version": 0)"), "version 0 of the model"},
           {edited(R"("dram": \d+)", R"("dram": 100)"), "its preset"},
           {edited(R"("user": 7)", R"("user": -7)"), "not a whole number"},
           {edited(R"("mispredicts")", R"("other")"), "fewer than two runs have mispredicts"}}) {
    const std::string& file = bad;
    EXPECT_THAT([&] { parse_saved(file, now); },
                ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(reason)));
  }

  now.machine.kernel = "stock";
  now.options.warmups = 1;
  EXPECT_THAT(parse_saved(text, now).differences, ::testing::ElementsAre("kernel", "warmup"));
}

}  // namespace
}  // namespace softpmu
