// SPDX-License-Identifier: GPL-2.0-only
#include "runner/session/origin.h"

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "common/elf_file.h"
#include "common/guest_name.h"
#include "runner/session/jit_maps.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

fs::path users_build_id_cache() {
  const char* home = std::getenv("HOME");
  return fs::path(home != nullptr ? home : "/") / ".debug";
}

fs::path kernel_store(const fs::path& build_id_cache) { return build_id_cache / "softpmu"; }

/// A link to the root that the digits in a guest's name stand for.
fs::path root_link(const fs::path& build_id_cache, const std::string& digits) {
  return kernel_store(build_id_cache) / "roots" / digits;
}

std::string item(const char* key, const fs::path& path) {
  return fmt::format("{}={}{}", key, path.string(), '\0');
}

std::string item_if_present(const char* key, const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? item(key, path) : "";
}

std::string kernel_items(const std::string& kernel, const Installation& installation) {
  std::string items;
  for (const char* flavour : kKernelFlavours) {
    if (const fs::path vmlinux = installation.vmlinux(flavour);
        GuestName::shorten(build_id_of_file(vmlinux)) == kernel) {
      items += item("vmlinux", vmlinux);
    }
  }
  const fs::path saved = kernel_store(users_build_id_cache()) / kernel;
  return items + item_if_present("kallsyms", saved / "kallsyms") +
         item_if_present("vdso", saved / "vdso");
}

std::string next_run_id(auto&& random) {
  const uint32_t high = random();
  return fmt::format("{:08x}{:04x}", high, random() & 0xffff);
}

/// Linux stirs its host name into its random numbers, so the same run must get the same name. But
/// one that has JIT maps near the run, or near a file that it names, belongs to an earlier
/// recording.
std::string repeatable_run_id(const RunOptions& options) {
  std::mt19937 random(options.model.seed +
                      std::hash<std::string>{}(fmt::format("{}", fmt::join(options.command, " "))));
  for (;;) {
    std::string id = next_run_id(random);
    const auto has_maps = [&id](const std::string& word) {
      std::error_code error;
      return fs::is_directory(find_jit_maps(id, word), error);
    };
    if (std::ranges::none_of(options.command, has_maps)) {
      return id;
    }
  }
}

}  // namespace

void ask_for_identity(Request& request, const RunOptions& options, const Installation& installation,
                      const Host& host) {
  request.run_id = options.clock == GuestClock::Model ? repeatable_run_id(options)
                                                      : next_run_id(std::random_device());
  if (host.build_id_cache) {
    request.kernel_store = kernel_store(*host.build_id_cache);
  }
  if (options.root) {
    request.root_id = fmt::format("{:012x}", std::hash<std::string>{}(*options.root) >> 16);
  }
  if (options.root && host.build_id_cache) {
    // Without the link, perf still has its own cache, and names nothing wrongly.
    std::error_code ignored;
    const fs::path link = root_link(*host.build_id_cache, request.root_id);
    fs::create_directories(link.parent_path(), ignored);
    fs::create_symlink(*options.root, link, ignored);
  }
  // A guest takes up to seconds to list its symbols, and a vmlinux has them all.
  request.wants_kallsyms = !Installation::is_kernel_flavour(options.kernel) ||
                           !fs::exists(installation.vmlinux(options.kernel));
}

std::string describe_origin(const Origin& origin, const Installation::Path& installed) {
  const std::optional<GuestName> name = GuestName::parse(origin.host_name);
  if (!name && origin.host_name != kGuestNameStem) {
    return "";
  }
  const auto architectures = guest_architectures();
  const auto found = std::ranges::find(architectures, origin.machine, &GuestArchitecture::machine);
  // A guest whose personality is 32-bit names another machine, and is of the host's architecture.
  const Installation installation(installed,
                                  found != architectures.end() ? found->id : Architecture::X86);
  std::string items;
  if (!installation.architecture().is_hosts) {
    items = item("root", name && !name->root.empty() ? root_link(users_build_id_cache(), name->root)
                                                     : installation.root());
  }
  if (name && !name->kernel.empty()) {
    items += kernel_items(name->kernel, installation);
  }
  if (name && !name->run.empty()) {
    const std::string recording = origin.recording == "-" ? "/proc/self/fd/0" : origin.recording;
    items += item("jit-maps", find_jit_maps(name->run, recording));
  }
  return items;
}

}  // namespace softpmu
