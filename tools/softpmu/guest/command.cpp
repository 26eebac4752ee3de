// SPDX-License-Identifier: GPL-2.0-only
#include "guest/command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <tuple>

#include "guest/hints.h"
#include "guest/jit_maps.h"

namespace softpmu {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;
constexpr size_t kLastWordsBytes = 4096;

struct InputAndOutput {
  FdPair in;
  FdPair out;
};

void resize(const Fd& terminal, std::string window_size) {
  window_size.resize(sizeof(winsize));
  ioctl(terminal.get(), TIOCSWINSZ, window_size.data());
}

/// The command's input and output, each with one end on either side of a pseudo-terminal.
InputAndOutput make_terminal(const std::string& window_size) {
  const auto copy = [](const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); };
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  const Fd ours(check(posix_openpt(kFlags), "a terminal needs CONFIG_UNIX98_PTYS=y"));
  unlockpt(ours.get());
  const Fd theirs(check(ioctl(ours.get(), TIOCGPTPEER, kFlags), "cannot open the terminal"));
  termios mode{};
  tcgetattr(theirs.get(), &mode);
  mode.c_iflag |= IUTF8;
  tcsetattr(theirs.get(), TCSANOW, &mode);
  resize(ours, window_size);
  return {FdPair{.read_end = copy(theirs), .write_end = copy(ours)},
          FdPair{.read_end = copy(ours), .write_end = copy(theirs)}};
}

InputAndOutput make_input_and_output(const Request& request) {
  if (!request.window_size.empty()) {
    return make_terminal(request.window_size);
  }
  return {request.stdin_is_pipe ? make_pipe() : make_socket_pair(),
          request.stdout_is_pipe ? make_pipe() : make_socket_pair()};
}

[[noreturn]] void execute(const Request& request, const std::array<int, 3>& streams) {
  setsid();
  unblock_all_signals();
  for (size_t index = 0; index < streams.size(); ++index) {
    // The command can open /dev/stdout only if the pipe is its own.
    std::ignore = fchown(streams[index], request.user, request.user);
    dup2(streams[index], static_cast<int>(index));
  }
  if (!request.window_size.empty()) {
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  }
  std::vector<char*> environment = c_strings(request.environment);
  environ = environment.data();  // execvp searches this PATH
  const std::string& program = request.command.at(0);
  if (const std::string problem = wrong_architecture(program);
      program.find('/') != std::string::npos && !problem.empty()) {
    std::fputs(problem.c_str(), stderr);
    _exit(kCannotExecute);
  }
  if (request.user != 0 && (setgid(request.user) < 0 || setuid(request.user) < 0)) {
    std::perror("softpmu: --user needs a kernel with CONFIG_MULTIUSER");
    _exit(kCannotExecute);
  }
  execvp(program.c_str(), c_strings(request.command).data());

  const int error = errno;
  dprintf(STDERR_FILENO, "softpmu: cannot run '%s': %s\n", program.c_str(),
          why_it_cannot_run(request, error).c_str());
  _exit(error == ENOENT ? kNotFound : kCannotExecute);
}

class Command {
 public:
  Command(const Request& request, Channel& channel)
      : channel_(channel),
        stdout_is_pipe_(request.stdout_is_pipe),
        errors_(request.stderr_is_stdout ? MessageType::Stdout : MessageType::Stderr),
        signals_(catch_signals(std::array{SIGCHLD, SIGPIPE})) {
    InputAndOutput ends = make_input_and_output(request);
    FdPair err = make_pipe();
    pid_ = check(fork(), "cannot start the command");
    if (pid_ == 0) {
      execute(request, {ends.in.read_end.get(), ends.out.write_end.get(),
                        (request.stderr_is_stdout ? ends.out : err).write_end.get()});
    }
    stdin_ = std::move(ends.in.write_end);
    stdout_ = std::move(ends.out.read_end);
    stderr_ = std::move(err.read_end);
    fcntl(stdin_.get(), F_SETFL, O_NONBLOCK);
  }

