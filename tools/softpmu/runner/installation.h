// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>

#include "model/preset.h"

namespace softpmu {

/// The first comes with every build, and the others when they are first used.
constexpr std::array kKernelFlavours{"ours", "stock", "mainline", "debug"};

/// The files that `make` put beside the softpmu program, for guests of one architecture.
class Installation {
 public:
  using Path = std::filesystem::path;

  explicit Installation(Path directory, Architecture architecture = Architecture::X86)
      : directory_(std::move(directory)), is_arm_(architecture == Architecture::Arm64) {}
  static Installation of_this_program(Architecture architecture = Architecture::X86);

  [[nodiscard]] const Path& directory() const { return directory_; }
  [[nodiscard]] bool is_arm() const { return is_arm_; }
  [[nodiscard]] const char* architecture_name() const { return is_arm_ ? "arm64" : "x86_64"; }

  [[nodiscard]] Path qemu() const {
    return own(is_arm_ ? "qemu/qemu-system-aarch64" : "qemu/qemu-system-x86_64");
  }
  [[nodiscard]] Path firmware() const { return own("qemu/firmware"); }
  [[nodiscard]] Path plugin() const { return own("softpmu-plugin.so"); }
  [[nodiscard]] Path initramfs() const { return own("initramfs.cpio"); }
  [[nodiscard]] Path perf() const { return own("perf/bin/perf"); }
  [[nodiscard]] Path perf_exec_path() const { return own("perf/libexec"); }
  [[nodiscard]] Path required_config() const { return own("required.config"); }
  /// The directory that the guest sees as its root.
  [[nodiscard]] Path root() const { return is_arm_ ? own("root") : "/"; }

  [[nodiscard]] static bool is_kernel_flavour(const std::string& name) {
    return std::ranges::count(kKernelFlavours, name) > 0;
  }
  [[nodiscard]] Path kernel(const std::string& flavour) const {
    return own(flavour) / (is_arm_ ? "Image" : "bzImage");
  }

  /// One line, with the versions of the sources that were built.
  [[nodiscard]] std::string versions() const;

  /// What to tell a user who lacks the product of this goal of the Makefile.
  [[nodiscard]] std::string how_to_get(const std::string& goal) const;
  /// Throws unless the file, which is one of those above, exists.
  void require(const Path& file) const;
  /// Builds or fetches the kernel if this is its first use.
  void provide_kernel(const std::string& flavour) const;

 private:
  [[nodiscard]] Path build_directory() const { return directory_.parent_path().parent_path(); }
  [[nodiscard]] bool is_in_checkout() const;
  [[nodiscard]] Path own(const Path& name) const { return directory_ / architecture_name() / name; }

  Path directory_;
  bool is_arm_;
};

}  // namespace softpmu
