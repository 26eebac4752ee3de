// SPDX-License-Identifier: GPL-2.0-only
#include "runner/plan/launch_plan.h"

#include <fmt/format.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>

#include "common/elf_file.h"
#include "common/files.h"
#include "runner/host/terminal.h"
#include "runner/plan/kernel.h"
#include "runner/plan/nodes.h"
#include "runner/plan/shares.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxKernelCommandLine = 2047;
/// Linux stirs the date into its random numbers, so the model's clock has a fixed one. It is later
/// than the user's files, about which make would otherwise complain.
constexpr const char* kModelDate = "2036-01-01T00:00:00";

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

void check_options_fit(const RunOptions& options, const GuestArchitecture& architecture) {
  if ((options.boot && !architecture.has_el2) ||
      (!options.model.branch_records.empty() && options.cpu.arm() == nullptr)) {
    throw std::runtime_error(fmt::format("{} does not apply to {}; try --cpu neoverse-v3",
                                         options.boot ? "--boot" : "--branch-records",
                                         options.cpu.name));
  }
  for (const auto& [option, given] : {std::pair{"--replay", options.replay.has_value()},
                                      {"--inject", !options.model.faults.empty()},
                                      {"--cpu-id", options.cpu_id.has_value()}}) {
    if (given && options.cpu.amd() == nullptr) {
      throw std::runtime_error(
          fmt::format("{} is for IBS, which {} lacks; try --cpu zen4", option, options.cpu.name));
    }
  }
  if (options.replay &&
      (options.model.faults.has(Fault::StaleData) || options.model.faults.has(Fault::InvalidRip))) {
    throw std::runtime_error(
        "--replay gives the registers their values, so stale-data and invalid-rip cannot");
  }
  if (options.model.branch_records.size() > options.smp) {
    throw std::runtime_error(fmt::format("--branch-records lists {} CPUs, and --smp is {}",
                                         options.model.branch_records.size(), options.smp));
  }
}

std::string chosen_perf(const std::string& path, const GuestArchitecture& architecture) {
  check(access(path.c_str(), X_OK), fmt::format("--perf: cannot run '{}'", path));
  if (machine_of_program(path) != architecture.elf_machine) {
    throw std::runtime_error(fmt::format(
        "--perf: '{}' is not an {} program, which this --cpu needs", path, architecture.name));
  }
  return fs::canonical(path);
}

std::string checked_replay(const std::string& path) {
  std::string text = read_file(path, kMaxReplayBytes);
  try {
    if (text.size() > kMaxReplayBytes) {
      throw std::runtime_error(fmt::format("it is larger than {} MiB", kMaxReplayBytes / kMiB));
    }
    parse_replay(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--replay: '{}': {}", path, error.what()));
  }
  return text;
}

std::string gdb_socket(const std::string& path) {
  constexpr size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.empty() || path.size() > kLongest) {
    throw std::runtime_error(fmt::format("--gdb: a socket's path has 1 to {} bytes", kLongest));
  }
  // QEMU removes whatever is there.
  if (fs::exists(fs::symlink_status(path)) && !fs::is_socket(path)) {
    throw std::runtime_error(fmt::format("--gdb: '{}' exists, and is not a socket", path));
  }
  return option_value(path);
}

uint64_t tsc_khz(const RunOptions& options, const Host& host) {
  return options.clock == GuestClock::Model ? options.cpu.pipeline.mhz * uint64_t{1000}
                                            : host.tsc_khz;
}

std::vector<std::string> clock_options(const RunOptions& options) {
  if (options.clock == GuestClock::Host) {
    return {"-accel", "tcg,thread=multi"};
  }
  // With ioeventfd, a device would hear of a request on another thread, at the host's pace.
  return {"-accel",  "tcg,thread=single",
          "-icount", "shift=0,sleep=off",
          "-seed",   std::to_string(options.model.seed),
          "-rtc",    fmt::format("base={},clock=vm", kModelDate),
          "-global", "virtio-9p-pci.ioeventfd=off",
          "-global", "virtio-serial-pci.ioeventfd=off"};
}

bool has_el2(const RunOptions& options) { return options.boot.value_or(Boot::El1) != Boot::El1; }

