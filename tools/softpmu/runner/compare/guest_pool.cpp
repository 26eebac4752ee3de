// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/guest_pool.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <map>

#include "common/files.h"

namespace softpmu {
namespace {

unsigned usable_cores() {
  cpu_set_t cores;
  check(sched_getaffinity(0, sizeof cores, &cores), "cannot count the host's cores");
  return CPU_COUNT(&cores);
}

struct Child {
  size_t index = 0;
  Fd in = memory_file("a guest's input", "");
  Fd out = memory_file("a guest's output", "");
  Fd err = memory_file("a guest's errors", "");
};

pid_t start(const RunGuest& run, const RunOptions& guest, const Child& child) {
  const pid_t pid = check(fork(), "cannot start a guest");
  if (pid != 0) {
    return pid;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(child.in.get(), STDIN_FILENO);
  dup2(child.out.get(), STDOUT_FILENO);
  dup2(child.err.get(), STDERR_FILENO);
  try {
    _exit(run(guest));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "softpmu: %s\n", error.what());
    _exit(kOwnFailure);
  }
}

}  // namespace

GuestPool::GuestPool(RunGuest run, unsigned jobs, size_t expected)
    : run_(std::move(run)), jobs_(jobs != 0 ? jobs : usable_cores()), expected_(expected) {
  show_progress(false);
}

std::vector<GuestResult> GuestPool::run(std::span<const RunOptions> guests) {
  std::vector<GuestResult> results(guests.size());
  std::map<pid_t, Child> running;
  for (size_t next = 0; next < guests.size() || !running.empty();) {
    if (next < guests.size() && running.size() < jobs_) {
      Child child{.index = next};
      const pid_t pid = start(run_, guests[next++], child);
      running.emplace(pid, std::move(child));
      continue;
    }
    int status = 0;
    const auto ended = running.extract(check(wait(&status), "cannot wait for a guest"));
    if (!ended) {
      continue;  // a child that this process had before it became softpmu
    }
    const Child& child = ended.mapped();
    results[child.index] = {shell_status(status), read_file(path_of(child.out)),
                            read_file(path_of(child.err))};
    ++finished_;
    show_progress(status != 0 || finished_ == expected_);
    if (status != 0) {
      break;
    }
  }
  for (const auto& entry : running) {
    kill(entry.first, SIGKILL);
    waitpid(entry.first, nullptr, 0);
  }
  return results;
}

void GuestPool::show_progress(bool is_last) const {
  const bool overwrites = isatty(STDERR_FILENO) != 0;
  if (overwrites && is_last) {
    fmt::print(stderr, "\33[K");
  } else {
    fmt::print(stderr, "{} of {} guests done{}", finished_, expected_, overwrites ? '\r' : '\n');
  }
}

}  // namespace softpmu
