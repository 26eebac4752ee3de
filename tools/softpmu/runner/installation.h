// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <filesystem>
#include <string>

namespace softpmu {

/// The files that `make` put beside the softpmu program.
class Installation {
 public:
  using Path = std::filesystem::path;

  explicit Installation(Path directory) : directory_(std::move(directory)) {}
  static Installation of_this_program();

  [[nodiscard]] const Path& directory() const { return directory_; }
  [[nodiscard]] Path qemu() const { return directory_ / "qemu/qemu-system-x86_64"; }
  [[nodiscard]] Path firmware() const { return directory_ / "qemu/firmware"; }
  [[nodiscard]] Path plugin() const { return directory_ / "softpmu-plugin.so"; }
  [[nodiscard]] Path initramfs() const { return directory_ / "x86_64/initramfs.cpio"; }
  [[nodiscard]] Path perf() const { return directory_ / "x86_64/perf/bin/perf"; }
  [[nodiscard]] Path perf_exec_path() const { return directory_ / "x86_64/perf/libexec"; }
  /// `flavour` is "ours" or "stock".
  [[nodiscard]] Path kernel(const std::string& flavour) const {
    return directory_ / "x86_64" / flavour / "bzImage";
  }

  /// One line, with the versions of the sources that were built.
  [[nodiscard]] std::string versions() const;

  /// Throws unless the file, which is one of those above, exists.
  static void require(const Path& file);
  /// Builds the stock kernel if this is its first use.
  void provide_stock_kernel() const;

 private:
  Path directory_;
};

}  // namespace softpmu
