// SPDX-License-Identifier: GPL-2.0-only
// Programs that expect a distribution's kernel.
#include <gmock/gmock.h>

#include <set>

#include "system/support/compile.h"
#include "system/support/numbers.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

/// Prints the name of each system call that the kernel lacks.
constexpr const char* kSystemCalls = R"(
  #include <errno.h>
  #include <stdio.h>
  #include <sys/socket.h>
  #include <sys/syscall.h>
  #include <unistd.h>
  #define TRY(name) if (syscall(SYS_##name, -1, -1, -1, -1, -1, -1) < 0 && errno == ENOSYS) puts(#name);
  int main(void) {
    TRY(seccomp) TRY(io_setup) TRY(io_uring_setup) TRY(userfaultfd) TRY(mq_open)
    TRY(process_vm_readv) TRY(kcmp) TRY(bpf) TRY(name_to_handle_at)
    if (socket(AF_INET6, SOCK_STREAM, 0) < 0) puts("IPv6");
  })";

/// Runs 10,000,004 instructions, and `dec` is a byte that 64-bit code would take for a prefix.
constexpr const char* kLoopOf32Bits = R"c(
  asm(".globl _start; _start: mov $5000000, %ecx; 1: dec %ecx; jnz 1b;"
      "mov $1, %eax; xor %ebx, %ebx; int $0x80");)c";

class Kernels : public SystemTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Kernels, HaveWhatADistributionsHas) {
  const bool arm = GetParam() == "arm64";
  compile(kSystemCalls, "calls", {arm ? "aarch64-linux-gnu-gcc" : "gcc"});
  const Words options = arm ? Words{"--cpu", "neoverse-v3"} : Words{"--kernel", GetParam()};
  EXPECT_EQ(output_of(in_guest(options, {"sh", "-ec", R"(
    ./calls
    zgrep -x CONFIG_KPROBES=y /proc/config.gz
    ls /proc/kcore /proc/self/io /sys/kernel/tracing/uprobe_events /dev/mqueue/ >/dev/null
    unshare --user --pid --net --ipc --uts --cgroup --time --mount --fork true
    cat /sys/fs/cgroup/cgroup.controllers
    cd /tmp; ulimit -c unlimited; sh -c 'kill -SEGV $$' 2>/dev/null || ls core)"})),
            "CONFIG_KPROBES=y\ncpuset cpu memory pids\ncore\n");
}

INSTANTIATE_TEST_SUITE_P(Our, Kernels, ::testing::Values("ours", "stock", "arm64"),
                         name_from_parameter);

using Programs = SystemTest;

TEST_F(Programs, Of32BitsRunAndAreCounted) {
  compile(kLoopOf32Bits, "loop", {"gcc", "-m32", "-nostdlib", "-static"});
  output_of(in_guest({}, {"perf", "stat", "-x,", "-o", "count", "-e", "instructions:u", "./loop"}));
  EXPECT_NEAR(count_in("count"), 10'000'004, 2);
}

TEST_F(Programs, BubblewrapMakesASandboxForAnOrdinaryUser) {
  const Words sandbox{"bwrap", "--unshare-all", "--ro-bind", "/",     "/", "--proc",
                      "/proc", "--dev",         "/dev",      "--uid", "7"};
  const Result result = run(in_guest({"--user", "1000"}, sandbox + Words{"sh", "-c", R"(
        echo $$ $(id -u); perf stat -x, -e branches:u "$0" count 5000000)",
                                                                         kWorkload}));
  EXPECT_EQ(result.out, "2 7\n") << result;
  EXPECT_NEAR(first_number(result.err, R"((\d+),,branches)"), 5e6, 5e4);
}

TEST_F(Programs, RedisServesItsBenchmark) {
  // It is the same program. The package with the server's name would start one on this machine.
  std::filesystem::create_symlink("/usr/bin/redis-check-rdb", "redis-server");
  const std::string out = output_of(in_guest({}, {"sh", "-ec", R"(
    perf stat -x, -o count -e instructions:u ./redis-server --bind ::1 >log &
    until redis-cli -h ::1 ping >/dev/null 2>&1; do kill -0 $!; sleep 0.2; done
    redis-benchmark -h ::1 -t incr -n 2000 -c 4 --csv
    redis-cli -h ::1 get counter:__rand_int__
    redis-cli -h ::1 shutdown save; wait)"}));
  EXPECT_THAT(out, ContainsRegex("\"INCR\",.*\n2000\n$"));
  EXPECT_THAT(read_file("log"), HasSubstr("DB saved on disk"));
  EXPECT_GT(count_in("count"), 2000 * 1000);
}

class PythonsOwn : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static std::set<std::string> failures_in(const Result& result) {
    std::set<std::string> failures;
    for (const std::string& line : lines_of(result.out + result.err)) {
      if (line.starts_with("FAIL: ") || line.starts_with("ERROR: ")) {
        failures.insert(line);
      }
    }
    return failures;
  }
};

TEST_P(PythonsOwn, TestsFailNothingThatPassesOnTheHost) {
  // On a host that is a virtual machine, the VSOCK tests would talk to its hypervisor.
  const Words suite{"/usr/bin/python3", "-m", "test", "-v", "--ignore", "*VSOCK*", GetParam()};
  const Result host = run(suite);
  const Result guest = run(in_guest({"--timeout", "3000"}, suite));
  const std::string ran = R"(Ran (\d+) tests)";
  EXPECT_GT(first_number(guest.out, ran), 100);
  EXPECT_EQ(first_number(guest.out, ran), first_number(host.out, ran));
  EXPECT_THAT(failures_in(guest), ::testing::IsSubsetOf(failures_in(host))) << guest;
}

INSTANTIATE_TEST_SUITE_P(Quick, PythonsOwn, ::testing::Values("test_tempfile"),
                         name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, PythonsOwn, ::testing::Values("test_os", "test_socket"),
                         name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
