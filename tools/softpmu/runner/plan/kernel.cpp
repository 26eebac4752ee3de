// SPDX-License-Identifier: GPL-2.0-only
#include "runner/plan/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include "common/channel.h"
#include "common/files.h"
#include "common/posix.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

/// Each depends only on those before it.
constexpr std::array kModules{"virtio_ring",
                              "virtio",
                              "virtio_pci_legacy_dev",
                              "virtio_pci_modern_dev",
                              "virtio_pci",
                              "virtio_console",
                              "netfs",
                              "fscache",
                              "9pnet",
                              "9pnet_virtio",
                              "9p",
                              "overlay",
                              "msr",
                              "arm_spe_pmu"};

void check_image(const fs::path& image, const GuestArchitecture& architecture) {
  check(access(image.c_str(), R_OK),
        fmt::format("--kernel takes {}, an image or a build directory: '{}'",
                    fmt::join(kKernelFlavours, ", "), image.string()));
  const KernelImage& format = architecture.kernel_image;
  if (read_part(image, format.magic_offset, format.magic.size()) != format.magic) {
    throw std::runtime_error(fmt::format(
        "'{}' is not an {} kernel image, which this --cpu needs; a build leaves one at {}",
        image.string(), architecture.linux_name, format.path_in_build));
  }
}

/// modules.order lists what the last build made, so a module left from an earlier one is ignored.
std::vector<fs::path> modules_in(const fs::path& directory) {
  std::vector<fs::path> built;
  std::ifstream order(directory / "modules.order");
  for (std::string line; std::getline(order, line);) {
    built.push_back((directory / line).replace_extension(".ko"));
  }
  std::vector<fs::path> needed;
  for (const char* name : kModules) {
    const auto module = std::ranges::find(built, name, &fs::path::stem);
    if (module != built.end()) {
      needed.push_back(*module);
    }
  }
  return needed;
}

/// In cpio's "newc" format, whose only fields of use here are the mode, link count and sizes.
void append_file(std::string& archive, const std::string& name, const std::string& contents) {
  for (const std::string& part :
       {fmt::format("070701{0:08x}{1:08x}{0:016x}{2:08x}{0:08x}{3:08x}{0:032x}{4:08x}{0:08x}{5}", 0,
                    0100400, 1, contents.size(), name.size() + 1, name + '\0'),
        contents}) {
    archive += part;
    archive.resize((archive.size() + 3) / 4 * 4);
  }
}

}  // namespace

Kernel find_kernel(const std::string& choice, const Installation& installation) {
  if (Installation::is_kernel_flavour(choice)) {
    const fs::path image = installation.kernel(choice);
    return {.image = image, .modules = modules_in(image.parent_path())};
  }
  const GuestArchitecture& architecture = installation.architecture();
  if (!fs::is_directory(choice)) {
    check_image(choice, architecture);
    return {.image = fs::absolute(choice), .modules = {}};
  }
  const fs::path directory = fs::absolute(choice);
  const fs::path image = directory / architecture.kernel_image.path_in_build;
  check_image(image, architecture);
  return {.image = image, .modules = modules_in(directory)};
}

std::string initramfs_with(const fs::path& initramfs, const std::vector<fs::path>& modules,
                           const std::string& first_messages) {
  std::string archive = read_file(initramfs);
  for (size_t index = 0; index < modules.size(); ++index) {
    append_file(archive, fmt::format("{:02}-{}", index, modules[index].filename().string()),
                read_file(modules[index]));
  }
  if (!first_messages.empty()) {
    append_file(archive, kFirstMessages, first_messages);
  }
  return archive;
}

}  // namespace softpmu
