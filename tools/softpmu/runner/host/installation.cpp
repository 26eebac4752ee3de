// SPDX-License-Identifier: GPL-2.0-only
#include "runner/host/installation.h"

#include <fmt/core.h>

#include <fstream>
#include <stdexcept>

#include "runner/host/subprocess.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file, const std::string& otherwise) {
  std::string line;
  return std::getline(std::ifstream(file), line) ? line : otherwise;
}

}  // namespace

Installation Installation::of_this_program(Architecture architecture) {
  return Installation(
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/softpmu", architecture);
}

std::vector<Installation::Part> Installation::parts() const {
  std::vector<Part> parts{{.name = "QEMU", .file = qemu(), .runs_on_host = true},
                          {.name = "model", .file = plugin()},
                          {.name = "kernel", .file = kernel("ours")},
                          {.name = "init", .file = initramfs()},
                          {.name = "perf", .file = perf(), .runs_on_host = architecture_->is_hosts},
                          {.name = "event names", .file = event_tables()}};
  if (architecture_->needs_firmware) {
    parts.push_back({.name = "firmware", .file = firmware()});
  }
  if (!architecture_->is_hosts) {
    parts.push_back({.name = "root", .file = root()});
  }
  return parts;
}

std::string Installation::versions() const {
  return fmt::format("softpmu {}, Linux and perf {}, QEMU {}", SOFTPMU_VERSION,
                     first_line(kernel("ours").replace_filename("version"), "not built"),
                     first_line(qemu().replace_filename("version"), "not built"));
}

bool Installation::is_in_checkout() const {
  return fs::exists(build_directory() / "sources/linux");
}

std::string Installation::how_to_get(std::string_view goal) const {
  return is_in_checkout()
             ? fmt::format("run 'make {}' in {}", goal, build_directory().parent_path().string())
             : fmt::format("run 'make {}' in softpmu's sources, and install again", goal);
}

void Installation::require(const Path& file) const {
  if (!fs::exists(file)) {
    throw std::runtime_error(
        fmt::format("{} is missing; {}", file.string(), how_to_get(architecture_->name)));
  }
}

void Installation::provide_kernel(const std::string& flavour) const {
  if (fs::exists(kernel(flavour))) {
    return;
  }
  const std::string target = fmt::format("{}-{}", flavour, architecture_->name);
  if (!is_in_checkout()) {
    throw std::runtime_error(
        fmt::format("this installation has no {} kernel; {}", flavour, how_to_get(target)));
  }
  fmt::print(stderr,
             "softpmu: this is the first use of the {} kernel; getting it may take minutes\n",
             flavour);
  // A stock kernel must come from the same source as ours, so make gets LINUX_SRC as it last had
  // it.
  const fs::path build = build_directory();
  const std::string linux_src = first_line(build / "sources/linux.own", "");
  if (!succeeds({"env", "LINUX_SRC=" + linux_src, "make", "--silent", "-C", build.parent_path(),
                 target})) {
    throw std::runtime_error(fmt::format("'make {}' failed", target));
  }
}

}  // namespace softpmu
