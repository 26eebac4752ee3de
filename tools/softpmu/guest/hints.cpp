// SPDX-License-Identifier: GPL-2.0-only
#include "guest/hints.h"

#include <elf.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <csignal>
#include <filesystem>

#include "common/files.h"
#include "common/kernel_log.h"

namespace softpmu {
namespace {

bool will_be_discarded(const std::string& path) {
  struct statfs file_system{};
  return statfs(path.c_str(), &file_system) == 0 && file_system.f_type == TMPFS_MAGIC &&
         std::filesystem::is_regular_file(path);
}

}  // namespace

std::string wrong_architecture(const std::string& path) {
  static const uint16_t ours = machine_of_program("/proc/self/exe");
  const uint16_t machine = machine_of_program(path);
  if (machine == EM_NONE || machine == ours) {
    return "";
  }
  return "softpmu: '" + path + "' is not " +
         (ours == EM_AARCH64
              ? "an arm64 program; build it with aarch64-linux-gnu-gcc, or use --cpu zen4\n"
              : "an x86-64 program; for arm64, use --cpu neoverse-v3\n");
}

std::string hints_after(const Request& request, int status) {
  std::string hints;
  const std::string log = kernel_log();
  if (status != 0 && log.find("Out of memory: Killed process") != std::string::npos) {
    hints += "softpmu: the guest ran out of memory and killed a process; raise --memory\n";
  }
  // perf stat reports success whatever ended its program, but the x86 kernel logs the trap.
  if (status == 128 + SIGILL || log.find(" trap invalid opcode ") != std::string::npos) {
    hints += "softpmu: a program died of an illegal instruction (SIGILL). ";
    hints +=
        machine_of_program("/proc/self/exe") == EM_AARCH64
            ? "If it uses SME, which this guest lacks, compile it without\n"
            : "If it uses AVX-512 or AMX, which QEMU lacks, compile it with -march=x86-64-v3\n";
  }
  for (const std::string& argument : request.command) {
    // perf, like any user of execvp(), hands such a file to sh, whose complaint explains nothing.
    if (status != 0 && &argument != &request.command.front()) {
      hints += wrong_architecture(argument);
    }
    const size_t start = argument.find("/tmp/");
    if (start != std::string::npos && will_be_discarded(argument.substr(start))) {
      hints += "softpmu: " + argument.substr(start) +
               " is lost with the guest's own /tmp; write to the current directory, or use --rw\n";
    }
  }
  return hints;
}

}  // namespace softpmu
