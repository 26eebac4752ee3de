// SPDX-License-Identifier: GPL-2.0-only
#include "runner/session/qemu_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <thread>

#include "common/files.h"
#include "model/presets/preset_json.h"
#include "runner/plan/kernel.h"

namespace softpmu {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToExit = 10s;

struct Redirection {
  int from;
  int to;
};

[[noreturn]] void become_qemu(const std::vector<std::string>& command, pid_t parent,
                              std::span<Redirection> redirections) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) {
    _exit(1);
  }
  setsid();  // Ctrl-C is for the guest's command, not for the machine
  unblock_all_signals();
  signal(SIGTERM, SIG_DFL);
  // Out of the way first, since one's source may be another's destination.
  for (Redirection& each : redirections) {
    each.from = fcntl(each.from, F_DUPFD_CLOEXEC, kReplayFd + 1);
  }
  for (const Redirection& each : redirections) {
    dup2(each.from, each.to);
  }
  execv(command[0].c_str(), c_strings(command).data());
  dprintf(STDERR_FILENO, "softpmu: cannot run %s: %s\n", command[0].c_str(), strerror(errno));
  _exit(1);
}

}  // namespace

QemuProcess::QemuProcess(const LaunchPlan& plan, const std::string& first_messages)
    : statistics_(memory_file("statistics", "")) {
  const Fd initramfs =
      memory_file("initramfs", initramfs_with(plan.initramfs, plan.modules, first_messages));
  const Fd preset = memory_file("preset", preset_json(plan.preset));
  const Fd replay = memory_file("replay", plan.replay);
  FdPair channel = make_socket_pair();
  FdPair console = make_socket_pair();
  const Fd null(check(open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"));
  auto redirections = std::to_array<Redirection>({{null.get(), STDIN_FILENO},
                                                  {console.write_end.get(), STDOUT_FILENO},
                                                  {console.write_end.get(), STDERR_FILENO},
                                                  {channel.write_end.get(), kChannelFd},
                                                  {console.write_end.get(), kConsoleFd},
                                                  {statistics_.get(), kStatisticsFd},
                                                  {initramfs.get(), kInitramfsFd},
                                                  {preset.get(), kPresetFd},
                                                  {replay.get(), kReplayFd}});
  const pid_t parent = getpid();
  pid_ = check(fork(), "cannot start QEMU");
  if (pid_ == 0) {
    become_qemu(plan.qemu, parent, redirections);
  }
  channel_ = std::move(channel.read_end);
  console_ = std::move(console.read_end);
}

bool QemuProcess::is_starved() const {
  constexpr double kLeastWaitNanoseconds = 0.5e9;
  constexpr double kLeastShare = 0.1;
  double all_running = 0;
  double all_waiting = 0;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(pid_) + "/task", gone);
       thread != std::filesystem::directory_iterator(); thread.increment(gone)) {
    double running = 0;
    double waiting = 0;
    std::ifstream(thread->path() / "schedstat") >> running >> waiting;
    all_running += running;
    all_waiting += waiting;
  }
  return all_waiting > std::max(kLeastWaitNanoseconds, kLeastShare * all_running);
}

int QemuProcess::stop() {
  if (!wait_status_) {
    kill(pid_, SIGTERM);
    const auto deadline = std::chrono::steady_clock::now() + kTimeToExit;
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0) {
      if (std::chrono::steady_clock::now() > deadline) {
        kill(pid_, SIGKILL);
      }
      std::this_thread::sleep_for(2ms);
    }
    wait_status_ = status;
  }
  return *wait_status_;
}

std::string QemuProcess::statistics() const { return read_file(path_of(statistics_)); }

}  // namespace softpmu
