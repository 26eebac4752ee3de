// SPDX-License-Identifier: GPL-2.0-only
// make, in copies of the checkout that share its cache.
#include <gmock/gmock.h>

#include <csignal>
#include <tuple>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr const char* kDriverFile = "/arch/x86/events/amd/ibs/probe.c";

Words make(const std::string& clone, const Words& arguments) {
  return Words{"make", "-C", clone} + arguments;
}

class Build : public InScratchDirectory {
 protected:
  static void clone(const std::string& name) {
    output_of(
        {"rsync", "-a", "--exclude=/build", "--exclude=/.git", std::string(CHECKOUT) + "/", name});
  }

  /// Makes a clone whose driver logs a word that no cached kernel has.
  [[nodiscard]] std::string clone_with_own_driver(const std::string& name) const {
    clone(name);
    std::string word = name + "-" + directory().filename().string();
    std::string source = read_file(name + kDriverFile);
    write_file(name + kDriverFile, source.insert(source.find("with early fill"), word + " "));
    return word;
  }

  static std::string boot_log_of_kernel_in(const std::string& clone) {
    return output_of(
        in_guest({"--kernel", clone + "/build/lib/softpmu/x86_64/ours/bzImage"}, {"dmesg"}));
  }

  static void expect_refusal(const Words& command, const std::string& cause) {
    const Result result = run(command);
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr(cause));
  }

  void build_two_clones_at_once(const std::string& target) {
    words_ = {clone_with_own_driver("one"), clone_with_own_driver("two")};
    Process one(make("one", {target}));
    Process two(make("two", {target}));
    for (const Result& result : {one.wait(), two.wait()}) {
      ASSERT_EQ(result.status, 0) << result;
    }
  }

  [[nodiscard]] const std::string& word(size_t clone) const { return words_.at(clone); }

 private:
  Words words_;
};

TEST_F(Build, AFailedStepNamesItsLog) {
  clone("one");
  write_file(std::string("one") + kDriverFile, "#error broken on purpose\n");
  expect_refusal(make("one", {"kernel"}), "one/build/logs/linux-x86_64-ours.log");
  EXPECT_THAT(read_file("one/build/logs/linux-x86_64-ours.log"), HasSubstr("broken on purpose"));
}

TEST_F(Build, AWarmCacheNeedsNeitherAptNorACompiler) {
  // Other builds may have pushed these products out of the cache.
  const Words products{"kernel", "qemu", "perf"};
  clone("earlier");
  output_of(make("earlier", products));

  clone("one");
  fs::create_directory("bin");
  fs::create_symlink("/bin/false", "bin/apt-get");
  const std::string path = "PATH=" + (directory() / "bin").string() + ":" + getenv("PATH");
  const Result result = run(Words{"env", path} + make("one", products));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, ::testing::Not(HasSubstr("START")));
  EXPECT_THAT(boot_log_of_kernel_in("one"), HasSubstr("with early fill"));
}

TEST_F(Build, WithoutRootItPrintsTheInstallCommand) {
  clone("one");
  write_file("one/configs/packages-build.txt", "make not-a-package\n");
  fs::permissions(directory(), fs::perms::all);
  const Words as_nobody = geteuid() == 0 ? Words{"setpriv", "--reuid=65534"} : Words{};
  expect_refusal(as_nobody + make("one", {"demo"}),
                 "apt-get install --no-install-recommends not-a-package\n");
}

TEST_F(Build, RefusesSourcesThatAreNotWhatTheyClaim) {
  clone("one");
  fs::create_directory("linux");
  const std::string linux_src = "LINUX_SRC=" + (directory() / "linux").string();
  expect_refusal(make("one", {"qemu", "QEMU_SRC=/absent"}), "'/absent' does not exist");
  expect_refusal(make("one", {"kernel", linux_src}), "is not an unpacked linux source tree");
  write_file("linux/Kbuild", "");
  write_file("linux/Makefile", "VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 2\n");
  expect_refusal(make("one", {"kernel", linux_src}), "is version 6.1.2, and softpmu needs 6.12");
  // As text, 99 would come after 119.
  for (const std::string sublevel : {"99", "118"}) {
    write_file("linux/Makefile", "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = " + sublevel + "\n");
    expect_refusal(make("one", {"kernel", linux_src}),
                   "is version 6.12." + sublevel + ", which is too old: the patches need 6.12.119");
  }
  EXPECT_FALSE(fs::exists("one/build/logs"));
  write_file("linux/Makefile", "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 119\n");
  output_of(make("one", {"linux-source", linux_src}));
}

