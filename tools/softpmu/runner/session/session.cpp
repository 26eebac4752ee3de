// SPDX-License-Identifier: GPL-2.0-only
#include "runner/session/session.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>

#include "common/files.h"
#include "runner/host/terminal.h"
#include "runner/session/console_log.h"
#include "runner/session/jit_maps.h"
#include "runner/session/qemu_process.h"

namespace softpmu {
namespace {

using Clock = std::chrono::steady_clock;

/// After a time-out, how long the command has to finish its files.
constexpr std::chrono::seconds kGracePeriod{10};
/// timeout(1) signals its child and then its process group, which is one request made twice.
constexpr std::chrono::seconds kSameRequest{1};
constexpr int kForegroundCheckMilliseconds = 200;
constexpr size_t kMostFirstInput = 4 * kMiB;

/// One that the caller ignores, as nohup does, stays ignored.
std::vector<int> signals_to_catch(bool with_terminal) {
  std::vector<int> signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGTTIN};
  if (with_terminal) {
    signals.insert(signals.end(), {SIGWINCH, SIGTSTP});
  }
  std::erase_if(signals, [](int signal) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  });
  return signals;
}

struct FirstMessages {
  std::string bytes;
  bool end_the_input = false;
};

/// The request, and whatever input is at hand already.
FirstMessages first_messages(const Request& request) {
  const Fd file = memory_file("first messages", "");
  Channel channel(Fd(dup(file.get())));
  channel.send(request);
  FirstMessages first;
  pollfd input{isatty(STDIN_FILENO) != 0 ? -1 : STDIN_FILENO, POLLIN, 0};
  for (size_t size = 0;
       size <= kMostFirstInput && !first.end_the_input && poll(&input, 1, 0) > 0;) {
    const std::string bytes = read_some(STDIN_FILENO);
    channel.send(MessageType::Input, bytes);
    size += bytes.size();
    first.end_the_input = bytes.empty();
  }
  first.bytes = read_file(path_of(file));
  return first;
}

