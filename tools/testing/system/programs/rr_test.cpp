// SPDX-License-Identifier: GPL-2.0-only
// rr finds each signal and task switch again by a count of branches, which must be exact.
#include <gmock/gmock.h>

#include "system/support/compile.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

/// Its threads race for a sum, and it prints what the sum was at each timer signal. The loop is
/// long because rr stops at each of the last turns before a signal.
constexpr const char* kRace = R"(
  #include <pthread.h>
  #include <signal.h>
  #include <stdio.h>
  #include <sys/time.h>
  enum { SIGNALS = 6 };
  volatile unsigned long sum, seen[SIGNALS], signals;
  void note(int signal) { if (signals < SIGNALS && sum > 0) seen[signals++] = sum; }
  #define FOUR(x) x x x x
  void *work(void *unused) {
    unsigned long turns = 0;
    for (; signals < SIGNALS; turns++) { FOUR(FOUR(FOUR(FOUR(if (sum++ % 3) sum += turns;)))) }
    return (void *)turns;
  }
  int main(void) {
    pthread_t threads[2];
    signal(SIGALRM, note);
    for (int i = 0; i < 2; i++) pthread_create(threads + i, 0, work, 0);
    sigblock(1 << (SIGALRM - 1));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, 0);
    for (int i = 0; i < 2; i++) {
      void *turns;
      pthread_join(threads[i], &turns);
      printf("%lu\n", (unsigned long)turns);
    }
    for (int i = 0; i < SIGNALS; i++) printf("%lu\n", seen[i]);
  })";

constexpr const char* kPythonRace = R"(
import signal, threading
total, seen = 0, []
def work():
    global total
    while len(seen) < 6:
        total += len(str(total * total))
signal.signal(signal.SIGALRM, lambda *_: seen.append(total))
signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads: thread.start()
work()
signal.setitimer(signal.ITIMER_REAL, 0)
for thread in threads: thread.join()
print(total, len(threads), *seen[:6], sep="\n")
)";

class Rr : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static void expect_same_replay(const std::string& rr, const Words& program) {
    const Result result = run(in_guest(
        {"--cpu", GetParam(), "--user", "1000", "--append", "sysctl.kernel.perf_event_paranoid=1"},
        Words{"sh", "-ec", R"(
      "$0" record -o /tmp/trace "$@" >recorded
      "$0" dump /tmp/trace | grep -c 'SIGALRM(async)'
      "$0" replay -a /tmp/trace >replayed)",
              rr} +
            program));
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(result.err, "");
    EXPECT_GE(std::stoi(result.out), 6);
    EXPECT_EQ(lines_of(read_file("recorded")).size(), 8U);
    EXPECT_EQ(read_file("replayed"), read_file("recorded"));
  }
};

TEST_P(Rr, ReplaysThreadsAndTimerSignals) {
  compile(kRace, "race", {"gcc", "-pthread"});
  expect_same_replay("rr", {"./race"});
}

INSTANTIATE_TEST_SUITE_P(On, Rr, ::testing::Values("zen4", "icelake-server"), name_from_parameter);

using NewestRr = Rr;

TEST_P(NewestRr, ReplaysPython) {
  // Debian 13's, with its own C library. It finds its other files from its own path.
  const fs::path usr = lines_of(read_file(BUILD_DIR "/sources/newest-rr")).at(0) + "/usr";
  const fs::path libraries = usr / "lib/x86_64-linux-gnu";
  for (const char* part : {"bin", "lib", "share"}) {
    fs::create_directories(fs::path("rr") / part);
    fs::copy(usr / part / "rr", fs::path("rr") / part / "rr", fs::copy_options::recursive);
  }
  output_of({"patchelf", "--force-rpath", "--set-rpath", libraries, "--set-interpreter",
             libraries / "ld-linux-x86-64.so.2", "rr/bin/rr"});
  expect_same_replay("rr/bin/rr", {"/usr/bin/python3", "-c", kPythonRace});
}

INSTANTIATE_TEST_SUITE_P(Slow, NewestRr, ::testing::Values("zen4", "sapphire-rapids"),
                         name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
