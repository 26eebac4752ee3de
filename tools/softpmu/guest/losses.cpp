// SPDX-License-Identifier: GPL-2.0-only
#include "guest/losses.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <filesystem>

#include "common/files.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

std::string warning(const std::string& file, const std::string& directory) {
  return "softpmu: " + file + " is lost with the guest's own " + directory +
         "; write to the current directory, or use --rw\n";
}

bool is_file_in_memory(const std::string& path) {
  struct statfs file_system{};
  return statfs(path.c_str(), &file_system) == 0 && file_system.f_type == TMPFS_MAGIC &&
         fs::is_regular_file(path);
}

/// Only the files that the command names, since test suites leave recordings there on purpose.
std::string losses_in_tmp(const Request& request) {
  std::string lines;
  for (const std::string& argument : request.command) {
    const size_t start = argument.find("/tmp/");
    if (start != std::string::npos && is_file_in_memory(argument.substr(start))) {
      lines += warning(argument.substr(start), "/tmp");
    }
  }
  return lines;
}

/// Each recording, and each other file that the command names.
std::string losses_in(const Layer& layer, const Request& request) {
  const fs::path changes = path_of(layer.changes);
  std::string lines;
  // What the command left running may still be removing files.
  std::error_code gone;
  for (fs::recursive_directory_iterator each(changes, gone);
       each != fs::recursive_directory_iterator(); each.increment(gone)) {
    const std::string file = layer.path / each->path().lexically_relative(changes);
    const auto names_it = [&file](const std::string& argument) { return argument.ends_with(file); };
    if (!each->is_symlink(gone) && each->is_regular_file(gone) &&
        (std::ranges::any_of(request.command, names_it) ||
         read_part(each->path(), 0, kRecordingMagic.size()) == kRecordingMagic)) {
      lines += warning(file, layer.path);
    }
  }
  return lines;
}

}  // namespace

std::string losses(const Request& request, const std::vector<Layer>& layers) {
  std::string lines = losses_in_tmp(request);
  for (const Layer& layer : layers) {
    lines += losses_in(layer, request);
  }
  return lines;
}

}  // namespace softpmu