TEST_F(Build, RefusesToOverwriteAStockFile) {
  clone("one");
  write_file("one/MANIFEST", "Kconfig kernel/fork.c\n");
  expect_refusal(make("one", {"kernel"}), "would overwrite kernel/fork.c");
}

TEST_F(Build, TheCacheEvictsWhatWasUsedLongestAgoAndCanBeEmptied) {
  clone("one");
  const std::string script = R"(
    . one/scripts/cache.sh
    fill() { make_room 4 && head -c 4M /dev/zero >"$1/file"; }
    for name in a b a c; do (product $name copies/$name fill); done
    ls "$entries" && make -sC one clean-cache && ls "$entries")";
  EXPECT_EQ(output_of({"env", "SOFTPMU_CACHE=" + (directory() / "cache").string(),
                       "SOFTPMU_CACHE_MB=10", "bash", "-c", script}),
            "a\nc\n");
  EXPECT_TRUE(fs::exists("copies/b/file"));
}

using SlowBuild = Build;

TEST_F(SlowBuild, ResumesAfterAnInterruption) {
  // Other builds may have pushed this kernel's objects out of the cache.
  std::ignore = clone_with_own_driver("earlier");
  output_of(make("earlier", {"kernel"}));

  const std::string word = clone_with_own_driver("one");
  Process first(make("one", {"kernel"}));
  first.wait_for_output("START   Building Linux");
  while (read_file("one/build/logs/linux-x86_64-ours.log").find("probe.o") == std::string::npos) {
    usleep(20'000);
  }
  first.signal_group(SIGKILL);
  ASSERT_NE(first.wait().status, 0);
  output_of(make("one", {"kernel"}));
  EXPECT_THAT(boot_log_of_kernel_in("one"), HasSubstr(word));
  EXPECT_THAT(read_file("one/build/logs/linux-x86_64-ours.log"),
              ::testing::Not(HasSubstr("fork.o")));
}

TEST_F(SlowBuild, TwoClonesAtOnceEachGetTheirOwnKernel) {
  build_two_clones_at_once("kernel");
  EXPECT_THAT(boot_log_of_kernel_in("one"), HasSubstr(word(0)));
  EXPECT_THAT(boot_log_of_kernel_in("two"), HasSubstr(word(1)));
}

TEST_F(SlowBuild, BuildsFromTheUsersOwnSources) {
  clone("one");
  // The trees that the cache holds will do, and keep the build incremental.
  const auto tree = [](const std::string& name) {
    return lines_of(read_file(BUILD_DIR "/sources/" + name)).at(0);
  };
  output_of(make("one", {"x86_64", "LINUX_SRC=" + tree("linux"), "QEMU_SRC=" + tree("qemu")}));
  EXPECT_THAT(output_of({"one/build/bin/softpmu", "--version"}),
              ::testing::ContainsRegex("from LINUX_SRC.*from QEMU_SRC"));
  EXPECT_THAT(output_of({"one/build/bin/softpmu", "run", "--", "dmesg"}), HasSubstr("early fill"));
}

TEST_F(SlowBuild, TwoWholeClonesAtOnceEachBootTheirOwn) {
  build_two_clones_at_once("x86_64");
  EXPECT_THAT(output_of({"one/build/bin/softpmu", "run", "--", "dmesg"}), HasSubstr(word(0)));
  EXPECT_THAT(output_of({"two/build/bin/softpmu", "run", "--", "dmesg"}), HasSubstr(word(1)));
}

}  // namespace
}  // namespace softpmu::testing
