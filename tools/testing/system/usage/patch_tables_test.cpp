// SPDX-License-Identifier: GPL-2.0-only
// The manual's tables of patches agree with patches/. None of this needs a kernel's source.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <span>

#include "proofs/table.h"

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

std::string manual_page(const std::string& name) {
  return read_file(CHECKOUT "/Documentation/softpmu/" + name);
}

std::vector<std::smatch> matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), std::sregex_iterator()};
}

TEST(SeriesTable, EachNumberIsThatOfThePatchThatItNames) {
  std::set<std::string> sorted;
  for (const auto& file : std::filesystem::directory_iterator(CHECKOUT "/patches/linux")) {
    if (file.path().extension() == ".patch") {
      sorted.insert(file.path().stem());
    }
  }
  const Words patches(sorted.begin(), sorted.end());
  const std::string page = manual_page("series.rst");
  const auto rows = matches_in(page, std::regex(R"(\n   \* - .*\n.*\n.*\n     - (.*))"));
  ASSERT_GT(rows.size(), 25U);
  const std::regex reference(R"((\d+) \(([\w-]+)\))");
  for (const std::smatch& row : std::span(rows).subspan(1)) {
    const std::string cell = row[1];
    EXPECT_THAT(std::regex_replace(cell, reference, "N"),
                ::testing::MatchesRegex("N((, | to )N)*"));
    for (const std::smatch& each : matches_in(cell, reference)) {
      EXPECT_THAT(patches.at(std::stoul(each[1]) - 1), ::testing::EndsWith("-" + each[2].str()));
    }
  }
}

TEST(MainlinePatches, TheManualHasAProofOfEach) {
  std::vector<Proof> proofs;
  for (const MainlinePatch& patch : mainline_patches()) {
    proofs.push_back({patch, Finding::ShowsTheFault, Finding::Passes});
  }
  EXPECT_EQ(manual_page("mainline-proofs.rst"), proofs_page(proofs)) << "run 'make proofs'";
}

TEST(MainlinePatches, EachFaultThatMainlineHasGetsOneOrAReason) {
  std::string answers = manual_page("mainline.rst");
  for (const MainlinePatch& patch : mainline_patches()) {
    answers += "\n" + patch.purpose + "\n";
  }
  const std::string page = manual_page("measurements.rst");
  const auto faults = matches_in(page, std::regex(R"(\n(\S+(?: \S+)*) .* Yes(?=\n))"));
  ASSERT_GT(faults.size(), 30U);
  for (const std::smatch& fault : faults) {
    EXPECT_TRUE(answers.find("\n" + fault[1].str() + "\n") != std::string::npos) << fault[1];
  }
}

TEST(MainlinePatches, HaveTheNumbersOfTheirMails) {
  std::map<std::string, int> count;
  for (const MainlinePatch& patch : mainline_patches()) {
    EXPECT_EQ(std::stoi(patch.name), ++count[patch.set]) << patch.path();
  }
  EXPECT_GE(count.size(), 5U);
}

TEST(MainlinePatches, OneWithoutACommandOrAPurposeIsRefusedByName) {
  const std::string command = "\nTo see it, in softpmu's build/tests:\n\n  one \\\n      two\n";
  EXPECT_EQ(parse_mainline_patch("set", "01", command + "---\nFault: It\n").command,
            "  one \\\n      two");
  EXPECT_THAT([] { parse_mainline_patch("set", "01", "\n---\nFault: It\n"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("set/01 has no indented command")));
  EXPECT_THAT([&] { parse_mainline_patch("set", "01", command + "---\n"); },
              ThrowsMessage<std::runtime_error>(HasSubstr(R"(set/01 has no "Fault:")")));
}

TEST(MainlinePatches, OnlyAMarkedFailureShowsAFault) {
  const std::string failed = "[  PASSED  ] 0 tests.\n[  FAILED  ] 1 test\n";
  const std::string passed = "[  PASSED  ] 1 test.\n";
  EXPECT_EQ(judge({}, {0, failed, ""}), Finding::ShowsTheFault);
  EXPECT_EQ(judge({}, {0, passed, ""}), Finding::Passes);
  EXPECT_EQ(judge({}, {1, passed + "It did not fail", ""}), Finding::Passes);
  for (const Result& run : std::vector<Result>{{1, failed + "It failed for another reason", ""},
                                               {1, failed + "The other did not fail", ""},
                                               {0, "Running 0 tests\n" + passed, ""},
                                               {0, passed + "[  SKIPPED ] 1 test", ""},
                                               {123, passed, "the kernel warned"},
                                               {125, "", "no such kernel"}}) {
    EXPECT_EQ(judge({}, run), Finding::GoesWrongOtherwise) << run;
  }
}

TEST(MainlinePatches, OneToPerfIsJudgedByWhatItPrints) {
  const MainlinePatch patch = parse_mainline_patch(
      "set", "01",
      "\nTo see it, in softpmu's build/tests:\n\n  it\n---\nFault: It\nWithout: bad\nWith: good\n");
  EXPECT_EQ(judge(patch, {0, "good", "bad"}), Finding::ShowsTheFault);
  EXPECT_EQ(judge(patch, {0, "good", ""}), Finding::Passes);
  EXPECT_EQ(judge(patch, {1, "good", ""}), Finding::GoesWrongOtherwise);
  EXPECT_EQ(judge(patch, {0, "", ""}), Finding::GoesWrongOtherwise);
}

TEST(MainlinePatches, MakeTestLeavesMainlineAlone) {
  const auto commands_of = [](const char* goal) {
    return output_of({"env", "-u", "MAKEFLAGS", "make", "-C", CHECKOUT, "--no-print-directory",
                      "--dry-run", goal});
  };
  EXPECT_THAT(commands_of("test"), Not(HasSubstr("mainline")));
  EXPECT_THAT(commands_of("test-full"), HasSubstr("x86_64 mainline-ours"));
}

}  // namespace
}  // namespace softpmu::testing
