// SPDX-License-Identifier: GPL-2.0-only
#include "guest/system.h"

#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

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

void mount_at(const std::string& path, const std::string& source, const char* type,
              unsigned long flags, const char* options) {
  fs::create_directories(path);
  check(mount(source.c_str(), path.c_str(), type, flags, options),
        std::string("the guest's kernel cannot mount ") + type + " on " + path);
}

void mount_share(const std::string& path, const Share& share, size_t index) {
  // perf maps the file that it records into, which an uncached mount does not allow.
  mount_at(path, share_tag(index), "9p", share.writable ? 0 : MS_RDONLY,
           share.writable ? "trans=virtio,version=9p2000.L,msize=512000,cache=mmap"
                          : "trans=virtio,version=9p2000.L,msize=512000,cache=loose");
}

void bring_up_loopback() {
  const Fd inet(socket(AF_INET, SOCK_DGRAM, 0));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ);
  request.ifr_flags = IFF_UP;
  ioctl(inet.get(), SIOCSIFFLAGS, &request);  // a kernel without IP can still be profiled
}

}  // namespace

Fd open_runner_port() {
  using namespace std::chrono_literals;
  mount_at("/dev", "devtmpfs", "devtmpfs", 0, nullptr);
  // The driver adds its ports in the background.
  for (int attempt = 0; attempt < 2000; ++attempt) {
    for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
      if (device.path().filename().string().starts_with("vport")) {
        if (Fd port{open(device.path().c_str(), O_RDWR | O_CLOEXEC)}) {
          return port;
        }
      }
    }
    std::this_thread::sleep_for(5ms);
  }
  throw std::runtime_error("the kernel needs CONFIG_VIRTIO_PCI=y and CONFIG_VIRTIO_CONSOLE=y");
}

void mount_file_systems(const std::vector<Share>& shares) {
  mount_share(kNewRoot, shares.at(0), 0);
  check(chdir(kNewRoot), "cannot enter the new root");
  check(mount(".", "/", nullptr, MS_MOVE, nullptr), "cannot move the new root");
  check(chroot("."), "cannot switch to the new root");

  for (const PrivateMount& each : kPrivateMounts) {
    mount_at(each.path, each.type, each.type, 0, each.options);
  }
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");

  for (size_t index = 1; index < shares.size(); ++index) {
    mount_share(shares[index].path, shares[index], index);
  }
}

void configure_kernel() {
  // By the host's clock every handler looks slow, and the kernel would cut the sample rate.
  std::ofstream("/proc/sys/kernel/perf_cpu_time_max_percent") << 0;
  std::ofstream("/proc/sys/kernel/hostname") << "softpmu";
  bring_up_loopback();
}

void flush_shares(const std::vector<Share>& shares) {
  for (const Share& share : shares) {
    // The command is free to remove a shared directory.
    const Fd directory(share.writable ? open(share.path.c_str(), O_RDONLY) : -1);
    if (directory) {
      check(syncfs(directory.get()), "a file under " + share.path + " was not written in full");
    }
  }
}

void check_kernel_health() {
  constexpr unsigned kBadPage = 1U << 5;
  constexpr unsigned kOops = 1U << 7;
  constexpr unsigned kWarning = 1U << 9;
  unsigned taint = 0;
  std::ifstream("/proc/sys/kernel/tainted") >> taint;
  if ((taint & (kBadPage | kOops | kWarning)) != 0) {
    throw std::runtime_error("the guest's kernel reported a warning or an oops");
  }
}

}  // namespace softpmu
