// SPDX-License-Identifier: GPL-2.0-only
// What a guest sees of the host's files, and which of its writes are kept.
#include <gmock/gmock.h>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The caller's directory is ~/here, beside a ~/.cache that has a few files.
class Files : public SystemTest {
 protected:
  void SetUp() override {
    SystemTest::SetUp();
    fs::create_directories(cache() / "folder");
    write_file(cache() / "old", "host\n");
    write_file(cache() / "folder/inside", "inside\n");
    fs::create_directory("here");
    fs::current_path("here");
  }

  [[nodiscard]] fs::path cache() const { return directory() / ".cache"; }
  /// A name that no other test uses.
  [[nodiscard]] fs::path in_var_tmp() const { return "/var/tmp" / directory().filename(); }
};

TEST_F(Files, OnlySharedDirectoriesAreWritable) {
  fs::create_directory("../shared");
  const std::string outside = "/var/lib" / directory().filename();
  const std::string script = R"(touch a ../shared/b /tmp/private &&
    mount --options-mode ignore -o remount,rw share0 / && ! touch "$0")";
  output_of(in_guest({"--rw", "../shared"}, {"sh", "-c", script, outside}));
  EXPECT_TRUE(fs::exists("a"));
  EXPECT_TRUE(fs::exists("../shared/b"));
  EXPECT_FALSE(fs::remove(outside));
}

TEST_F(Files, CachesShowTheHostsFilesAndForgetTheGuests) {
  const std::string script = R"(set -e; cd ~/.cache
    echo guest >>old; mv folder moved; mkdir folder; echo new >new; echo more >>"$0"
    cat old moved/inside new "$0"; ls folder)";
  for (const Words& options : {Words{}, {"--user", "1000"}, {"--cpu", "neoverse-v3"}}) {
    write_file(in_var_tmp(), "var\n");
    const Result result = run(in_guest(options, {"sh", "-c", script, in_var_tmp()}));
    EXPECT_EQ(read_file(in_var_tmp()), "var\n");
    fs::remove(in_var_tmp());
    EXPECT_EQ(result.out, "host\nguest\ninside\nnew\nvar\nmore\n") << result;
    EXPECT_EQ(read_file(cache() / "old"), "host\n");
    EXPECT_TRUE(fs::exists(cache() / "folder/inside"));
    EXPECT_FALSE(fs::exists(cache() / "new"));
  }
}

TEST_F(Files, AHomeWithoutACacheGetsOne) {
  fs::remove_all(cache());
  output_of(in_guest({}, {"sh", "-c", "touch ~/.cache/new"}));
  EXPECT_TRUE(fs::is_empty(cache()));
}

TEST_F(Files, SharedDirectoriesInACacheKeepTheirWrites) {
  fs::create_directory(cache() / "shared");
  fs::current_path(cache() / "folder");
  output_of(in_guest({"--rw", "../shared"}, {"sh", "-c", "touch a ../shared/b ../c"}));
  EXPECT_TRUE(fs::exists("a"));
  EXPECT_TRUE(fs::exists("../shared/b"));
  EXPECT_FALSE(fs::exists("../c"));
}

TEST_F(Files, ARecordingLeftInACacheIsMissed) {
  const Result result = run(in_guest({}, {"sh", "-c", R"(cd ~/.cache/folder; echo x >other
    perf record -q true; echo x >"$0")",
                                          in_var_tmp()}));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(lines_of(result.err),
              ElementsAre(HasSubstr((cache() / "folder/perf.data is lost").string()),
                          HasSubstr(in_var_tmp().string() + " is lost")));
}

TEST_F(Files, WhatTheCommandNamesInACacheIsMissedOnlyIfItChanged) {
  const Result result =
      run(in_guest({}, {"sh", "-c", "cd ../.cache; touch new folder/a folder/b", "../.cache/old",
                        "--to=../.cache/new", "../.cache/folder/"}));
  EXPECT_THAT(lines_of(result.err),
              ::testing::UnorderedElementsAre(HasSubstr(".cache/new is lost"),
                                              HasSubstr(".cache/folder is lost")));
}

TEST_F(Files, AProgramInACacheHasItsSymbols) {
  fs::copy(kWorkload, cache());
  output_of(in_guest({}, {"perf", "record", "-e", "ibs_op//", "-c", "100000", cache() / "workload",
                          "count", "1000000"}));
  EXPECT_THAT(perf({"script", "-F", "ip,sym,dso"}),
              HasSubstr("count_down (" + (cache() / "workload").string()));
}

TEST_F(Files, ChangingAnUnlinkedFileSparesItsSuccessor) {
  const std::string script = R"(import os
file = os.open('name', os.O_RDWR | os.O_CREAT)
os.write(file, b'temporary')
os.unlink('name')
os.ftruncate(file, 6)
with open('name', 'w') as successor: successor.write('successor')
os.ftruncate(file, 4)
os.fchmod(file, 0)
print(os.pread(file, 99, 0), os.fstat(file).st_size)
with open('name') as reader: os.truncate('name', 7))";
  EXPECT_EQ(output_of(in_guest({}, {"python3", "-c", script})), "b'temp' 4\n");
  EXPECT_EQ(read_file("name"), "success");
  EXPECT_NE(fs::status("name").permissions(), fs::perms::none);
}

TEST_F(Files, SharingRunLeavesNothingThere) {
  const Words command{"unshare", "--map-root-user",
                      "--mount", "sh",
                      "-c",      R"(mount -t tmpfs own /run && "$@" && ls -A /run)",
                      "sh"};
  EXPECT_EQ(output_of(command + in_guest({"--rw", "/run"}, {"touch", "/run/mine"})), "mine\n");
}

TEST_F(Files, TheHostNameResolves) {
  for (const char* cpu : {"zen4", "neoverse-v3"}) {
    const Words command{"sh", "-c", "getent ahosts $(uname -n) localhost"};
    EXPECT_THAT(output_of(in_guest({"--cpu", cpu}, command)),
                ::testing::ContainsRegex("127.0.1.1 +STREAM softpmu-.*STREAM localhost"));
  }
}

}  // namespace
}  // namespace softpmu::testing
