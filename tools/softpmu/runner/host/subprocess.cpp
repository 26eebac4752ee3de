// SPDX-License-Identifier: GPL-2.0-only
#include "runner/host/subprocess.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdio>
#include <stdexcept>

#include "common/files.h"

namespace softpmu {
namespace {

bool succeeds_printing_to(int output, const std::vector<std::string>& command) {
  const pid_t pid = check(fork(), "cannot run " + command.at(0));
  if (pid == 0) {
    dup2(output, STDOUT_FILENO);
    execvp(command[0].c_str(), c_strings(command).data());
    std::perror(("softpmu: cannot run " + command[0]).c_str());
    _exit(1);
  }
  int status = 0;
  return waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

bool succeeds(const std::vector<std::string>& command) {
  return succeeds_printing_to(STDERR_FILENO, command);
}

std::string captured_output(const std::vector<std::string>& command) {
  const Fd output = memory_file("a program's output", "");
  if (!succeeds_printing_to(output.get(), command)) {
    throw std::runtime_error(fmt::format("'{}' failed", fmt::join(command, " ")));
  }
  return read_file(path_of(output));
}

}  // namespace softpmu
