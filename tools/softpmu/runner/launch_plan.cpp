// SPDX-License-Identifier: GPL-2.0-only
#include "runner/launch_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxKernelCommandLine = 2047;
/// Each share takes one of the machine's PCI slots.
constexpr size_t kMaxWritableDirectories = 16;

std::string replace_all(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char each : text) {
    result += each == from ? to : std::string_view(&each, 1);
  }
  return result;
}

/// Keeps a path whole inside one of QEMU's comma-separated options.
std::string option_value(const std::string& text) { return replace_all(text, ',', ",,"); }

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char each) {
    return std::isalnum(each) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(each)) != std::string_view::npos;
  });
  return plain ? text : "'" + replace_all(text, '\'', "'\\''") + "'";
}

const Preset& preset_named(const std::string& name) {
  if (const Preset* preset = find_preset(name)) {
    return *preset;
  }
  std::vector<std::string_view> names;
  std::ranges::transform(presets(), std::back_inserter(names), &Preset::name);
  throw std::runtime_error(
      fmt::format("unknown CPU preset '{}'; the presets are: {}", name, fmt::join(names, ", ")));
}

fs::path kernel_image(const std::string& choice, const Installation& installation) {
  if (choice == "ours" || choice == "stock") {
    return installation.kernel(choice);
  }
  std::ifstream file(choice, std::ios::binary);
  if (!file) {
    throw std::system_error(errno, std::generic_category(),
                            fmt::format("--kernel takes ours, stock or a file: '{}'", choice));
  }
  constexpr std::streamoff kBootProtocolMagic = 0x202;
  std::string magic(4, '\0');
  if (!file.seekg(kBootProtocolMagic).read(magic.data(), 4) || magic != "HdrS") {
    throw std::runtime_error(fmt::format(
        "'{}' is not an x86 kernel image; a build leaves one at arch/x86/boot/bzImage", choice));
  }
  return fs::absolute(choice);
}

std::string kernel_command_line(const RunOptions& options, const Host& host) {
  // The timer checks can fail on a busy host, though nothing is wrong with the timers.
  std::string line = fmt::format(
      "console=ttyS0 loglevel={} panic=-1 oops=panic no_timer_check tsc=reliable tsc_early_khz={}",
      options.verbose ? 7 : 5, host.tsc_khz);
  for (const std::string& more : options.append) {
    line += " " + more;
  }
  if (line.size() > kMaxKernelCommandLine) {
    throw std::runtime_error(
        fmt::format("--append makes the kernel's command line {} bytes long, and the limit is {}",
                    line.size(), kMaxKernelCommandLine));
  }
  return line;
}

bool contains(const fs::path& parent, const fs::path& child) {
  return std::mismatch(parent.begin(), parent.end(), child.begin(), child.end()).first ==
         parent.end();
}

/// The guest's own file systems hide these parts of the shared root.
bool hidden_in_guest(const fs::path& path) {
  return contains("/tmp", path) || contains("/run", path) || contains("/dev", path);
}

std::vector<Share> plan_shares(const RunOptions& options, const Installation& installation,
                               const Host& host) {
  if (options.writable.size() > kMaxWritableDirectories) {
    throw std::runtime_error(
        fmt::format("--rw may be given at most {} times", kMaxWritableDirectories));
  }
  // A map, because its order puts parents first. The value says whether the path is writable.
  std::map<fs::path, bool> wanted{{"/", false}, {installation.directory(), false}};
  wanted[host.directory] = true;
  if (host.build_id_cache) {
    wanted[*host.build_id_cache] = true;
  }
  for (const std::string& directory : options.writable) {
    if (!fs::is_directory(directory)) {
      throw std::runtime_error(fmt::format("--rw: '{}' is not a directory", directory));
    }
    wanted[fs::canonical(directory)] = true;
  }

  std::vector<Share> shares;
  for (const auto& entry : wanted) {
    const bool covered = std::ranges::any_of(shares, [&entry](const Share& outer) {
      return contains(outer.path, entry.first) && (outer.writable || !entry.second) &&
             (outer.path != "/" || !hidden_in_guest(entry.first));
    });
    if (!covered) {
      shares.push_back({.path = entry.first, .writable = entry.second});
    }
  }
  return shares;
}

