// SPDX-License-Identifier: GPL-2.0-only
// An arm64 guest's root: softpmu root add, and --root.
#include <gmock/gmock.h>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr const char* kInstalledRoot = BUILD_DIR "/lib/softpmu/arm64/root";
const Words kArm{"--cpu", "neoverse-v3"};

class Root : public SystemTest {
 protected:
  static Result add(const Words& arguments) {
    // Root without capabilities can do only what the owner of its files can.
    const Words unprivileged =
        getuid() == 0 ? Words{"setpriv", "--bounding-set=-all", "--inh-caps=-all"} : Words{};
    return run(unprivileged + Words{kSoftpmu, "root", "add"} + arguments);
  }

  static void expect_refusal(const Result& result, const std::string& cause) {
    EXPECT_EQ(result.status, 125) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
};

TEST_F(Root, TakesPackagesWithTheirLibrariesAndAlternatives) {
  expect_refusal(add({"jq", "no-such-package"}), "cannot get jq, no-such-package for arm64");
  EXPECT_TRUE(fs::is_empty(".local/share/softpmu/arm64-root"));

  // Only the second one's script makes /usr/bin/pager.
  const Result added = add({"jq", "less"});
  ASSERT_EQ(added.status, 0) << added;
  EXPECT_THAT(add({"jq"}).out, HasSubstr("Added 0 packages"));
  EXPECT_FALSE(fs::exists(fs::path(kInstalledRoot) / "usr/bin/jq"));

  // Without build IDs, only the right root can give names.
  EXPECT_EQ(output_of(in_guest(kArm, {"sh", "-ec", R"(
    perf record -q -N -B -e cycles:u -c 100003 -o perf.data jq -n '[range(30001)] | add' | pager)"})),
            "450015000\n");
  EXPECT_THAT(perf({"report", "--stdio"}), ContainsRegex("libjq[^\n]* jq_next"));

  write_file(".local/share/softpmu/arm64-root/etc/softpmu-release", "potato\n");
  expect_refusal(run(in_guest(kArm, {"true"})), "is of Debian's potato");
}

using SlowRoot = Root;

TEST_F(SlowRoot, TakesACompilerThatWorks) {
  fs::create_directory("mine");
  const Result added = add({"--root", "mine/", "gcc", "libc6-dev"});
  ASSERT_EQ(added.status, 0) << added;
  write_file("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }");
  EXPECT_EQ(
      output_of(in_guest(kArm + Words{"--root", "mine"}, {"sh", "-c", "cc hello.c && ./a.out"})),
      "hello\n");
}

TEST_F(Root, OfTheUsersOwnNeedsOnlyTheCLibraryForPerf) {
  const fs::path libraries = "usr/lib/aarch64-linux-gnu";
  const fs::path own = "my root,1";
  fs::create_directories(own / libraries);
  fs::create_directories(own / "usr/bin");
  fs::create_directory_symlink("usr/lib", own / "lib");
  for (const char* name : {"libc.so.6", "libm.so.6"}) {
    fs::copy_file(kInstalledRoot / libraries / name, own / libraries / name);
  }
  fs::copy_file(kInstalledRoot / libraries / "ld-linux-aarch64.so.1",
                own / "usr/lib/ld-linux-aarch64.so.1");
  // The installed root has another program at this path.
  fs::copy_file(kArmWorkload, own / "usr/bin/xz");

  output_of(in_guest(kArm + Words{"--root", own}, {"perf", "record", "-N", "-B", "-e", "cycles:u",
                                                   "-c", "100003", "xz", "count", "5000000"}));
  EXPECT_THAT(perf({"script", "-Fip,sym"}), HasSubstr("count_down"));
  fs::rename(own, "moved");
  EXPECT_THAT(lines_of(perf({"script", "-Fip,sym"})), ::testing::Each(HasSubstr("[unknown]")));
}

TEST_F(Root, TheInstalledOneLetsPerfAnnotate) {
  EXPECT_THAT(output_of(in_guest(kArm, {"sh", "-ec", R"(
    perf record -q -o perf.data -e cycles:u -c 100003 "$0" count 5000000
    perf annotate -i perf.data --stdio count_down)",
                                        kArmWorkload})),
              HasSubstr("subs"));
}

TEST_F(Root, BadInputIsRefusedAndChangesNothing) {
  write_file("notes", "mine");
  expect_refusal(add({}), "usage: softpmu root add");
  for (const char* name : {"bash-", "./file.deb", "a b", "Jq", "jq=1"}) {
    expect_refusal(add({name}), "is not the name of a Debian package");
  }
  expect_refusal(add({"--mirror", "file:/a b", "jq"}), "is not a URL");
  expect_refusal(add({"--root", ".", "jq"}), "is not a root that softpmu made");
  expect_refusal(add({"--root", "notes", "jq"}), "is not a root that softpmu made");
  expect_refusal(add({"--root", kInstalledRoot, "jq"}), "is part of softpmu itself");
  expect_refusal(add({"--root", "new", "--mirror", "file:" + directory().string(), "jq"}),
                 "cannot get Debian's");
  EXPECT_EQ(output_of({"find", "-type", "f"}), "./notes\n");

  expect_refusal(run(in_guest({"--root", "."}, {"true"})), "--root is for arm64");
  expect_refusal(run(in_guest(kArm + Words{"--root", "absent"}, {"true"})), "is not a directory");
  expect_refusal(run(in_guest(kArm + Words{"--root", "/"}, {"true"})), "are not for arm64");
}

}  // namespace
}  // namespace softpmu::testing
