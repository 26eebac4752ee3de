// SPDX-License-Identifier: GPL-2.0-only
#include "support/process.h"

#include <sched.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace softpmu::testing {

constexpr const char* kStarved = "softpmu: the host had too few free cores";

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "status " << result.status << "\n" << result.out << result.err;
}

Process::Process(const Words& command, const std::string& input)
    : out_(memory_file("output", "")), err_(memory_file("errors", "")) {
  const Fd in = memory_file("input", input);
  pid_ = check(fork(), "fork");
  if (pid_ == 0) {
    setpgid(0, 0);
    dup2(in.get(), STDIN_FILENO);
    dup2(out_.get(), STDOUT_FILENO);
    dup2(err_.get(), STDERR_FILENO);
    execvp(command.at(0).c_str(), c_strings(command).data());
    perror(command.at(0).c_str());
    _exit(127);
  }
  setpgid(pid_, pid_);
}

Process::~Process() {
  if (pid_ > 0) {
    signal_group(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

void Process::signal_group(int signal) const { kill(-pid_, signal); }

void Process::wait_for_output(const std::string& text) const {
  for (;;) {
    siginfo_t ended{};
    waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT);
    const std::string output = read_file(path_of(out_)) + read_file(path_of(err_));
    if (output.find(text) != std::string::npos) {
      return;
    }
    if (ended.si_pid != 0) {
      throw std::runtime_error("the command ended too soon:\n" + output);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Result Process::wait() {
  int status = 0;
  check(waitpid(std::exchange(pid_, -1), &status, 0), "waitpid");
  Result result{.status = shell_status(status),
                .out = read_file(path_of(out_)),
                .err = read_file(path_of(err_))};
  for (size_t line = 0; (line = result.err.find(kStarved)) != std::string::npos;) {
    result.was_starved = true;
    result.err.erase(line, result.err.find('\n', line) + 1 - line);
  }
  return result;
}

Result run(const Words& command, const std::string& input) {
  return Process(command, input).wait();
}

std::string output_of(const Words& command) {
  const Result result = run(command);
  if (result.status != 0) {
    std::ostringstream message;
    for (const std::string& word : command) {
      message << word << ' ';
    }
    message << "ended with " << result;
    throw std::runtime_error(message.str());
  }
  return result.out;
}

void write_file(const std::string& path, const std::string& text) {
  check((std::ofstream(path) << text).flush() ? 0 : -1, "cannot write " + path);
}

void run_on_cpu(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  check(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

}  // namespace softpmu::testing
