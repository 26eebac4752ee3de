// SPDX-License-Identifier: GPL-2.0-only
#include "runner/root/package.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <regex>
#include <stdexcept>

#include "common/files.h"
#include "runner/host/subprocess.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

/// Where the host finds the guest's `path`, with the links among its parents followed.
fs::path place_in(const fs::path& root, const fs::path& path) {
  const fs::path parent = fs::weakly_canonical(root / path.parent_path().relative_path());
  if (std::ranges::mismatch(root, parent).in1 != root.end()) {
    throw std::runtime_error(
        fmt::format("a link leads {} out of {}", path.string(), root.string()));
  }
  fs::create_directories(parent);
  return parent / path.filename();
}

/// Every link is relative, so that it leads to the same file on the host as in the guest.
void make_link(const fs::path& root, const fs::path& place, const fs::path& target) {
  // As for dpkg, a link does not replace a directory.
  if (fs::is_directory(place)) {
    return;
  }
  fs::remove(place);
  fs::create_symlink(target.is_absolute()
                         ? (root / target.relative_path()).lexically_relative(place.parent_path())
                         : target,
                     place);
}

void move_files(const fs::path& tree, const fs::path& root) {
  const std::vector<fs::directory_entry> entries(fs::recursive_directory_iterator(tree), {});
  for (const fs::directory_entry& entry : entries) {
    const fs::path place = place_in(root, entry.path().lexically_relative(tree));
    if (entry.is_symlink()) {
      make_link(root, place, fs::read_symlink(entry));
    } else if (entry.is_directory()) {
      fs::create_directories(fs::weakly_canonical(place));
    } else {
      // A host with binfmt_misc could run a set-user-ID program.
      fs::permissions(entry, fs::perms::set_uid | fs::perms::set_gid, fs::perm_options::remove);
      fs::rename(entry, place);
    }
  }
}

/// Links such as /usr/bin/cc and libblas.so.3 are in no package, but in its script.
std::map<fs::path, fs::path> alternatives_in(const fs::path& script) {
  static const std::regex kOption(R"(--(install|slave)[\s\\]+(/[-+./\w]+)[\s\\]+[-+.\w]+[\s\\]+)"
                                  R"((/[-+./\w]+)\s)");
  const std::string text = fs::exists(script) ? read_file(script) : "";
  std::map<fs::path, fs::path> links;
  for (std::sregex_iterator each(text.begin(), text.end(), kOption), end; each != end; ++each) {
    links.emplace(each->str(2), each->str(3));
  }
  return links;
}

/// Drops the entries for older versions of the new entries' packages.
std::string status_with(const std::string& status, const std::string& new_entries) {
  std::string kept;
  for (size_t start = 0, end = 0; (end = status.find("\n\n", start)) != std::string::npos;
       start = end + 2) {
    const std::string heading = status.substr(start, status.find('\n', start) + 1 - start);
    if (new_entries.find(heading) == std::string::npos) {
      kept += status.substr(start, end + 2 - start);
    }
  }
  return kept + new_entries;
}

}  // namespace

void unpack_packages(const std::vector<fs::path>& packages, const fs::path& root,
                     const fs::path& scratch) {
  const fs::path tree = scratch / "tree";
  const fs::path control = scratch / "control";
  std::string entries;
  std::map<fs::path, fs::path> alternatives;
  for (const fs::path& package : packages) {
    captured_output({"dpkg-deb", "--raw-extract", package, tree});
    fs::rename(tree / "DEBIAN", control);
    move_files(tree, root);
    alternatives.merge(alternatives_in(control / "postinst"));
    entries += read_file(control / "control") + "Status: install ok installed\n\n";
    fs::remove_all(tree);
    fs::remove_all(control);
  }
  for (const auto& [link, target] : alternatives) {
    if (fs::exists(root / target.relative_path()) && !fs::exists(root / link.relative_path())) {
      make_link(root, place_in(root, link), target);
    }
  }

  // Last and at once, so that whatever was cut short is done again next time.
  const fs::path status = root / "var/lib/dpkg/status";
  const fs::path draft = scratch / "status";
  check((std::ofstream(draft) << status_with(read_file(status), entries)).flush() ? 0 : -1,
        "cannot write " + draft.string());
  fs::rename(draft, status);
}

}  // namespace softpmu
