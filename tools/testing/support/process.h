// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/types.h>

#include <ostream>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/posix.h"

namespace softpmu::testing {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Result {
  /// As a shell would report it.
  int status = -1;
  std::string out;
  std::string err;
  /// softpmu said so, as it may in any run on a busy host. That line is left out of `err`.
  bool was_starved = false;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

/// A child in a process group of its own. Its streams are files, never pipes.
class Process {
 public:
  explicit Process(const Words& command, const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal_group(int signal) const;
  /// Throws if the child ends without having printed the text on either stream.
  void wait_for_output(const std::string& text) const;
  Result wait();

 private:
  Fd out_;
  Fd err_;
  pid_t pid_ = -1;
};

Result run(const Words& command, const std::string& input = "");

/// Returns the command's standard output, or throws with all that it printed if it fails.
std::string output_of(const Words& command);

void write_file(const std::string& path, const std::string& text);
/// Pins the calling thread.
void run_on_cpu(int cpu);
Words words_of(const std::string& text);
Words lines_of(const std::string& text);

}  // namespace softpmu::testing
