// SPDX-License-Identifier: GPL-2.0-only
#include "common/posix.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace softpmu {

FdPair make_pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {.read_end = Fd(ends[0]), .write_end = Fd(ends[1])};
}

FdPair make_socket_pair() {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  return {.read_end = Fd(ends[0]), .write_end = Fd(ends[1])};
}

std::string read_some(int fd) {
  std::string bytes(size_t{32} * 1024, '\0');
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(read(fd, bytes.data(), bytes.size()), 0)));
  return bytes;
}

Fd catch_signals(std::span<const int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) {
    sigaddset(&set, signal);
  }
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return Fd(check(signalfd(-1, &set, SFD_CLOEXEC), "cannot catch signals"));
}

int next_signal(const Fd& signals) {
  signalfd_siginfo info{};
  check(read(signals.get(), &info, sizeof info), "cannot read a signal");
  return static_cast<int>(info.ssi_signo);
}

void unblock_all_signals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& each) { return const_cast<char*>(each.c_str()); });
  return pointers;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace softpmu
