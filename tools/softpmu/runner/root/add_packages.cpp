// SPDX-License-Identifier: GPL-2.0-only
#include "runner/root/add_packages.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <regex>
#include <stdexcept>

#include "common/posix.h"
#include "runner/root/apt.h"
#include "runner/root/chosen_root.h"
#include "runner/root/package.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kScratchName = ".softpmu-scratch";

/// apt would take other words for options, files, or packages to remove.
void check_words(const RootOptions& options) {
  const std::regex name("[a-z0-9][-+.a-z0-9]{0,99}[+a-z0-9]");
  for (const std::string& package : options.packages) {
    if (!std::regex_match(package, name)) {
      throw std::runtime_error(fmt::format("'{}' is not the name of a Debian package", package));
    }
  }
  if (options.mirror &&
      !std::regex_match(*options.mirror, std::regex(R"([-+a-z]+:[^\s#]{1,999})"))) {
    throw std::runtime_error(fmt::format("--mirror: '{}' is not a URL", *options.mirror));
  }
}

bool has_only_scratch(const fs::path& directory) {
  return fs::is_directory(directory) &&
         std::ranges::all_of(fs::directory_iterator(directory),
                             [](const fs::directory_entry& each) {
                               return each.path().filename() == kScratchName;
                             });
}

fs::path root_to_change(const RootOptions& options, const Installation& installation) {
  const fs::path named = options.root ? fs::path(*options.root) : users_root();
  if (named.empty()) {
    throw std::runtime_error("name a directory with --root, or set HOME");
  }
  // With a slash at its end, a path that does not exist yet would have no file name.
  fs::path root = (fs::weakly_canonical(fs::absolute(named)) / "").parent_path();
  const fs::path installed = fs::canonical(installation.directory());
  if (std::ranges::mismatch(installed, root).in1 == installed.end()) {
    throw std::runtime_error(fmt::format("'{}' is part of softpmu itself", named.string()));
  }
  if (fs::exists(root) && release_of_root(root).empty() && !has_only_scratch(root)) {
    throw std::runtime_error(fmt::format(
        "'{}' is not a root that softpmu made; name a new or empty directory", named.string()));
  }
  return root;
}

/// Inside the root, so that files can be renamed into place. It also keeps out a second softpmu.
class Scratch {
 public:
  explicit Scratch(const fs::path& root) : path_(root / kScratchName) {
    std::error_code error;
    fs::create_directories(root, error);
    errno = error.value();
    check(error ? -1 : access(root.c_str(), W_OK), "cannot write to " + root.string());
    lock_ = Fd(open(root.c_str(), O_RDONLY | O_CLOEXEC));
    check(flock(lock_.get(), LOCK_EX), "cannot lock " + root.string());
    fs::remove_all(path_);
    fs::create_directory(path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Fd lock_;
};

/// By way of `draft`, so that an interruption is unlikely to leave half a root.
void copy_root(const fs::path& installed, const fs::path& draft, const fs::path& root) {
  fs::copy(installed, draft, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const fs::path& part : std::vector<fs::path>(fs::directory_iterator(draft), {})) {
    fs::rename(part, root / part.filename());
  }
}

}  // namespace

std::string add_packages(const RootOptions& options, const Installation& installation) {
  check_words(options);
  installation.require(installation.root());
  const fs::path root = root_to_change(options, installation);
  const Scratch scratch(root);

  const bool is_new = release_of_root(root).empty();
  fmt::print(stderr, "softpmu: fetching packages for arm64\n");
  const std::vector<fs::path> files = download_packages(
      options.packages, is_new ? installation.root() : root, options.mirror, scratch.path());
  if (is_new) {
    copy_root(installation.root(), scratch.path() / "root", root);
  }
  unpack_packages(files, root, scratch.path());
  return fmt::format("Added {} package{} to {}, which arm64 guests {}\n", files.size(),
                     files.size() == 1 ? "" : "s", root.string(),
                     options.root ? "use if 'softpmu run' has the same --root" : "now use");
}

}  // namespace softpmu