std::vector<std::string> guest_environment(const Installation& installation, const Host& host) {
  std::string path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  std::vector<std::string> environment;
  for (const std::string& variable : host.environment) {
    // The host's TMPDIR would be read-only or absent.
    if (variable.starts_with("PATH=")) {
      path = variable.substr(variable.find('=') + 1);
    } else if (!variable.starts_with("TMPDIR=") && !variable.starts_with("PERF_EXEC_PATH=")) {
      environment.push_back(variable);
    }
  }
  environment.push_back("PATH=" + installation.perf().parent_path().string() + ":" + path);
  environment.push_back("PERF_EXEC_PATH=" + installation.perf_exec_path().string());
  return environment;
}

std::string plugin_option(const RunOptions& options, const Installation& installation) {
  return fmt::format("file={},cpu={},seed={},skid={},prefetch={},stats-fd={}",
                     option_value(installation.plugin()), options.cpu, options.model.seed,
                     options.model.skid, options.model.prefetch ? "on" : "off", kStatisticsFd);
}

}  // namespace

LaunchPlan make_launch_plan(const RunOptions& options, const Installation& installation,
                            const Host& host) {
  LaunchPlan plan{.qemu = {installation.qemu(), "-nodefaults", "-no-user-config", "-no-reboot"},
                  .request = {.command = options.command,
                              .environment = guest_environment(installation, host),
                              .directory = host.directory,
                              .shares = plan_shares(options, installation, host),
                              .stdin_is_pipe = host.stdin_is_pipe,
                              .stdout_is_pipe = host.stdout_is_pipe}};
  const auto add = [&plan](const char* name, const std::string& value) {
    plan.qemu.insert(plan.qemu.end(), {name, value});
  };

  add("-display", "none");
  add("-machine", "pc,smm=off,i8042=off");
  add("-accel", "tcg,thread=multi");
  // Without check=off, QEMU lists each feature of the real processor that it cannot run.
  add("-cpu", fmt::format("{},check=off", preset_named(options.cpu).qemu_cpu));
  add("-smp", fmt::format("{0},sockets=1,cores={0}", options.smp));
  add("-m", fmt::format("{}M", options.memory / kMiB));
  add("-plugin", plugin_option(options, installation));
  add("-L", installation.firmware());
  add("-kernel", kernel_image(options.kernel, installation));
  add("-initrd", installation.initramfs());
  add("-append", kernel_command_line(options, host));
  add("-chardev", fmt::format("socket,id=console,fd={}", kConsoleFd));
  add("-serial", "chardev:console");
  add("-chardev", fmt::format("socket,id=channel,fd={}", kChannelFd));
  add("-device", "virtio-serial-pci,max_ports=2");
  add("-device", "virtserialport,chardev=channel");
  for (size_t index = 0; index < plan.request.shares.size(); ++index) {
    const Share& share = plan.request.shares[index];
    add("-fsdev",
        fmt::format("local,id={},path={},security_model=none,multidevs=remap,readonly={}",
                    share_tag(index), option_value(share.path), share.writable ? "off" : "on"));
    add("-device",
        fmt::format("virtio-9p-pci,fsdev={0},mount_tag={0},owner-is-root=on", share_tag(index)));
  }
  return plan;
}

std::string describe(const LaunchPlan& plan) {
  std::string text = "command:  ";
  for (const std::string& word : plan.request.command) {
    text += " " + shell_word(word);
  }
  text += "\ndirectory: " + shell_word(plan.request.directory);
  for (const Share& share : plan.request.shares) {
    text += (share.writable ? "\nwritable:  " : "\nread-only: ") + shell_word(share.path);
  }
  text += "\nmachine:  ";
  for (const std::string& word : plan.qemu) {
    text += (word.starts_with('-') ? " \\\n    " : " ") + shell_word(word);
  }
  return text + "\n";
}

}  // namespace softpmu
