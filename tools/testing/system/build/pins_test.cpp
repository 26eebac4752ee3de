// SPDX-License-Identifier: GPL-2.0-only
// Fetching pinned sources and moving the pins: the real Makefile and scripts, with a private cache,
// and an apt that knows only a fake Debian on a local server.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <regex>

#include "support/scratch.h"
#include "system/build/fake_debian.h"
#include "system/build/web_server.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kPins = "one/configs/pins.txt";
constexpr const char* kPinned = "6.12.200-1~deb1";
constexpr const char* kNewer = "6.12.201-1";
constexpr const char* kPinnedFile = "linux-source-6.12_6.12.200-1~deb1_all.deb";
constexpr const char* kPinnedQemu = "10.0.1+ds-1";

constexpr const char* kPatch = "--- a/code\n+++ b/code\n@@ -1 +1 @@\n-stock\n+patched\n";

/// In place of the scripts that compile. It patches the tree as they do, runs the tree's
/// "compile", and leaves the tree's "identity" in build/SOURCE.built.
constexpr const char* kBuildScript = R"sh(#!/bin/bash
  . "$(dirname "$0")/cache.sh"
  . "$top/scripts/lay.sh"
  [[ $0 == *qemu.sh ]] && name=qemu || name=linux
  use_source $name
  stage "$(mktemp -d -p "$build")" /dev/null patches
  step "$name-$$" "Building $name" sh "$source_dir/compile" "${0##*/}" "$1"
  cat "$source_dir/identity" >"$build/$name.built")sh";

/// A source tree that takes the patch and compiles, unless `changes` see to it that it does not.
Tree sources(const std::string& identity, Tree changes = {}) {
  changes.insert({{"identity", identity},
                  {"code", "stock\n"},
                  {"compile", "true"},
                  {"Kbuild", ""},
                  {"Makefile", "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 200\n"}});
  return changes;
}

Upload linux_version(const std::string& version, const Tree& changes = {}) {
  return linux_upload("linux-source-6.12", version, sources(version, changes));
}

