// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "runner/host/guest_architecture.h"

namespace softpmu {

/// The first comes with every build, and the others when they are first used.
constexpr std::array kKernelFlavours{"ours",  "stock",         "full",          "mainline",
                                     "debug", "mainline-ours", "mainline-stock"};

/// The files that `make` put beside the softpmu program, for guests of one architecture.
class Installation {
 public:
  using Path = std::filesystem::path;

  struct Part {
    const char* name;
    Path file;
    bool runs_on_host = false;
  };

  explicit Installation(Path directory, Architecture architecture = Architecture::X86)
      : directory_(std::move(directory)), architecture_(&guest_architecture(architecture)) {}
  static Installation of_this_program(Architecture architecture = Architecture::X86);

  [[nodiscard]] const Path& directory() const { return directory_; }
  [[nodiscard]] const GuestArchitecture& architecture() const { return *architecture_; }

  /// All that a run needs, apart from the kernels that are built on first use.
  [[nodiscard]] std::vector<Part> parts() const;

  [[nodiscard]] Path qemu() const { return own("qemu/qemu-system-") += architecture_->machine; }
  [[nodiscard]] Path firmware() const { return own("qemu/firmware"); }
  [[nodiscard]] Path plugin() const { return own("softpmu-plugin.so"); }
  [[nodiscard]] Path initramfs() const { return own("initramfs.cpio"); }
  [[nodiscard]] Path perf() const { return own("perf/bin/perf"); }
  [[nodiscard]] Path perf_exec_path() const { return own("perf/libexec"); }
  [[nodiscard]] Path event_tables() const { return own("perf/pmu-events"); }
  [[nodiscard]] Path required_config() const { return own("required.config"); }
  /// The directory that the guest sees as its root, unless the user has another.
  [[nodiscard]] Path root() const { return architecture_->is_hosts ? "/" : own("root"); }

  [[nodiscard]] static bool is_kernel_flavour(const std::string& name) {
    return std::ranges::count(kKernelFlavours, name) > 0;
  }
  [[nodiscard]] Path kernel(const std::string& flavour) const {
    return own(flavour) / Path(architecture_->kernel_image.path_in_build).filename();
  }

  /// Only the kernels that softpmu builds have one.
  [[nodiscard]] Path vmlinux(const std::string& flavour) const { return own(flavour) / "vmlinux"; }

  /// One line, with the versions of the sources that were built.
  [[nodiscard]] std::string versions() const;

  /// What to tell a user who lacks the product of this goal of the Makefile.
  [[nodiscard]] std::string how_to_get(std::string_view goal) const;
  /// Throws unless the file, which is one of those above, exists.
  void require(const Path& file) const;
  /// Builds or fetches the kernel if this is its first use.
  void provide_kernel(const std::string& flavour) const;

 private:
  [[nodiscard]] Path build_directory() const { return directory_.parent_path().parent_path(); }
  [[nodiscard]] bool is_in_checkout() const;
  [[nodiscard]] Path own(const Path& name) const { return directory_ / architecture_->name / name; }

  Path directory_;
  const GuestArchitecture* architecture_;
};

}  // namespace softpmu
