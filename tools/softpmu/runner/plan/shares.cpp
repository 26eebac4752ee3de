// SPDX-License-Identifier: GPL-2.0-only
#include "runner/plan/shares.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <stdexcept>

namespace softpmu {
namespace {

namespace fs = std::filesystem;

/// Each share takes one of the machine's PCI slots.
constexpr size_t kMaxWritableDirectories = 16;

bool contains(const fs::path& parent, const fs::path& child) {
  return std::ranges::mismatch(parent, child).in1 == parent.end();
}

/// The guest's own file systems hide these parts of the shared root.
bool hidden_in_guest(const fs::path& path) {
  return contains("/tmp", path) || contains("/run", path) || contains("/dev", path);
}

void check_hides_no_own_program(const fs::path& path, const GuestArchitecture& architecture) {
  for (const char* vital : {"/usr/bin", "/usr/lib"}) {
    if (contains(path, vital)) {
      throw std::runtime_error(
          fmt::format("sharing '{}' would hide the {} guest's own {}; use another directory",
                      path.string(), architecture.name, vital));
    }
  }
}

}  // namespace

std::vector<Share> plan_shares(const RunOptions& options, const Installation& installation,
                               const Host& host) {
  if (options.writable.size() > kMaxWritableDirectories) {
    throw std::runtime_error(
        fmt::format("--rw may be given at most {} times", kMaxWritableDirectories));
  }
  // A map, because its order puts parents first.
  std::map<fs::path, Writes> wanted{{"/", Writes::Refused},
                                    {installation.directory(), Writes::Refused}};
  if (options.perf) {
    wanted.emplace(fs::canonical(*options.perf).parent_path(), Writes::Refused);
  }
  for (const std::string& directory : host.scratch_directories) {
    wanted[directory] = Writes::ThrownAway;
  }
  wanted[host.directory] = options.throws_writes_away ? Writes::ThrownAway : Writes::Kept;
  if (host.build_id_cache) {
    wanted[*host.build_id_cache] = Writes::Kept;
  }
  for (const std::string& directory : options.writable) {
    if (!fs::is_directory(directory)) {
      throw std::runtime_error(fmt::format("--rw: '{}' is not a directory", directory));
    }
    wanted[fs::canonical(directory)] = Writes::Kept;
  }

  const GuestArchitecture& architecture = installation.architecture();
  std::vector<Share> shares;
  for (const auto& entry : wanted) {
    if (!architecture.is_hosts && (entry.first != "/" || entry.second != Writes::Refused)) {
      check_hides_no_own_program(entry.first, architecture);
    }
    const bool in_root = architecture.is_hosts && !hidden_in_guest(entry.first);
    const bool covered = std::ranges::any_of(shares, [&](const Share& outer) {
      return contains(outer.path, entry.first) && outer.writes >= entry.second &&
             (outer.path != "/" || in_root);
    });
    if (!covered) {
      shares.push_back({.path = entry.first, .writes = entry.second});
    }
  }
  return shares;
}

}  // namespace softpmu