Upload mainline_version(const std::string& release) {
  const std::string suffix = "-" + release + "+deb13-amd64";
  return binary_upload(
      {"linux-base" + suffix, "linux-binary-unsigned" + suffix, "linux-modules" + suffix},
      release + "-1~bpo13+1", {{"usr/lib/modules/any/vmlinuz.unsigned", release}}, "amd64");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

void expect_failure(const Result& result, const ::testing::Matcher<std::string>& message) {
  EXPECT_NE(result.status, 0) << result;
  EXPECT_THAT(result.err, message);
}

/// The checkout "one" pins Linux and QEMU, and the mirror has both.
class Pins : public InScratchDirectory {
 protected:
  void SetUp() override {
    InScratchDirectory::SetUp();
    write_tree(".", {{"apt.conf", fmt::format(R"(Dir::Etc "{}/etc";
      Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";
      Acquire::http::Proxy "DIRECT"; Acquire::Retries::Delay "false"; Acquire::Languages "none";)",
                                              directory().string())},
                     {"etc/apt.conf.d/empty", ""},
                     {"etc/preferences.d/empty", ""},
                     {"etc/sources.list", source_line("debian", release_)},
                     // Fetching Linux asks for room for a real build.
                     {"bin/df", "#!/bin/sh\necho 999999"}});
    fs::permissions("bin/df", fs::perms::owner_all);
    fs::create_directories("www/archive");

    linux_ = linux_version(kPinned);
    qemu_ = qemu_upload(kPinnedQemu, sources(kPinnedQemu));
    meson_ = binary_upload({"meson"}, "1.0-1", {{"file", ""}});
    root_ = binary_upload({"libroot"}, "1.0-1", {{"file", ""}});
    offer({linux_}, {qemu_, meson_});
    checkout("one", pin_text(linux_pin(), linux_) + "\n# A comment\n" + pin_text("qemu", qemu_));
  }

  static void checkout(const std::string& name, const std::string& pins) {
    write_tree(name, {{"configs/pins.txt", pins},
                      {"configs/packages-build.txt", "make"},
                      {"configs/packages-arm64.txt", "make"},
                      {"configs/packages-root.txt", "libroot"},
                      {"patches/0001.patch", kPatch}});
    fs::copy(CHECKOUT "/Makefile", name);
    fs::copy(CHECKOUT "/scripts", name + "/scripts");
    for (const char* script : {"build-kernel.sh", "build-perf.sh", "build-qemu.sh"}) {
      write_file(name + "/scripts/" + script, kBuildScript);
    }
  }

  /// What the mirror has for this machine's release, and for Debian 13 besides.
  void offer(std::vector<Upload> here, std::vector<Upload> in_trixie) const {
    here.push_back(root_);
    if (release_ == "trixie") {
      in_trixie.insert(in_trixie.end(), here.begin(), here.end());
    } else {
      publish("www/debian", "Debian", release_, here);
    }
    publish("www/debian", "Debian", "trixie", in_trixie);
  }

  [[nodiscard]] std::string source_line(const std::string& path, const std::string& suite) const {
    return fmt::format("deb {}/{} {} main\n", server_.url(), path, suite);
  }

  [[nodiscard]] Result in_sandbox(const Words& command) const {
    const std::string here = directory();
    return run(Words{"env", "-i", "PATH=" + here + "/bin:/usr/bin:/bin", "HOME=" + here,
                     "APT_CONFIG=" + here + "/apt.conf", "SOFTPMU_CACHE=" + here + "/cache"} +
               command);
  }

  [[nodiscard]] Result try_make(const Words& arguments, const std::string& in = "one") const {
    return in_sandbox(Words{"make", "-C", in} + arguments);
  }

  /// Returns what it said.
  std::string make(const Words& arguments, const std::string& in = "one") {
    const Result result = try_make(arguments, in);
    EXPECT_EQ(result.status, 0) << result;
    return result.err;
  }

  /// Builds, and returns the identity of the tree that was used.
  std::string kernel(const Words& variables = {}, const std::string& in = "one") {
    make(Words{"kernel"} + variables, in);
    return read_file(in + "/build/linux.built");
  }

  /// The checkout, with its build, and the cache's choices.
  static std::string state() {
    return output_of({"sh", "-c", "find one cache/pins -type f | sort | xargs sha256sum"});
  }

  /// Offers these, with a newer QEMU and meson that are sound.
  void expect_update_to_fail(const std::vector<Upload>& uploads, const std::string& cause) {
    make({"kernel", "qemu"});
    const std::string before = state();
    offer(uploads, {qemu_upload("10.0.2+ds-1", sources("newer")),
                    binary_upload({"meson"}, "2.0-1", {{"file", ""}})});
    // A tree of the user's own must not be tried in place of Debian's.
    write_tree("own", sources("own"));
    expect_failure(try_make({"update", "LINUX_SRC=" + (directory() / "own").string()}),
                   AllOf(HasSubstr(cause), HasSubstr("every pin and source is as it was")));
    EXPECT_EQ(state(), before);
    make({"kernel", "qemu"});
    EXPECT_EQ(read_file("one/build/linux.built"), kPinned);
    EXPECT_EQ(read_file("one/build/qemu.built"), kPinnedQemu);
  }

  [[nodiscard]] const std::string& release() const { return release_; }
  [[nodiscard]] std::string other_release() const {
    return release_ == "trixie" ? "bookworm" : "trixie";
  }
  [[nodiscard]] std::string linux_pin() const { return "linux-" + release_; }
  [[nodiscard]] std::string archive_url() const { return server_.url() + "/archive"; }
  [[nodiscard]] const Upload& pinned_linux() const { return linux_; }
  [[nodiscard]] const Upload& pinned_qemu() const { return qemu_; }
  [[nodiscard]] const Upload& meson() const { return meson_; }
  /// Since the last call.
  int requests() { return requests_.exchange(0); }

 private:
  std::string release_ =
      output_of({"sh", "-c", R"(. /etc/os-release && printf %s "$VERSION_CODENAME")"});
  Upload linux_;
  Upload qemu_;
  Upload meson_;
  Upload root_;
  std::atomic<int> requests_ = 0;
  WebServer server_{[this](const fs::path& path) {
    ++requests_;
    return WebServer::file(directory() / "www" / path.relative_path());
  }};
};