/// The properties that patches/qemu/0014-arm-virt-caches.patch gives the machine.
std::string cache_properties(const MemoryShape& memory) {
  std::string text =
      fmt::format(",cache-line-size={},cores-per-l3={}", kLineSize, memory.cores_per_l3);
  for (const auto& [name, cache] :
       {std::pair{"l1i", memory.l1i}, {"l1d", memory.l1d}, {"l2", memory.l2}, {"l3", memory.l3}}) {
    text += fmt::format(",{0}-size={1},{0}-sets={2}", name, cache.kib * 1024, cache.sets());
  }
  return text;
}

std::string machine_option(const RunOptions& options, const GuestArchitecture& architecture) {
  std::string machine(architecture.qemu_machine);
  if (architecture.has_el2) {
    machine += has_el2(options) ? ",virtualization=on" : ",virtualization=off";
  }
  if (architecture.has_device_tree) {
    machine += cache_properties(options.cpu.memory);
  }
  return machine;
}

std::string cpu_option(const RunOptions& options, const GuestArchitecture& architecture,
                       const Host& host) {
  const Preset& preset = options.cpu;
  std::string cpu = preset.qemu_cpu;
  if (preset.intel() != nullptr) {
    // perf's metrics take the TSC's rate from the end of an Intel processor's name.
    cpu += fmt::format(",model-id=Intel Processor ({:.19}) @ {:.2f}GHz", preset.name,
                       static_cast<double>(tsc_khz(options, host)) / 1e6);
  }
  if (options.cpu_id) {
    cpu += fmt::format(",family={},model={}", options.cpu_id->family, options.cpu_id->model);
  }
  return cpu.append(architecture.qemu_cpu_options);
}

std::string kernel_command_line(const RunOptions& options, const GuestArchitecture& architecture,
                                const Host& host) {
  // The NMI watchdog keeps a counter running, so the model would follow every instruction.
  std::string line = fmt::format("loglevel={} panic=-1 oops=panic nmi_watchdog=0 console={}",
                                 options.verbose ? 7 : 5, architecture.console);
  // Linux's own default. Debian's kernels have 3, which forbids an ordinary user all events.
  line += " sysctl.kernel.perf_event_paranoid=2";
  if (options.boot == Boot::Nvhe) {
    line += " kvm-arm.mode=nvhe";
  }
  if (architecture.has_tsc) {
    // The timer checks can fail on a busy host, though nothing is wrong with the timers.
    line += fmt::format(" no_timer_check tsc=reliable tsc_early_khz={}", tsc_khz(options, host));
  }
  if (options.gdb) {
    line += " nokaslr";
  }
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

std::vector<std::string> guest_environment(const RunOptions& options,
                                           const Installation& installation, const Host& host) {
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
  const bool has_own_root = !installation.architecture().is_hosts;
  if (has_own_root) {
    path += ":/usr/bin:/usr/sbin";
  }
  if (has_own_root && host.has_terminal) {
    // Its root has no pager and no terminfo, and perf knows an xterm without that.
    std::erase_if(environment, [](const std::string& each) {
      return each.starts_with("TERM=") || each.starts_with("PAGER=") ||
             each.starts_with("PERF_PAGER=");
    });
    environment.emplace_back("TERM=xterm");
  }
  if (options.perf) {
    environment.push_back(fmt::format("PATH={}:{}", kChosenPerfDirectory, path));
    return environment;
  }
  environment.push_back("PATH=" + installation.perf().parent_path().string() + ":" + path);
  environment.push_back("PERF_EXEC_PATH=" + installation.perf_exec_path().string());
  return environment;
}

std::string plugin_option(const RunOptions& options, const Installation& installation,
                          const Nodes& nodes) {
  std::string text =
      fmt::format("file={},preset=/proc/self/fd/{},seed={},skid={},prefetch={},stats-fd={}",
                  option_value(installation.plugin()), kPresetFd, options.model.seed,
                  options.model.skid, options.model.prefetch ? "on" : "off", kStatisticsFd);
  for (const uint32_t count : options.model.branch_records) {
    text += fmt::format(",branch-records={}", count);
  }
  for (const uint64_t end : nodes.ends) {
    text += fmt::format(",node-end={}", end);
  }
  for (size_t index = 0; index < kFaultNames.size(); ++index) {
    if (options.model.faults.has(static_cast<Fault>(index))) {
      text += fmt::format(",inject={}", kFaultNames[index]);
    }
  }
  if (options.model.ibs_caps) {
    text += fmt::format(",ibs-caps={}", *options.model.ibs_caps);
  }
  if (options.replay) {
    text += fmt::format(",replay=/proc/self/fd/{}", kReplayFd);
  }
  if (options.stats) {
    text += ",stats=shown";
  }
  if (options.clock == GuestClock::Model) {
    text += ",clock=model";
  }
  return has_el2(options) ? text + ",el2=on" : text;
}

}  // namespace

