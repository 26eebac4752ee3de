// SPDX-License-Identifier: GPL-2.0-only
// The product outside its checkout.
#include <gmock/gmock.h>

#include <regex>

#include "system/build/web_server.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kInstall = CHECKOUT "/scripts/install.sh";
constexpr const char* kCompletion = CHECKOUT "/tools/softpmu/share/softpmu.bash";
constexpr const char* kOurKernel = BUILD_DIR "/lib/softpmu/x86_64/ours/config";

/// With `softpmu` on the PATH and `workload` in the directory.
constexpr const char* kMainJob = R"sh(set -e
  softpmu doctor
  softpmu run -- perf mem record -c 20000 ./workload chase 2048 100000 256
  softpmu perf mem report --stdio --sort=mem
  softpmu perf script report stackcollapse
  "$(dirname "$(command -v softpmu)")"/../share/doc/softpmu/guides/5-counter-tests.sh \
    'perf stat -e branches:u true' 'perf stat -e branches:u uname -m')sh";

void expect_main_job(const std::string& output) {
  EXPECT_THAT(output, HasSubstr("L2 hit"));
  EXPECT_THAT(output, ::testing::ContainsRegex("\nworkload[^\n]* [0-9]+\n"));
  EXPECT_THAT(output, HasSubstr("aarch64"));
}

class Install : public SystemTest {};

TEST_F(Install, WorksAfterAMoveAndSaysWhatItLacks) {
  output_of({"env", "PREFIX=" + (directory() / "first").string(), kInstall, "install"});
  const fs::path prefix = directory() / "a b,c";
  fs::rename("first", prefix);
  fs::create_directory("work");
  fs::current_path("work");
  fs::copy(kWorkload, ".");
  expect_main_job(output_of(
      {"env", "PATH=" + (prefix / "bin").string() + ":/usr/bin:/bin", "sh", "-c", kMainJob}));

  const std::string sources = read_file(prefix / "share/doc/softpmu/SOURCES");
  for (const char* package :
       {"\nlinux-source-6.12 6.12.", "\nqemu 10.0", "\nseabios ", "\nglibc "}) {
    EXPECT_THAT(sources, HasSubstr(package));
  }
  EXPECT_TRUE(fs::exists(prefix / "share/doc/softpmu/licences/arm64-root/bash/copyright"));
  EXPECT_EQ(output_of({"find", prefix, "-perm", "/6000"}), "");

  const std::string softpmu = prefix / "bin/softpmu";
  fs::remove_all(prefix / "lib/softpmu/x86_64/stock");
  EXPECT_THAT(run({softpmu, "run", "--kernel", "stock", "--", "true"}).err,
              HasSubstr("no stock kernel; run 'make stock-x86_64'"));
  EXPECT_EQ(run({softpmu, "doctor"}).status, 0);
  fs::remove(prefix / "lib/softpmu/x86_64/initramfs.cpio");
  write_file(prefix / "lib/softpmu/arm64/qemu/qemu-system-aarch64",
             "#!/bin/sh\necho no libfdt; exit 1");
  const Result doctor = run({softpmu, "doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, HasSubstr("initramfs.cpio is missing; run 'make x86_64'"));
  EXPECT_THAT(doctor.out, HasSubstr("arm64 QEMU: it does not run: no libfdt"));
}

TEST_F(Install, LeavesAnotherDirectoryOfItsNameAlone) {
  fs::create_directories("lib/softpmu");
  write_file("lib/softpmu/notes", "");
  EXPECT_THAT(run({"env", "PREFIX=.", kInstall, "install"}).err,
              HasSubstr("is not an installation"));
  EXPECT_TRUE(fs::exists("lib/softpmu/notes"));
}

TEST_F(Install, RefusesAnUnfinishedBuild) {
  fs::create_directories("checkout/build/bin");
  fs::copy(CHECKOUT "/scripts", "checkout/scripts");
  fs::copy(kSoftpmu, "checkout/build/bin/softpmu");
  EXPECT_THAT(run({"env", "PREFIX=prefix", "checkout/scripts/install.sh", "install"}).err,
              ::testing::AllOf(HasSubstr("run 'make' first"), HasSubstr("bzImage is missing"),
                               HasSubstr("arm64 guests")));
  EXPECT_TRUE(fs::is_empty("prefix"));
}

TEST_F(Install, DoctorNamesWhatAKernelConfigurationLacks) {
  EXPECT_THAT(output_of({kSoftpmu, "doctor", "--config", kOurKernel}), HasSubstr("has all"));
  write_file(".config",
             std::regex_replace(read_file(kOurKernel), std::regex("CONFIG_PROC_SYSCTL=y"), "") +
                 "\r\n# CONFIG_SIGNALFD is not set\r\nCONFIG_9P_FS=m\r\nCONFIG_UNIX=m\r\n");
  const Result result = run({kSoftpmu, "doctor", "--config", "."});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("lacks:\n    CONFIG_SIGNALFD=y\n    CONFIG_UNIX=y\nTo add"));
  EXPECT_THAT(result.out, HasSubstr("give --kernel the build directory"));
  EXPECT_THAT(run({kSoftpmu, "doctor", "--config", kWorkload}).err, HasSubstr("is not the"));
}

TEST_F(Install, TheManualPageHasEveryOption) {
  const std::string page = std::regex_replace(read_file(CHECKOUT "/tools/softpmu/share/softpmu.1"),
                                              std::regex(R"(\\-)"), "-");
  Words options = words_of(output_of({kSoftpmu, "run", "--help"}));
  std::erase_if(options, [](const std::string& word) { return !word.starts_with("--"); });
  ASSERT_GT(options.size(), 15U);
  for (const std::string& option : options) {
    EXPECT_THAT(page, HasSubstr(option));
  }
}

TEST_F(Install, BashCompletes) {
  const auto complete = [](const Words& line) {
    return words_of(
        output_of(Words{"bash", "-c", R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
      _softpmu "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}")",
                        kCompletion, kSoftpmu} +
                  line));
  };
  EXPECT_THAT(complete({"d"}), ElementsAre("doctor"));
  EXPECT_THAT(complete({"run", "--no"}), ElementsAre("--nodes", "--no-prefetch"));
  EXPECT_THAT(complete({"run", "--cpu", "sky"}), ElementsAre("skylake", "skylake-server"));
  write_file("zen4c.json", "{}");
  write_file("zen4.txt", "");
  EXPECT_THAT(complete({"events", "--cpu", "zen4"}), ElementsAre("zen4", "zen4c.json"));
  EXPECT_THAT(complete({"cpus", "zen4"}), ElementsAre("zen4", "zen4c.json"));
  EXPECT_THAT(complete({"run", "--inject", "=", "st"}), ElementsAre("stop-race", "stale-data"));
  EXPECT_THAT(complete({"run", "--", "ls", "--no"}), ElementsAre());
}