TEST_F(Pins, TheMirrorGivesThePinnedVersionsThoughItHasNewerOnes) {
  const Upload mainline = mainline_version("7.1.1");
  write_file(kPins, read_file(kPins) + pin_text("mainline-x86_64", mainline));
  offer({pinned_linux(), linux_version(kNewer)},
        {pinned_qemu(), qemu_upload("10.0.2+ds-1", sources("newer")), meson()});
  publish("www/debian", "Backports", "trixie-backports", {mainline, mainline_version("7.2.1")});
  EXPECT_THAT(make({"kernel", "qemu", "mainline-x86_64"}), Not(HasSubstr("NOTE")));
  EXPECT_EQ(read_file("one/build/linux.built"), kPinned);
  EXPECT_EQ(read_file("one/build/qemu.built"), kPinnedQemu);
  EXPECT_EQ(read_file("one/build/lib/softpmu/x86_64/mainline/bzImage"), "7.1.1");
}

TEST_F(Pins, WithThePinnedVersionsGoneAFreshCloneBuildsFromTheArchive) {
  make({"archive"});
  fs::rename("one/build/archive", "www/archive");
  fs::create_directory_symlink("www/archive", "an archive, $saved");
  offer({linux_version(kNewer)}, {qemu_upload("10.0.2+ds-1", sources("newer")), meson()});
  for (const std::string& archive : Words{"../an archive, $$saved", archive_url()}) {
    fs::remove_all("cache");
    fs::remove_all("one/build");
    EXPECT_THAT(make({"kernel", "qemu", "SOFTPMU_ARCHIVE=" + archive}), Not(HasSubstr("NOTE")));
    EXPECT_EQ(read_file("one/build/linux.built"), kPinned);
    EXPECT_EQ(read_file("one/build/qemu.built"), kPinnedQemu);
  }
}

TEST_F(Pins, TheArchiveServesWithNoMirrorAtAll) {
  fs::remove_all("www/debian");
  expect_failure(try_make({"kernel", "SOFTPMU_ARCHIVE=/absent"}),
                 HasSubstr("'/absent' is neither a directory nor a URL"));
  expect_failure(try_make({"kernel"}),
                 AllOf(HasSubstr("apt reaches no Debian mirror"), HasSubstr(kPinnedFile)));
  EXPECT_EQ(kernel({"SOFTPMU_ARCHIVE=file://" + pinned_linux().directory}), kPinned);
}

TEST_F(Pins, WhenNeitherHasThemItSaysSoAndTriesTheNewest) {
  // The mirror still lists the pinned file.
  offer({pinned_linux(), linux_version("6.12.99-1"), linux_version(kNewer)}, {});
  fs::remove("www/debian/pool/" + release() + "/" + kPinnedFile);
  const auto says_so =
      AllOf(HasSubstr("neither the mirror nor SOFTPMU_ARCHIVE has " + linux_pin() + " " + kPinned),
            HasSubstr(std::string("using ") + kNewer + " instead"));
  EXPECT_THAT(make({"kernel", "SOFTPMU_ARCHIVE=" + archive_url()}), says_so);
  EXPECT_EQ(read_file("one/build/linux.built"), kNewer);

  requests();
  const std::string again = make({"kernel"});
  EXPECT_THAT(again, says_so);
  EXPECT_EQ(requests(), 0);

  offer({pinned_linux()}, {});
  std::smatch marker;
  ASSERT_TRUE(std::regex_search(again, marker, std::regex("ask the mirror again, remove (.*)")));
  fs::remove(marker.str(1));
  EXPECT_EQ(kernel(), kPinned);
}

TEST_F(Pins, IfAPatchThenFailsItsAdviceLeadsToABuild) {
  offer({linux_version(kNewer, {{"code", "changed\n"}})}, {});
  expect_failure(try_make({"kernel"}),
                 AllOf(HasSubstr(std::string("0001.patch does not apply to version ") + kNewer),
                       HasSubstr("Debian's snapshot archive"), HasSubstr(kPinnedFile),
                       HasSubstr("make SOFTPMU_ARCHIVE=DIRECTORY")));
  EXPECT_EQ(kernel({"SOFTPMU_ARCHIVE=" + pinned_linux().directory}), kPinned);

  write_file("one/patches/0001.patch", replaced(kPatch, "stock", "mistaken"));
  expect_failure(try_make({"kernel"}),
                 AllOf(HasSubstr("does not apply"), Not(HasSubstr("snapshot"))));
}

