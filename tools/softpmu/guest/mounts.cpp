// SPDX-License-Identifier: GPL-2.0-only
#include "guest/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNewRoot = "/root";

struct PrivateMount {
  const char* type;
  const char* path;
  const char* options = nullptr;
};

constexpr std::array kPrivateMounts{
    PrivateMount{.type = "proc", .path = "/proc"},
    PrivateMount{.type = "sysfs", .path = "/sys"},
    PrivateMount{.type = "devtmpfs", .path = "/dev"},
    PrivateMount{.type = "devpts", .path = "/dev/pts", .options = "ptmxmode=666"},
    PrivateMount{.type = "tmpfs", .path = "/dev/shm"},
    PrivateMount{.type = "tmpfs", .path = "/run", .options = "mode=755"},
    PrivateMount{.type = "tmpfs", .path = "/tmp"},
};

/// Each is mounted only if the kernel has it, which the file shows.
struct OptionalMount {
  const char* type;
  const char* path;
  const char* sign = path;
};

constexpr std::array kOptionalMounts{
    OptionalMount{.type = "cgroup2", .path = "/sys/fs/cgroup"},
    OptionalMount{.type = "tracefs", .path = "/sys/kernel/tracing"},
    OptionalMount{.type = "debugfs", .path = "/sys/kernel/debug"},
    OptionalMount{.type = "bpf", .path = "/sys/fs/bpf"},
    OptionalMount{.type = "mqueue", .path = "/dev/mqueue", .sign = "/proc/sys/fs/mqueue"},
};

/// Covers a read-only directory with a writable one that shows the same entries.
void make_extensible(const fs::path& directory) {
  const std::string failure = "cannot make room for a mount in " + directory.string();
  check(chdir(directory.c_str()), failure);
  check(mount("tmpfs", directory.c_str(), "tmpfs", 0, "mode=755"), failure);
  // The current directory is still the covered one.
  for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
    const fs::path copy = directory / entry.path().filename();
    if (entry.is_symlink()) {
      fs::copy_symlink(entry, copy);
      continue;
    }
    check(entry.is_directory() ? mkdir(copy.c_str(), 0755) : mknod(copy.c_str(), S_IFREG, 0),
          failure);
    check(mount(entry.path().c_str(), copy.c_str(), nullptr, MS_BIND | MS_REC, nullptr), failure);
  }
}

/// An arm64 guest's root is read-only, and lacks most of the host's paths.
void make_mount_point(const fs::path& path) {
  fs::path existing = path;
  while (!fs::exists(existing)) {
    existing = existing.parent_path();
  }
  if (existing != path && access(existing.c_str(), W_OK) < 0) {
    make_extensible(existing);
  }
  fs::create_directories(path);
}

void mount_at(const std::string& path, const std::string& source, const char* type,
              unsigned long flags, const char* options) {
  make_mount_point(path);
  check(mount(source.c_str(), path.c_str(), type, flags, options),
        std::string("the guest's kernel cannot mount ") + type + " on " + path);
}

void mount_share(const std::string& path, const Share& share, size_t index, AccessTimes times) {
  const bool writable = share.writes == Writes::Kept;
  // perf maps the file that it records into, which an uncached mount does not allow.
  mount_at(path, share_tag(index), "9p",
           (writable ? 0 : MS_RDONLY) | (times == AccessTimes::Ignored ? MS_NOATIME : 0),
           writable ? "trans=virtio,version=9p2000.L,msize=512000,cache=mmap"
                    : "trans=virtio,version=9p2000.L,msize=512000,cache=loose");
}