LaunchPlan make_launch_plan(const RunOptions& options, const Installation& installation,
                            const Host& host) {
  const GuestArchitecture& architecture = installation.architecture();
  check_options_fit(options, architecture);
  const Nodes nodes = plan_nodes(options, architecture);
  const Kernel kernel = find_kernel(options.kernel, installation);
  LaunchPlan plan{.qemu = {installation.qemu(), "-nodefaults", "-no-user-config", "-no-reboot"},
                  .initramfs = installation.initramfs(),
                  .modules = kernel.modules,
                  .preset = options.cpu,
                  .replay = options.replay ? checked_replay(*options.replay) : "",
                  .request = {.command = options.command,
                              .environment = guest_environment(options, installation, host),
                              .perf = options.perf ? chosen_perf(*options.perf, architecture) : "",
                              .directory = host.directory,
                              .user = options.user,
                              .shares = plan_shares(options, installation, host),
                              .stdin_is_pipe = host.stdin_is_pipe,
                              .stdout_is_pipe = host.stdout_is_pipe,
                              .stderr_is_stdout = host.stderr_is_stdout,
                              .window_size = host.has_terminal ? window_size() : ""}};
  const auto add = [&plan](const char* name, const std::string& value) {
    plan.qemu.insert(plan.qemu.end(), {name, value});
  };

  add("-display", "none");
  std::ranges::copy(clock_options(options), std::back_inserter(plan.qemu));
  add("-machine", machine_option(options, architecture));
  add("-cpu", cpu_option(options, architecture, host));
  if (architecture.needs_firmware) {
    add("-L", installation.firmware());
  }
  plan.qemu.insert(plan.qemu.end(), nodes.qemu_options.begin(), nodes.qemu_options.end());
  add("-plugin", plugin_option(options, installation, nodes));
  add("-kernel", kernel.image);
  add("-initrd", fmt::format("/proc/self/fd/{}", kInitramfsFd));
  add("-append", kernel_command_line(options, architecture, host));
  if (options.gdb) {
    add("-chardev", "socket,id=gdb,server=on,wait=off,path=" + gdb_socket(*options.gdb));
    add("-gdb", "chardev:gdb");
    plan.qemu.emplace_back("-S");
  }
  add("-chardev", fmt::format("socket,id=console,fd={}", kConsoleFd));
  add("-serial", "chardev:console");
  add("-chardev", fmt::format("socket,id=channel,fd={}", kChannelFd));
  add("-device", "virtio-serial-pci,max_ports=2");
  add("-device", "virtserialport,chardev=channel");
  for (size_t index = 0; index < plan.request.shares.size(); ++index) {
    const Share& share = plan.request.shares[index];
    add("-fsdev",
        fmt::format(
            "local,id={},path={},security_model=none,multidevs=remap,readonly={}", share_tag(index),
            option_value(index == 0 ? options.root.value_or(installation.root()) : share.path),
            share.writes == Writes::Kept ? "off" : "on"));
    add("-device", fmt::format("virtio-9p-pci,fsdev={0},mount_tag={0},owner={1}", share_tag(index),
                               options.user));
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
    constexpr std::array kLabels{"\nread-only: ", "\nthrowaway: ", "\nwritable:  "};
    text += kLabels.at(static_cast<size_t>(share.writes)) + shell_word(share.path);
  }
  text += "\npreset:    " + plan.preset.name;
  text += "\ninitramfs: " + shell_word(plan.initramfs);
  for (const fs::path& module : plan.modules) {
    text += "\nmodule:    " + shell_word(module);
  }
  text += "\nmachine:  ";
  for (const std::string& word : plan.qemu) {
    text += (word.starts_with('-') ? " \\\n    " : " ") + shell_word(word);
  }
  return text + "\n";
}

}  // namespace softpmu