TEST_F(Pins, AWrongSumIsAnError) {
  const Upload impostor = linux_version(kPinned, {{"extra", ""}});
  const Upload newer = linux_version(kNewer);
  const auto wrong_sum_from = [](const std::string& origin) {
    return HasSubstr(std::string(kPinnedFile) + " from " + origin + " has the SHA-256 sum");
  };
  offer({impostor, newer}, {});
  expect_failure(try_make({"kernel"}), wrong_sum_from("the mirror"));

  offer({newer}, {});
  fs::copy(impostor.directory, "www/archive");
  for (const std::string& archive : {impostor.directory, archive_url()}) {
    expect_failure(try_make({"kernel", "SOFTPMU_ARCHIVE=" + archive}),
                   wrong_sum_from("SOFTPMU_ARCHIVE"));
  }

  // Here it is apt that finds the fault, because the mirror's list has the right sum.
  offer({pinned_linux(), newer}, {});
  const std::string file = "www/debian/pool/" + release() + "/" + kPinnedFile;
  write_file(file, replaced(read_file(file), "debian-binary", "damaged-bytes"));
  expect_failure(try_make({"kernel"}),
                 AllOf(HasSubstr("the mirror lists"), HasSubstr("Hash Sum mismatch")));
  EXPECT_EQ(output_of({"find", "cache/entries", "one/build", "-name", "source-*", "-o", "-name",
                       "*.built"}),
            "");
}

TEST_F(Pins, AnEditedPinsFileIsReadOrRefusedByCause) {
  const std::string pin = pin_text(linux_pin(), pinned_linux());
  const std::string sum = lines_of(pin).at(1).substr(0, 64);
  std::string capitals = sum;
  std::ranges::transform(sum, capitals.begin(), toupper);
  write_file(kPins, "\xEF\xBB\xBF" + std::regex_replace(replaced(pin, sum, capitals),
                                                        std::regex("\n"), " \r\n\r\n"));
  EXPECT_EQ(kernel(), kPinned);

  // The cache has the tree by now, which must not hide a mistake.
  for (const auto& [text, cause] :
       Tree{{replaced(pin, sum, std::string(64, '0')), "has the SHA-256 sum " + sum},
            {replaced(pin, sum, "123"), "is not a SHA-256 sum and a file's name"},
            {replaced(pin, "  linux", "  ../linux"), "is not a SHA-256 sum and a file's name"},
            {replaced(pin, sum.substr(0, 16), std::string(16, '0')), "have the digest"},
            {replaced(pin, kPinned, kNewer), "are not version"},
            {"", "has no heading"}}) {
    write_file(kPins, text);
    expect_failure(try_make({"kernel"}), HasSubstr(cause));
  }
}

TEST_F(Pins, SecurityUpdatesComeFromTheMachinesSourceOrElseFromBesideTheMirror) {
  const std::string suite = release() + "-security";
  offer({linux_version(kNewer)}, {});
  publish("www/elsewhere", "Debian-Security", suite, {pinned_linux()});
  write_file("etc/sources.list", source_line("elsewhere", suite) + read_file("etc/sources.list"));
  EXPECT_EQ(kernel(), kPinned);

  fs::remove_all("cache");
  fs::rename("www/elsewhere", "www/debian-security");
  write_file("etc/sources.list", source_line("debian", release()));
  EXPECT_EQ(kernel(), kPinned);

  // They vanish, and the cache's lists still name a version there that is newer than any other.
  publish("www/debian-security", "Debian-Security", suite, {linux_version("6.12.300-1")});
  make({"clean-cache"});
  expect_failure(try_make({"archive"}), HasSubstr(kPinnedFile));
  fs::remove_all("www/debian-security");
  EXPECT_EQ(kernel(), kNewer);
}

TEST_F(Pins, EachCheckoutFollowsItsOwnPins) {
  const Upload newer = linux_version(kNewer);
  offer({pinned_linux(), newer}, {});
  checkout("two", pin_text(linux_pin(), newer));
  EXPECT_EQ(kernel({}, "one"), kPinned);
  EXPECT_EQ(kernel({}, "two"), kNewer);
  requests();
  EXPECT_EQ(kernel({}, "one"), kPinned);
  EXPECT_EQ(kernel({}, "two"), kNewer);
  write_file(kPins, read_file("two/configs/pins.txt"));
  EXPECT_EQ(kernel({}, "one"), kNewer);
  EXPECT_EQ(requests(), 0);
}

