// SPDX-License-Identifier: GPL-2.0-only
#include "guest/hints.h"

#include <elf.h>
#include <sys/auxv.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/elf_file.h"
#include "common/files.h"
#include "common/kernel_log.h"
#include "common/text.h"
#include "guest/interpreter.h"

namespace softpmu {
namespace {

/// As execvp() would find it, or else as it stands.
std::string path_of_program(const std::string& program, const Request& request) {
  constexpr std::string_view kPath = "PATH=";
  for (const std::string_view variable : request.environment) {
    if (!variable.starts_with(kPath) || program.find('/') != std::string::npos) {
      continue;
    }
    for (const std::string_view directory : split(variable.substr(kPath.size()), ':')) {
      if (auto path = std::filesystem::path(directory) / program; access(path.c_str(), X_OK) == 0) {
        return path;
      }
    }
  }
  return program;
}

/// `is_command` says that why_it_cannot_run() has had its chance to explain.
std::string interpreter_hint(const std::string& argument, bool is_command, const Request& request) {
  const auto problem = problem_with_interpreter(path_of_program(argument, request));
  if (!problem || (is_command && problem->is_missing)) {
    return "";
  }
  return "softpmu: '" + argument + "': " + problem->description + "\n";
}

const char* advice_on_illegal_instruction() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_SVE) == 0
             ? "If it uses SVE, this guest's kernel needs CONFIG_ARM64_SVE, and no arm64.nosve\n"
             : "If it uses SME, which this guest lacks, compile it without\n";
#else
  return "If it uses AVX-512 or AMX, which QEMU lacks, compile it with -march=x86-64-v3\n";
#endif
}

/// With no swap, a nearly full guest drops the program's code and reads it again, and can crawl
/// for minutes before it kills anything. This says whether it has reread more than it can hold.
bool has_thrashed() {
  std::ifstream counters("/proc/vmstat");
  long pages = 0;
  for (std::string name; counters >> name >> pages;) {
    if (name == "workingset_refault_file") {
      return pages > sysconf(_SC_PHYS_PAGES);
    }
  }
  return false;
}

}  // namespace

std::string why_it_cannot_run(const Request& request, int error) {
  const std::string& program = request.command.at(0);
  if (error != ENOENT) {
    return strerror(error);
  }
  if (const auto problem = problem_with_interpreter(path_of_program(program, request))) {
    return problem->description;
  }
  return strerror(error) +
         std::string(program.starts_with("/tmp/")
                         ? " (the guest has its own /tmp; share the directory with --rw)"
                         : "");
}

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
  } else if (status != 0 && has_thrashed()) {
    hints += "softpmu: the guest was short of memory and kept rereading files; raise --memory\n";
  }
  // perf stat reports success whatever ended its program, but the x86 kernel logs the trap.
  if (status == 128 + SIGILL || log.find(" trap invalid opcode ") != std::string::npos) {
    hints += "softpmu: a program died of an illegal instruction (SIGILL). ";
    hints += advice_on_illegal_instruction();
  }
  for (const std::string& argument : request.command) {
    const bool is_command = &argument == &request.command.front();
    if (status != 0) {
      hints += interpreter_hint(argument, is_command, request);
    }
    // perf, like any user of execvp(), hands such a file to sh, whose complaint explains nothing.
    if (status != 0 && !is_command) {
      hints += wrong_architecture(argument);
    }
  }
  return hints;
}

}  // namespace softpmu