  Ending relay_until_done() {
    channel_.send(MessageType::InputWanted);
    while (!status_ || stdout_ || stderr_) {
      obey_runner();
      if (input_has_ended_ && input_.empty()) {
        stdin_.reset();
      }
      relay_once();
    }
    jit_maps_.send_changes(channel_);
    return {.status = *status_, .last_words = last_words_};
  }

 private:
  void relay_once() {
    std::array<pollfd, 5> fds{{{signals_.get(), POLLIN, 0},
                               {stdout_.get(), POLLIN, 0},
                               {stderr_.get(), POLLIN, 0},
                               {input_.empty() ? -1 : stdin_.get(), POLLOUT, 0},
                               {channel_.fd(), POLLIN, 0}}};
    const bool finished = status_ && !stdout_ && !stderr_;
    if (finished || poll(fds.data(), fds.size(), -1) < 0) {
      return;
    }
    if (fds[0].revents != 0 && next_signal(signals_) == SIGCHLD) {
      reap();
    }
    if (fds[1].revents != 0) {
      forward(stdout_, MessageType::Stdout);
    }
    if (fds[2].revents != 0) {
      forward(stderr_, MessageType::Stderr);
    }
    if (fds[3].revents != 0) {
      feed_input();
    }
    if (fds[4].revents != 0 && !channel_.fill()) {
      throw std::runtime_error("the runner went away");
    }
  }

  void reap() {
    int wait_status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
      if (pid == pid_) {
        status_ = shell_status(wait_status);
        kill(-1, SIGKILL);  // anything left would hold the streams open
      }
    }
  }

  void forward(Fd& stream, MessageType type) {
    const std::string bytes = read_some(stream.get());
    if (bytes.empty()) {
      stream.reset();
      return;
    }
    if (type == MessageType::Stdout && stdout_is_pipe_) {
      // A perf at the pipe's other end wants a JIT's names as soon as it meets the samples.
      streams_recording_ = streams_recording_ || bytes.starts_with(kRecordingMagic);
      if (streams_recording_) {
        jit_maps_.send_changes(channel_);
      }
    }
    if (type == errors_) {
      last_words_ += bytes;
      last_words_.erase(0, last_words_.size() - std::min(last_words_.size(), kLastWordsBytes));
    }
    channel_.send(type, bytes);
  }

  void feed_input() {
    const ssize_t written = write(stdin_.get(), input_.data(), input_.size());
    if (written >= 0) {
      input_.erase(0, static_cast<size_t>(written));
      if (input_.empty()) {
        channel_.send(MessageType::InputWanted);
      }
    } else if (errno != EAGAIN) {
      stdin_.reset();
    }
  }

  void deliver(int signal) {
    // As a key, it reaches the foreground job, or a program that reads keys for itself.
    if (signal == SIGINT && tcgetpgrp(stdin_.get()) > 0 && write(stdin_.get(), "\3", 1) == 1) {
      return;
    }
    // Until the child has made its session, it has no group of its own.
    if (kill(-pid_, signal) < 0) {
      kill(pid_, signal);
    }
  }

  void obey_runner() {
    while (const std::optional<Message> message = channel_.next()) {
      if (message->type == MessageType::Input) {
        input_ += message->payload;
        input_has_ended_ = message->payload.empty();
      } else if (message->type == MessageType::Signal) {
        deliver(message->payload.at(0));
      } else if (message->type == MessageType::WindowSize) {
        resize(stdout_, message->payload);
      } else if (message->type == MessageType::CloseStdout) {
        stdout_.reset();
      } else if (message->type == MessageType::CloseStderr) {
        stderr_.reset();
      }
    }
  }

  Channel& channel_;
  bool stdout_is_pipe_;
  MessageType errors_;
  std::string last_words_;
  bool streams_recording_ = false;
  JitMapSender jit_maps_;
  Fd signals_;
  pid_t pid_ = -1;
  Fd stdin_;
  Fd stdout_;
  Fd stderr_;
  std::string input_;
  bool input_has_ended_ = false;
  std::optional<int> status_;
};

}  // namespace

Ending run_command(const Request& request, Channel& channel) {
  check(chdir(request.directory.c_str()), "cannot enter " + request.directory);
  return Command(request, channel).relay_until_done();
}

}  // namespace softpmu
