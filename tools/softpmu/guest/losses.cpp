// SPDX-License-Identifier: GPL-2.0-only
#include "guest/losses.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <filesystem>
#include <set>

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
    if (start != std::string::npos && !argument.substr(0, start).ends_with("/var") &&
        is_file_in_memory(argument.substr(start))) {
      lines += warning(argument.substr(start), "/tmp");
    }
  }
  return lines;
}

/// What the arguments may name, relative to the layer: "PATH", "--option=PATH", or any other
/// text that ends with a full path.
std::set<fs::path> named_in(const Layer& layer, const Request& request) {
  std::set<fs::path> named;
  for (const std::string& argument : request.command) {
    for (const size_t start : {size_t{0}, argument.find('=') + 1, argument.rfind(layer.path)}) {
      std::error_code not_a_path;
      const fs::path path =
          fs::path(request.directory) / argument.substr(std::min(start, argument.size()));
      const fs::path inside = fs::weakly_canonical(path, not_a_path).lexically_relative(layer.path);
      if (!inside.empty() && inside != "." && *inside.begin() != "..") {
        named.insert(inside);
      }
    }
  }
  return named;
}

/// Each recording, and each other file or directory that the command names and changed.
std::string losses_in(const Layer& layer, const Request& request) {
  const std::set<fs::path> named = named_in(layer, request);
  const fs::path changes = path_of(layer.changes);
  std::string lines;
  // What the command left running may still be removing files.
  std::error_code gone;
  for (fs::recursive_directory_iterator each(changes, gone);
       each != fs::recursive_directory_iterator(); each.increment(gone)) {
    const fs::path inside = each->path().lexically_relative(changes);
    const std::string file = layer.path / inside;
    const fs::file_type type = each->symlink_status(gone).type();
    if (type == fs::file_type::regular &&
        read_part(each->path(), 0, kRecordingMagic.size()) == kRecordingMagic) {
      lines += warning(file, layer.path);
    } else if ((type == fs::file_type::regular || type == fs::file_type::directory) &&
               named.contains(inside)) {
      lines += warning("what was written to " + file, layer.path);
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
