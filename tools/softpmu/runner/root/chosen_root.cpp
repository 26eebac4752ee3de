// SPDX-License-Identifier: GPL-2.0-only
#include "runner/root/chosen_root.h"

#include <elf.h>
#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "common/elf_file.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

fs::path checked_root(const std::string& named, const GuestArchitecture& architecture) {
  if (architecture.is_hosts) {
    throw std::runtime_error(fmt::format(
        "--root is for arm64; an {} guest's root is the host's own", architecture.name));
  }
  if (!fs::is_directory(named)) {
    throw std::runtime_error(fmt::format("--root: '{}' is not a directory", named));
  }
  // Here, a link might lead to the host's own program.
  const fs::path program = fs::path(named) / "usr/bin/env";
  const uint16_t machine = fs::is_symlink(program) ? EM_NONE : machine_of_program(program);
  if (machine != EM_NONE && machine != architecture.elf_machine) {
    throw std::runtime_error(
        fmt::format("--root: the programs in '{}' are not for {}", named, architecture.name));
  }
  return fs::canonical(named);
}

}  // namespace

fs::path users_root() {
  const char* data = std::getenv("XDG_DATA_HOME");
  const char* home = std::getenv("HOME");
  if (data != nullptr && *data == '/') {
    return fs::path(data) / "softpmu/arm64-root";
  }
  return home != nullptr ? fs::path(home) / ".local/share/softpmu/arm64-root" : fs::path();
}

std::string release_of_root(const fs::path& root) {
  std::string release;
  std::ifstream(root / "etc/softpmu-release") >> release;
  return release;
}

std::optional<std::string> other_root(const std::optional<std::string>& named,
                                      const Installation& installation) {
  if (named) {
    return checked_root(*named, installation.architecture());
  }
  const fs::path copy = users_root();
  if (installation.architecture().is_hosts || copy.empty() || release_of_root(copy).empty()) {
    return std::nullopt;
  }
  // Our perf needs the C library of the installed root's release.
  const std::string release = release_of_root(installation.root());
  if (!release.empty() && release != release_of_root(copy)) {
    throw std::runtime_error(fmt::format(
        "{} is of Debian's {}, and this softpmu is of {}; move it away and add its packages again, "
        "or name it with --root",
        copy.string(), release_of_root(copy), release));
  }
  return fs::canonical(copy);
}

}  // namespace softpmu