class Session {
 public:
  Session(const LaunchPlan& plan, const RunOptions& options)
      : request_(plan.request),
        options_(options),
        wants_terminal_(!request_.window_size.empty()),
        jit_maps_(request_),
        signals_(catch_signals(signals_to_catch(wants_terminal_))),
        first_(options.clock == GuestClock::Model ? first_messages(request_) : FirstMessages{}),
        qemu_(plan, first_.bytes),
        channel_(qemu_.take_channel()) {
    if (options.timeout) {
      deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                     std::chrono::duration<double>(*options.timeout));
    }
  }

  Outcome run() {
    while (!done_) {
      if (awaits_terminal() && has_terminal()) {
        terminal_.emplace();
        pass_on_window_size();
      }
      wait_and_relay();
      handle_messages();
    }
    outcome_.was_starved =
        options_.clock == GuestClock::Host && options_.smp > 1 && qemu_.is_starved();
    qemu_.stop();
    if (timed_out_ && (outcome_.problem.empty() || !console_.first_fault())) {
      outcome_.status = kTimedOut;
      outcome_.problem = fmt::format("timed out after {:g} s{}", options_.timeout.value_or(0),
                                     started_ ? "" : ", before the guest had booted");
      if (outlived_grace_) {
        outcome_.problem +=
            fmt::format("; the command was killed {} s later, so its files may be incomplete",
                        kGracePeriod.count());
      }
    }
    outcome_.warning = options_.throws_writes_away ? "" : jit_maps_.save_beside_recordings();
    outcome_.statistics = qemu_.statistics();
    return outcome_;
  }

 private:
  /// The run is in the background, and no signal will say when it has left it.
  [[nodiscard]] bool awaits_terminal() const { return wants_terminal_ && started_ && !terminal_; }

  void wait_and_relay() {
    // While output is waiting for a slow reader, the guest waits too.
    std::array<pollfd, 5> fds{
        {{signals_.get(), POLLIN, 0},
         {qemu_.console(), POLLIN, 0},
         {output_.empty() ? channel_.fd() : -1, POLLIN, 0},
         {output_.empty() ? -1 : output_fd_, POLLOUT, 0},
         {input_wanted_ && !awaits_terminal() ? STDIN_FILENO : -1, POLLIN, 0}}};
    poll(fds.data(), fds.size(), milliseconds_to_deadline());
    if (fds[0].revents != 0) {
      on_signal(next_signal(signals_));
    } else if (deadline_ && Clock::now() >= *deadline_) {
      on_deadline();
    } else if (fds[3].revents != 0) {
      write_output();
    } else if ((fds[2].revents != 0 && !channel_.fill()) ||
               (fds[2].revents == 0 && fds[1].revents != 0 && !read_console())) {
      on_qemu_gone();
    } else if (fds[4].revents != 0) {
      input_wanted_ = false;
      channel_.send(MessageType::Input, read_some(STDIN_FILENO));
    }
  }

  [[nodiscard]] int milliseconds_to_deadline() const {
    const int longest = awaits_terminal() ? kForegroundCheckMilliseconds : INT_MAX;
    if (!deadline_) {
      return longest;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, longest));
  }

  void handle_messages() {
    while (!done_ && output_.empty()) {
      std::optional<Message> message = channel_.next();
      if (!message) {
        return;
      }
      handle(*message);
    }
  }

  void handle(Message& message) {
    switch (message.type) {
      case MessageType::Ready:
        started_ = true;
        if (first_.bytes.empty()) {
          channel_.send(request_);
        }
        break;
      case MessageType::InputWanted:
        input_wanted_ = !first_.end_the_input;
        break;
      case MessageType::JitMap:
        jit_maps_.receive(message.payload);
        break;
      case MessageType::Hints:
        wants_terminal_ = false;
        terminal_.reset();
        [[fallthrough]];
      case MessageType::Stdout:
      case MessageType::Stderr:
        if (message.type == MessageType::Stdout) {
          jit_maps_.save_for_stream();
        }
        output_fd_ = message.type == MessageType::Stdout ? STDOUT_FILENO : STDERR_FILENO;
        output_ = std::move(message.payload);
        break;
      case MessageType::Exited:
        finish(static_cast<unsigned char>(message.payload[0]), "");
        break;
      case MessageType::Failed:
        for (pollfd console{qemu_.console(), POLLIN, 0};
             poll(&console, 1, 0) > 0 && read_console();) {
        }
        fail(message.payload);
        break;
      default:
        fail("the guest sent a message that makes no sense");
    }
  }

  void write_output() {
    // poll() promises room for this much only, and a blocked write would miss the deadline.
    const ssize_t written =
        write(output_fd_, output_.data(), std::min<size_t>(output_.size(), PIPE_BUF));
    const bool is_stdout = output_fd_ == STDOUT_FILENO;
    if (written >= 0) {
      output_.erase(0, static_cast<size_t>(written));
    } else if (errno == EPIPE) {
      output_.clear();
      channel_.send(is_stdout ? MessageType::CloseStdout : MessageType::CloseStderr);
    } else if (errno != EAGAIN) {
      finish(kOwnFailure, fmt::format("cannot write to standard {}: {}",
                                      is_stdout ? "output" : "error", strerror(errno)));
    }
  }

  bool read_console() {
    const std::string text = read_some(qemu_.console());
    console_.append(text);
    if (options_.verbose) {
      std::fwrite(text.data(), 1, text.size(), stderr);
    }
    return !text.empty();
  }

  void pass_on_window_size() {
    if (terminal_) {
      channel_.send(MessageType::WindowSize, window_size());
    }
  }

  void on_signal(int signal) {
    if (signal == SIGWINCH) {
      pass_on_window_size();
      return;
    }
    if (signal == SIGTSTP) {
      terminal_.reset();
      raise(SIGSTOP);
      return;
    }
    // These two are caught only so that the read or write that caused them fails instead.
    if (signal == SIGPIPE || signal == SIGTTIN) {
      return;
    }
    // The first request to stop is the command's to handle. A second means that it did not.
    // At a terminal, though, Ctrl-C is an everyday key.
    const bool asks_to_stop =
        signal != SIGUSR1 && signal != SIGUSR2 && !(signal == SIGINT && terminal_);
    const Clock::time_point now = Clock::now();
    if (asks_to_stop && !terminal_ && asked_to_stop_at_ &&
        now - *asked_to_stop_at_ < kSameRequest) {
      return;
    }
    if (!started_ || (asks_to_stop && std::exchange(asked_to_stop_at_, now).has_value())) {
      finish(128 + signal, "");
    } else {
      channel_.send_byte(MessageType::Signal, signal);
    }
  }

  void on_deadline() {
    outlived_grace_ = std::exchange(timed_out_, true);
    if (outlived_grace_ || !started_) {
      finish(kTimedOut, "");
    } else {
      channel_.send_byte(MessageType::Signal, SIGTERM);
      deadline_ = Clock::now() + kGracePeriod;
    }
  }

  void on_qemu_gone() {
    while (read_console()) {
    }
    const int wait_status = qemu_.stop();
    if (WIFSIGNALED(wait_status)) {
      fail(fmt::format("QEMU was ended by a signal ({})", strsignal(WTERMSIG(wait_status))));
    } else if (WEXITSTATUS(wait_status) != 0) {
      fail("QEMU failed");
    } else {
      fail(started_ ? "the guest stopped before the command ended" : "the guest did not boot");
    }
  }

  void fail(const std::string& what) {
    const std::optional<std::string>& fault = console_.first_fault();
    finish(kOwnFailure, fault ? what + ": " + *fault : what);
    outcome_.console = options_.verbose ? "" : console_.excerpt();
  }

  void finish(int status, const std::string& problem) {
    outcome_.status = status;
    outcome_.problem = problem;
    done_ = true;
  }

  const Request& request_;
  const RunOptions& options_;
  bool wants_terminal_;
  JitMapKeeper jit_maps_;
  Fd signals_;
  FirstMessages first_;
  QemuProcess qemu_;
  Channel channel_;
  ConsoleLog console_;
  std::optional<RawTerminal> terminal_;

  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> asked_to_stop_at_;
  std::string output_;
  int output_fd_ = STDOUT_FILENO;
  bool input_wanted_ = false;
  bool started_ = false;
  bool timed_out_ = false;
  bool outlived_grace_ = false;
  bool done_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome run_guest(const LaunchPlan& plan, const RunOptions& options) {
  return Session(plan, options).run();
}

}  // namespace softpmu
