// SPDX-License-Identifier: GPL-2.0-only
#include "runner/host/host.h"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "runner/host/terminal.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

bool is_pipe(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool same_file(int first, int second) {
  struct stat one{};
  struct stat other{};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

struct ClockReading {
  Clock::time_point time;
  uint64_t tsc;
};

ClockReading read_both_clocks() {
  // Being descheduled between the two would spoil the pair, so take the tightest of several.
  ClockReading best{};
  uint64_t best_width = UINT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const uint64_t before = __builtin_ia32_rdtsc();
    const Clock::time_point time = Clock::now();
    const uint64_t width = __builtin_ia32_rdtsc() - before;
    if (width < best_width) {
      best = {.time = time, .tsc = before + width / 2};
      best_width = width;
    }
  }
  return best;
}

/// The guest's TSC is the host's. On a busy host the guest would fail to calibrate it, and
/// would be left to stamp samples with the timer tick.
uint64_t measure_tsc_khz() {
  const ClockReading start = read_both_clocks();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const ClockReading end = read_both_clocks();
  const std::chrono::duration<double, std::milli> elapsed = end.time - start.time;
  return static_cast<uint64_t>(static_cast<double>(end.tsc - start.tsc) / elapsed.count());
}

std::optional<std::string> find_directory(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error) && access(path.c_str(), R_OK | X_OK) == 0
             ? std::optional(fs::canonical(path).string())
             : std::nullopt;
}

std::optional<std::string> find_in_home(const char* name, fs::perms mode, bool may_create) {
  const char* home = std::getenv("HOME");
  if (home == nullptr) {
    return std::nullopt;
  }
  const fs::path path = fs::path(home) / name;
  if (may_create) {
    // Programs work without a cache, so a read-only home is no fault.
    mkdir(path.c_str(), static_cast<mode_t>(mode));
  }
  return find_directory(path);
}

}  // namespace

Host inspect_host(bool may_create) {
  Host host;
  host.directory = fs::current_path();
  for (char** variable = environ; *variable != nullptr; ++variable) {
    host.environment.emplace_back(*variable);
  }
  host.build_id_cache = find_in_home(".debug", fs::perms::all, may_create);
  for (const std::optional<std::string>& directory :
       {find_in_home(".cache", fs::perms::owner_all, may_create), find_directory("/var/tmp")}) {
    // Either may be a link to /tmp, and the guest has its own.
    if (directory && *directory != "/tmp") {
      host.scratch_directories.push_back(*directory);
    }
  }
  host.stdin_is_pipe = is_pipe(STDIN_FILENO);
  host.stdout_is_pipe = is_pipe(STDOUT_FILENO);
  host.stderr_is_stdout = same_file(STDOUT_FILENO, STDERR_FILENO);
  host.has_terminal = has_terminal();
  host.tsc_khz = measure_tsc_khz();
  return host;
}

}  // namespace softpmu