TEST_F(Pins, ACacheFromBeforeThePinsServesAsItIs) {
  const std::string entry =
      "source-qemu-" + output_of({"env", "-C", pinned_qemu().directory, "sh", "-c",
                                  "cat *.debian.tar.xz *.dsc *.orig.tar.xz | sha256sum"})
                           .substr(0, 16);
  write_tree("cache", {{"pins/qemu", entry + "\n"},
                       {"entries/" + entry + "/.done", ""},
                       {"entries/" + entry + "/version", std::string(kPinnedQemu) + "\n"}});
  EXPECT_EQ(in_sandbox({"one/scripts/fetch.sh", "qemu"}).err, "");
  EXPECT_EQ(lines_of(read_file("one/build/sources/qemu")).at(1), entry);
  EXPECT_EQ(requests(), 0);
}

TEST_F(Pins, UpdateMovesWhatBuilds) {
  write_file(kPins, read_file(kPins) + pin_text("mainline-x86_64", mainline_version("7.1.1")));
  make({"kernel", "qemu"});
  const Upload linux_source = linux_version(kNewer);
  const Upload qemu = qemu_upload("10.0.2+ds-1", sources("newer"));
  const Upload mainline = mainline_version("7.10.1");
  offer({linux_source}, {qemu, binary_upload({"meson"}, "2.0-1", {{"file", ""}})});
  publish("www/debian", "Backports", "trixie-backports", {mainline, mainline_version("7.2.1")});
  make({"update"});
  EXPECT_EQ(read_file(kPins), pin_text(linux_pin(), linux_source) + "\n# A comment\n" +
                                  pin_text("qemu", qemu) + pin_text("mainline-x86_64", mainline));
  requests();
  make({"kernel", "qemu"});
  EXPECT_EQ(read_file("one/build/linux.built"), kNewer);
  EXPECT_EQ(read_file("one/build/qemu.built"), "newer");
  EXPECT_EQ(lines_of(read_file("one/build/sources/meson")).at(2), "2.0-1");
  EXPECT_EQ(requests(), 0);
}

TEST_F(Pins, UpdatePassesOverThePinsThatAreHeld) {
  const std::string held = pin_text("mainline-x86_64", mainline_version("7.1.1"));
  write_file(kPins, pin_text(linux_pin(), pinned_linux()) + held);
  const Upload newer = linux_version(kNewer);
  offer({newer}, {});
  publish("www/debian", "Backports", "trixie-backports", {mainline_version("7.2.1")});
  expect_failure(try_make({"update", "HOLD=line"}), HasSubstr("no pin's name starts so"));
  make({"update", "HOLD=mainline"});
  EXPECT_EQ(read_file(kPins), pin_text(linux_pin(), newer) + held);
}

TEST_F(Pins, UpdateLeavesEverythingIfAPatchFails) {
  expect_update_to_fail({linux_version(kNewer, {{"code", "changed\n"}})}, "does not apply");
}

TEST_F(Pins, UpdateLeavesEverythingIfOneBuildFails) {
  expect_update_to_fail(
      {linux_version(kNewer, {{"compile", R"([ "$*" != "build-perf.sh arm64" ])"}})},
      "Building linux failed");
}

TEST_F(Pins, UpdateBuildsTheOtherReleasesLinuxToo) {
  const std::string pin = "linux-" + other_release();
  const auto offer_there = [this](const Upload& upload) {
    publish("www/debian-security", "Debian-Security", other_release() + "-security", {upload});
  };
  const std::string own_pin = pin_text(linux_pin(), pinned_linux());
  write_file(kPins, own_pin + pin_text(pin, pinned_linux()));
  offer_there(linux_version(kNewer, {{"compile", "false"}}));
  expect_failure(try_make({"update"}), HasSubstr("Building linux failed"));

  const Upload sound = linux_version(kNewer);
  offer_there(sound);
  make({"update"});
  EXPECT_EQ(read_file(kPins), own_pin + pin_text(pin, sound));
}

TEST_F(Pins, UpdateNeverMovesBackAndNeedsAMirror) {
  const std::string pins = read_file(kPins);
  offer({linux_version("6.12.199-1")}, {});
  EXPECT_THAT(make({"update"}), AllOf(HasSubstr("the mirror's newest is 6.12.199-1"),
                                      HasSubstr("the mirror's newest is none")));
  fs::remove_all("www/debian");
  expect_failure(try_make({"update"}), HasSubstr("apt finds none of the pinned packages"));
  EXPECT_EQ(read_file(kPins), pins);
}

}  // namespace
}  // namespace softpmu::testing
