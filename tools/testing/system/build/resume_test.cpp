// SPDX-License-Identifier: GPL-2.0-only
// make test-full's script, on a tiny checkout whose tests log that they ran.
#include <gmock/gmock.h>

#include <csignal>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::EndsWith;
using ::testing::UnorderedElementsAre;

const Words kResume{"env", "JOBS=1", "checkout/scripts/test.sh", "--resume"};

class Resume : public InScratchDirectory {
 protected:
  void SetUp() override {
    InScratchDirectory::SetUp();
    fs::create_directories("checkout/build/cmake");
    fs::copy(CHECKOUT "/scripts", "checkout/scripts");
    write_file("checkout/build/cmake/CTestTestfile.cmake", R"(
      foreach(name first second)
        add_test(${name} sh -c "echo ${name} >>../../../ran && . ../../../${name}")
      endforeach()
      set_tests_properties(first PROPERTIES COST 9))");
    write_file("first", "true");
  }

  static Words tests_that_run(const std::string& summary, const Words& options = {}) {
    write_file("ran", "");
    const Result result = run(kResume + options);
    EXPECT_THAT(result.out, EndsWith(summary + " failed, 0 skipped\n")) << result;
    EXPECT_EQ(result.status == 0, summary.ends_with(" 0"));
    return lines_of(read_file("ran"));
  }
};

TEST_F(Resume, RunsOnlyWhatHasNotPassedOnThisTree) {
  write_file("second", "false");
  EXPECT_THAT(tests_that_run("1 passed, 1"), UnorderedElementsAre("first", "second"));
  write_file("second", "true");
  EXPECT_THAT(tests_that_run("2 passed, 0"), UnorderedElementsAre("second"));
  fs::create_directory("checkout/build/sources");
  write_file("checkout/build/sources/linux-trixie", "fetched by a test");
  EXPECT_THAT(tests_that_run("2 passed, 0"), UnorderedElementsAre());
  write_file("checkout/build/sources/linux", "another version");
  EXPECT_THAT(tests_that_run("2 passed, 0"), UnorderedElementsAre("first", "second"));
  write_file("checkout/new-file", "");
  EXPECT_THAT(tests_that_run("2 passed, 0"), UnorderedElementsAre("first", "second"));
}

TEST_F(Resume, RunsTheRestOfTheChosenTests) {
  const std::string list = "checkout/build/cmake/CTestTestfile.cmake";
  write_file(list, "add_test(unchosen false)" + read_file(list));
  write_file("second", "true");
  EXPECT_THAT(tests_that_run("1 passed, 0", {"--tests-regex", "second"}),
              UnorderedElementsAre("second"));
  EXPECT_THAT(tests_that_run("2 passed, 0", {"--exclude-regex", "unchosen"}),
              UnorderedElementsAre("first"));
}

TEST_F(Resume, KeepsWhatPassedBeforeAnInterruption) {
  write_file("second", "sleep 60");
  Process interrupted(kResume);
  interrupted.wait_for_output("Start 2: second");
  interrupted.signal_group(SIGINT);
  interrupted.wait();
  write_file("second", "true");
  EXPECT_THAT(tests_that_run("2 passed, 0"), UnorderedElementsAre("second"));
}

}  // namespace
}  // namespace softpmu::testing
