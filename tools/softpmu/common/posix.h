// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace softpmu {

/// Passes a system call's result on, or throws "WHAT: reason".
template <typename Result>
Result check(Result result, const std::string& what) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
  return result;
}

/// Owns a file descriptor. Empty, it holds -1, which poll() ignores.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { reset(); }

  void reset() {
    if (fd_ >= 0) {
      close(std::exchange(fd_, -1));
    }
  }
  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// What is written to one end can be read from the other. Both close on exec.
struct FdPair {
  Fd read_end;
  Fd write_end;
};

FdPair make_pipe();
FdPair make_socket_pair();

/// One read. The result is empty at the end of the file, and after an error.
std::string read_some(int fd);

/// Blocks the signals, and returns a descriptor from which next_signal() takes them.
Fd catch_signals(std::span<const int> signals);
int next_signal(const Fd& signals);
void unblock_all_signals();

/// The array that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// What a shell would put in $? for this status from wait().
int shell_status(int wait_status);

}  // namespace softpmu