/// The parts of the overlay are in a tmpfs at the same path, so the overlay hides them.
Layer mount_throwaway_share(const Share& share, size_t index, AccessTimes times) {
  const std::string failure = "cannot make " + share.path + " take writes";
  mount_at(share.path, "tmpfs", "tmpfs", 0, nullptr);
  check(chdir(share.path.c_str()), failure);
  for (const char* part : {"host", "changes", "work"}) {
    fs::create_directory(part);
  }
  mount_share("host", share, index, times);

  // An overlay's top directory has the owner and mode of its upper part.
  struct stat shown{};
  check(stat("host", &shown), failure);
  check(chown("changes", shown.st_uid, shown.st_gid), failure);
  check(chmod("changes", shown.st_mode), failure);
  Layer layer{.path = share.path, .changes = Fd(open("changes", O_PATH | O_CLOEXEC))};

  // Without redirect_dir, the host's directories could not be renamed.
  int result = mount("overlay", share.path.c_str(), "overlay", 0,
                     "lowerdir=host,upperdir=changes,workdir=work,redirect_dir=on");
  if (result < 0 && errno == ENODEV) {
    // A user's kernel need not have overlays. The directory is then read-only.
    result = mount("host", share.path.c_str(), nullptr, MS_BIND, nullptr);
  }
  check(result, failure);
  return layer;
}

}  // namespace

void mount_devices() { mount_at("/dev", "devtmpfs", "devtmpfs", 0, nullptr); }

void mount_root(const std::vector<Share>& shares, AccessTimes times) {
  mount_share(kNewRoot, shares.at(0), 0, times);
  // Once it is the root, nothing can cover it.
  const auto is_there = [](const std::string& path) { return fs::exists(kNewRoot + path); };
  if (!std::ranges::all_of(shares, is_there, &Share::path) ||
      !std::ranges::all_of(std::array{"/proc", "/sys", "/dev", "/run", "/tmp"}, is_there)) {
    make_extensible(kNewRoot);
  }
  check(chdir(kNewRoot), "cannot enter the new root");
  check(mount(".", "/", nullptr, MS_MOVE, nullptr), "cannot move the new root");
  check(chroot("."), "cannot switch to the new root");

  for (const PrivateMount& each : kPrivateMounts) {
    mount_at(each.path, each.type, each.type, 0, each.options);
  }
  for (const OptionalMount& each : kOptionalMounts) {
    if (fs::exists(each.sign)) {
      mount_at(each.path, each.type, each.type, 0, nullptr);
    }
  }
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");
}

std::vector<Layer> mount_other_shares(const std::vector<Share>& shares, AccessTimes times) {
  std::vector<Layer> layers;
  for (size_t index = 1; index < shares.size(); ++index) {
    if (shares[index].writes == Writes::ThrownAway) {
      layers.push_back(mount_throwaway_share(shares[index], index, times));
    } else {
      mount_share(shares[index].path, shares[index], index, times);
    }
  }
  return layers;
}

void make_host_name_resolve(const std::string& name) {
  constexpr const char* kHosts = "/etc/hosts";
  constexpr const char* kCopy = "/run/softpmu-hosts";
  // In a root that is shared for writing, the command must be able to change the host's file.
  if (!fs::exists(kHosts) || access(kHosts, W_OK) == 0) {
    return;
  }
  // First, so that the address leads back to this name too.
  std::ofstream(kCopy) << "127.0.1.1 " << name << '\n' << std::ifstream(kHosts).rdbuf();
  const std::string failure = "cannot add the guest to /etc/hosts";
  check(mount(kCopy, kHosts, nullptr, MS_BIND, nullptr), failure);
  check(mount(nullptr, kHosts, nullptr, MS_BIND | MS_REMOUNT | MS_RDONLY, nullptr), failure);
}

void flush_shares(const std::vector<Share>& shares) {
  for (const Share& share : shares) {
    // The command is free to remove a shared directory.
    const Fd directory(share.writes == Writes::Kept ? open(share.path.c_str(), O_RDONLY) : -1);
    if (directory) {
      check(syncfs(directory.get()), "a file under " + share.path + " was not written in full");
    }
  }
}

}  // namespace softpmu