class SlowNewMachine : public SystemTest, public ::testing::WithParamInterface<std::string> {};

std::string debian_mirror() {
  const std::string uri =
      lines_of(output_of({"apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"}))
          .at(0);
  return uri.substr(0, uri.find_last_not_of('/') + 1);
}

TEST_P(SlowNewMachine, BuildsACloneAndRunsTheDemo) {
  output_of({"git", "clone", "--bare", CHECKOUT, "softpmu.git"});
  const std::string as_root = R"(chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin )";
  Words hooks{"copy-in softpmu.git /", as_root + "git clone file:///softpmu.git /root/softpmu"};
  std::string make = "make -C /root/softpmu demo";

  // Debian 13 builds from the mirror. Debian 12 gets a mirror that has lost the pinned files and
  // has no security updates, and builds from an archive.
  const bool from_archive = GetParam() == "bookworm";
  const std::string mirror = debian_mirror();
  const WebServer later_mirror([&mirror, archive = directory() / "archive"](const fs::path& path) {
    const std::string prefix = "/debian/";
    return !path.string().starts_with(prefix) || fs::is_regular_file(archive / path.filename())
               ? WebServer::not_found()
               : WebServer::redirect(mirror + "/" + path.string().substr(prefix.size()));
  });
  if (from_archive) {
    output_of({CHECKOUT "/scripts/archive.sh", "archive", "linux-bookworm", "qemu"});
    write_file("sources.list", "deb " + later_mirror.url() + "/debian bookworm main\n");
    hooks = hooks + Words{"copy-in archive /", "copy-in sources.list /etc/apt"};
    make += " SOFTPMU_ARCHIVE=/archive";
  }
  hooks = hooks + Words{as_root + make + " >demo.out", "copy-out /root/softpmu/build/logs ."};

  Words bootstrap{"mmdebstrap", "--variant=apt", "--include=git,make", "--format=null"};
  for (const std::string& hook : hooks) {
    bootstrap.push_back("--customize-hook=" + hook);
  }
  output_of(bootstrap + Words{GetParam(), "-", mirror});
  const std::string origin = from_archive ? "came from SOFTPMU_ARCHIVE" : "came from the mirror";
  EXPECT_THAT(read_file("logs/fetch-linux.log"), HasSubstr(origin));
  EXPECT_THAT(read_file("logs/fetch-qemu.log"), HasSubstr(origin));
  EXPECT_THAT(read_file("demo.out"), HasSubstr("L2 hit"));
}

TEST_P(SlowNewMachine, RunsThePackageAndTheTarballAsAnOrdinaryUser) {
  const auto pack = [](const char* kind) {
    return words_of(output_of({"sh", "-c", R"("$0" "$1" 2>&1)", kInstall, kind})).back();
  };
  fs::copy(pack("deb"), "softpmu.deb");
  output_of({"zstd", "--decompress", pack("dist"), "-o", "softpmu.tar"});
  fs::copy(kWorkload, ".");
  write_file("job", kMainJob);

  const std::string as_user =
      R"(chroot --userspec=1000:1000 "$1" env -C /home/user HOME=/home/user )";
  output_of(
      {"mmdebstrap", "--variant=essential", "--format=null",
       R"(--customize-hook=install -d -o 1000 -g 1000 "$1/home/user")",
       "--customize-hook=copy-in softpmu.deb softpmu.tar workload job /home/user",
       "--customize-hook=" + as_user +
           R"(sh -c 'tar xf softpmu.tar && PATH=$(echo "$PWD"/softpmu-*/bin):$PATH sh job' >tarball.out)",
       R"(--customize-hook=chroot "$1" dpkg --install /home/user/softpmu.deb)",
       "--customize-hook=" + as_user + "sh job >package.out", GetParam(), "-", debian_mirror()});
  expect_main_job(read_file("tarball.out"));
  expect_main_job(read_file("package.out"));
}

INSTANTIATE_TEST_SUITE_P(SlowDebian, SlowNewMachine, ::testing::Values("bookworm", "trixie"),
                         name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
