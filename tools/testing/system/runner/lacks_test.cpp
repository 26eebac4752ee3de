// SPDX-License-Identifier: GPL-2.0-only
// A command that fails for want of something that a guest lacks is told so.
#include <gmock/gmock.h>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;

class Lacks : public SystemTest {
 protected:
  static void expect_hint(const std::string& script, const std::string& hint) {
    Words lines = lines_of(run(in_guest({}, {"bash", "-c", script})).err);
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("softpmu: "); });
    EXPECT_THAT(lines, ::testing::ElementsAre(HasSubstr(hint))) << script;
  }
};

TEST_F(Lacks, TheCommonOnesAreNamed) {
  expect_hint(": </dev/tcp/192.0.2.1/9", "no network but loopback");
  expect_hint("touch /usr/file", "share a directory with --rw");
  expect_hint("perf record -e cycles --filter 'ip > 0' true", "no BTF");
}

using SlowLacks = Lacks;

TEST_F(SlowLacks, SoAreTheOthers) {
  expect_hint("fallocate -l 1M file", "its own /tmp has both");
  expect_hint("cat /run/dbus/system_bus_socket", "runs no services");
  expect_hint("cat /dev/kvm", "no KVM");
  expect_hint("cat /dev/dri/card0", "no display");
  expect_hint("echo modprobe: FATAL >&2; false", "no modules");
  expect_hint("perf ftrace -F", "no function tracer");
  expect_hint("cat /sys/kernel/debug/sched/features", "no debugfs");
  expect_hint("cat /dev/fuse", "no FUSE");
  expect_hint("ip link add type veth", "no tun, veth");
  expect_hint("perl -e 'syscall(250, 0, -3, 0); die $!'", "lacks a few system calls");
  expect_hint("perf stat --bpf-counters true", "use --kernel mainline");
  expect_hint("setpriv --reuid 1 rr record -o /tmp/trace true", "perf_event_paranoid=1");
}

TEST_F(Lacks, NoneIsNamedAfterASuccessOrAnotherFailure) {
  for (const char* script : {"touch /usr/file; true", "cat NumberOfSteps"}) {
    EXPECT_THAT(run(in_guest({}, {"sh", "-c", script})).err, ::testing::Not(HasSubstr("softpmu:")));
  }
}

}  // namespace
}  // namespace softpmu::testing
