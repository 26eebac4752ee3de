// SPDX-License-Identifier: GPL-2.0-only
// softpmu run: streams, files, statuses and failures.
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <random>
#include <thread>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Runner : public SystemTest {
 protected:
  /// Each QEMU inherits its runner's directory.
  [[nodiscard]] int qemus_running() const {
    int count = 0;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
      std::error_code not_ours;
      if (fs::read_symlink(process.path() / "cwd", not_ours) == directory() &&
          fs::read_symlink(process.path() / "exe", not_ours).stem().string().starts_with("qemu")) {
        ++count;
      }
    }
    return count;
  }

  void expect_failure(const Words& command, int status, const std::string& cause) const {
    const Result result = run(command);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(lines_of(result.err), ::testing::Contains(::testing::AllOf(
                                          ::testing::StartsWith("softpmu: "), HasSubstr(cause))));
    EXPECT_EQ(qemus_running(), 0);
  }
};

TEST_F(Runner, UnknownPreset) {
  expect_failure(in_guest({"--cpu", "zen99"}, {"true"}), 125, "unknown CPU preset 'zen99'");
}

TEST_F(Runner, MissingKernel) {
  expect_failure(in_guest({"--kernel", "absent"}, {"true"}), 125, "'absent': No such file");
}

TEST_F(Runner, GuestPanic) {
  expect_failure(in_guest({}, {"sh", "-c", "echo c >/proc/sysrq-trigger"}), 125,
                 "Kernel panic - not syncing: sysrq triggered crash");
}

TEST_F(Runner, GuestWarning) {
  expect_failure(in_guest({}, {"sh", "-c", "echo 512 >/proc/sys/kernel/tainted"}), 125, "warning");
}

TEST_F(Runner, TimeOut) {
  expect_failure(in_guest({"--timeout", "8"}, {"sleep", "600"}), 124, "timed out after 8 s");
}

TEST_F(Runner, ACommandThatOutlivesItsTimeOutIsKilled) {
  expect_failure(in_guest({"--timeout", "8"}, {"sh", "-c", "trap '' TERM; sleep 600"}), 124,
                 "killed 10 s later, so its files may be incomplete");
}

TEST_F(Runner, TimeOutDuringBoot) {
  expect_failure(in_guest({"--timeout", "0.1"}, {"true"}), 124, "before the guest had booted");
}

TEST_F(Runner, CommandsThatCannotRun) {
  write_file("text", "");
  expect_failure(in_guest({}, {"./text"}), 126, "Permission denied");
  expect_failure(in_guest({}, {"no-such-program"}), 127, "'no-such-program'");
}

TEST_F(Runner, AMissingInterpreterIsNamed) {
  write_file("crlf", "#!/bin/sh\r\ntrue\r\n");
  write_file("by-env", "#!/usr/bin/env sh\r\ntrue\r\n");
  write_file("absent", "#! /no/shell -e\n");
  std::string program = read_file("/bin/true");
  write_file("no-loader", program.replace(program.find("/lib64/"), 7, "/lib00/"));
  output_of({"chmod", "+x", "crlf", "by-env", "absent", "no-loader"});
  expect_failure(in_guest({}, {"./crlf"}), 127, R"('./crlf': its interpreter is '/bin/sh\r')");
  EXPECT_THAT(
      run(in_guest({}, {"sh", "-c", R"(for each; do "$each"; done)", "sh", "./by-env", "./absent",
                        "./no-loader"}))
          .err,
      ::testing::AllOf(HasSubstr("LF line ends, not CRLF"), HasSubstr("'/no/shell', is missing"),
                       HasSubstr("'/lib00/ld-linux-x86-64.so.2', is missing")));
}

TEST_F(Runner, AnArmGuestSaysThatItLacksTheHostsPrograms) {
  expect_failure(in_guest({"--cpu", "neoverse-v3"}, {"make"}), 127, "has its own root");
  expect_failure(in_guest({"--cpu", "neoverse-v3"}, {"perf", "stat", "make"}), 255,
                 "has its own root, without the host's 'make'");
}

TEST_F(Runner, AProgramOfTheWrongArchitecture) {
  expect_failure(in_guest({"--cpu", "neoverse-v3"}, {kWorkload}), 126, "not an arm64 program");
  expect_failure(in_guest({}, {"sh", "-c", R"("$0" || exit 9)", kArmWorkload}), 9,
                 "use --cpu neoverse-v3");
}

TEST_F(Runner, AnIllegalInstructionIsExplainedEvenUnderPerfStat) {
  expect_failure(
      in_guest({}, {"sh", "-c", R"(perf stat -e instructions "$0" avx512; exit 0)", kWorkload}), 0,
      "-march=x86-64-v3");
}

TEST_F(Runner, TheListOfCpusAndTheReadmeSayHowToAvoidAvx512) {
  for (const std::string& text :
       {output_of({kSoftpmu, "cpus"}), read_file(CHECKOUT "/README.md")}) {
    EXPECT_THAT(text, ::testing::ContainsRegex("AVX-512 or AMX[^\n]*-march=x86-64-v3"));
  }
}

TEST_F(Runner, AMissingFeatureComesWithAPresetThatHasIt) {
  expect_failure(in_guest({"--cpu", "zen3"}, {"perf", "record", "-b", "true"}), 255,
                 "zen3 has no branch records; use --cpu with one of zen4, zen5, haswell");
  expect_failure(in_guest({"--cpu", "skylake"}, {"perf", "record", "-e", "ibs_op//", "true"}), 129,
                 "skylake has no IBS; use --cpu with one of zen2");
  write_file("no-spe.json", R"({"base": "neoverse-v3", "arm": {"spe_version": 0}})");
  expect_failure(in_guest({"--cpu", "no-spe.json"}, {"perf", "mem", "record", "true"}), 255,
                 "no-spe has no memory sampling");
  expect_failure(
      in_guest({"--cpu", "neoverse-n2", "--user", "1000"}, {"perf", "mem", "record", "true"}), 255,
      "leave out --user");
}

TEST_F(Runner, AKilledRunnerLeavesNoQemu) {
  Process runner(in_guest({}, {"sh", "-c", "echo ready; sleep 600"}));
  runner.wait_for_output("ready");
  runner.signal_group(SIGKILL);
  runner.wait();
  for (int wait = 0; wait < 100 && qemus_running() != 0; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_EQ(qemus_running(), 0);
}

TEST_F(Runner, EightRunsAtOnceKeepApart) {
  constexpr const char* kMeetTheOthers = R"(cat >/tmp/own; touch `cat /tmp/own`
    until [ `ls | wc -l` = 8 ]; do sleep 1; done; cat /tmp/own)";
  std::deque<Process> runs;
  while (runs.size() < 8) {
    runs.emplace_back(in_guest({}, {"sh", "-c", kMeetTheOthers}), std::to_string(runs.size()));
  }
  for (size_t index = 0; index < runs.size(); ++index) {
    EXPECT_EQ(runs[index].wait().out, std::to_string(index));
  }
}

TEST_F(Runner, GdbStopsTheKernelInOurDriver) {
  constexpr const char* kKernel = BUILD_DIR "/lib/softpmu/x86_64/ours/vmlinux";
  Process runner(in_guest({"--gdb", "a,b"}, {"perf", "record", "-e", "ibs_op//", "true"}));
  runner.wait_for_output("waiting for gdb");
  output_of({"timeout", "60", "sh", "-c", "until [ -S a,b ]; do sleep 0.1; done"});
  EXPECT_THAT(
      output_of({"gdb", "-batch", "-nx", "-ex", "target remote a,b", "-ex", "hbreak ibs_deliver",
                 "-ex", "continue", "-ex", "delete", "-ex", "detach", kKernel}),
      ::testing::ContainsRegex("Breakpoint 1, [^\n]*ibs_deliver"));
  EXPECT_EQ(runner.wait().status, 0);
  expect_failure(in_guest({"--gdb", "perf.data"}, {"true"}), 125, "is not a socket");
}

TEST_F(Runner, InterruptReachesTheCommand) {
  Process runner(in_guest({}, {"sh", "-c", "trap 'exit 7' INT; echo ready; while :; do :; done"}));
  runner.wait_for_output("ready");
  EXPECT_EQ(qemus_running(), 1);
  runner.signal_group(SIGINT);
  EXPECT_EQ(runner.wait().status, 7);
  EXPECT_EQ(qemus_running(), 0);
}

TEST_F(Runner, OnlyALaterRequestToStopEndsTheRun) {
  Process runner(in_guest({}, {"sh", "-c", "trap '' INT TERM; echo ready; sleep 600"}));
  runner.wait_for_output("ready");
  // Two of a kind might be merged before the runner has seen either.
  runner.signal_group(SIGINT);
  runner.signal_group(SIGTERM);
  sleep(3);
  runner.signal_group(SIGHUP);
  EXPECT_EQ(runner.wait().status, 128 + SIGHUP);
}

TEST_F(Runner, UserSignalsReachTheCommandAndIgnoredOnesDoNot) {
  Process runner(Words{"nohup"} + in_guest({}, {"sh", "-c", R"(
    n=0; trap 'n=$((n + 1)); echo got $n' USR2; echo got 0; while [ $n != 2 ]; do :; done)"}));
  for (const char* count : {"got 0", "got 1"}) {
    runner.wait_for_output(count);
    runner.signal_group(SIGHUP);
    runner.signal_group(SIGUSR2);
  }
  EXPECT_EQ(runner.wait().status, 0);
}

TEST_F(Runner, ExplainsLostFilesAndExhaustedMemory) {
  expect_failure(in_guest({}, {"touch", "/tmp/result"}), 0, "/tmp/result is lost");
  const auto when_nearly_full = [](const std::string& command) {
    return in_guest({"--memory", "128M"},
                    {"sh", "-c", "head -c 40M /dev/zero | tee /tmp/a >/dev/shm/b; " + command});
  };
  // One system call takes all the memory, so that the program needs no code meanwhile.
  expect_failure(when_nearly_full("exec dd if=/dev/zero of=/dev/null bs=60M count=1"), 137,
                 "killed a process; raise --memory");
  expect_failure(when_nearly_full("big=$(g++ -print-prog-name=cc1plus); "
                                  "for i in $(seq 8); do cat $big; done >/dev/null; exit 1"),
                 1, "kept rereading files; raise --memory");
}

TEST_F(Runner, AFullDiskIsAnError) {
  const auto on_small_disk = [](const Words& command) {
    return run(Words{"unshare", "--map-root-user", "--mount", "sh", "-c",
                     R"(mount -t tmpfs -o size=64K small "$PWD" && cd "$PWD" && exec "$@")", "sh"} +
               in_guest({}, command));
  };
  for (const Result& result : {on_small_disk({"perf", "record", "-e", "ibs_op//", "-c", "2000",
                                              kWorkload, "count", "9000000"}),
                               on_small_disk({"sh", "-c", "head -c 1M /dev/zero >file; exit 0"})}) {
    EXPECT_EQ(result.status, 125) << result;
    EXPECT_THAT(result.err, HasSubstr("was not written in full: No space left on device"));
  }
}

TEST_F(Runner, ATimeOutAndCtrlCLetPerfFinishItsFile) {
  const Words record{"perf",     "record", "-e",
                     "ibs_op//", "-c",     "100000",
                     "sh",       "-c",     R"("$0" count 1000000; echo ready; sleep 600)",
                     kWorkload};
  Process interrupted(in_guest({}, record));
  interrupted.wait_for_output("ready");
  interrupted.signal_group(SIGINT);
  interrupted.wait();
  EXPECT_THAT(perf({"report", "--stdio"}), HasSubstr("count_down"));

  fs::remove("perf.data");
  EXPECT_EQ(run(in_guest({"--timeout", "30"}, record)).status, 124);
  EXPECT_THAT(perf({"report", "--stdio"}), HasSubstr("count_down"));
}

TEST_F(Runner, JoinedStreamsKeepTheirOrder) {
  const Words command =
      in_guest({}, {"sh", "-c", "for n in 1 2 3; do echo o$n; echo e$n >&2; done"});
  EXPECT_EQ(output_of(Words{"sh", "-c", R"("$@" 2>&1)", "sh"} + command),
            "o1\ne1\no2\ne2\no3\ne3\n");
}

TEST_F(Runner, StreamsAreSeparateAndBinarySafe) {
  std::minstd_rand random;
  std::string input(1'000'000, '\0');
  std::ranges::generate(input, [&random] { return static_cast<char>(random() >> 8); });
  const Result result = run(in_guest({}, {"sh", "-c", "cat; echo oops >&2; exit 3"}), input);
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.out == input);
  EXPECT_EQ(result.err, "oops\n");
}

TEST_F(Runner, ArgumentsAndDirectoriesStayText) {
  const std::string awkward = "a b,c='d\" $(e)\né";
  fs::create_directory(awkward);
  fs::current_path(awkward);
  EXPECT_EQ(output_of(in_guest({}, {"sh", "-c", R"(printf '%s|' "$PWD" "$@")", "sh", awkward, ""})),
            (directory() / awkward).string() + "|" + awkward + "||");
}

TEST_F(Runner, TheEnvironmentIsPassedOn) {
  const std::string awkward = "a b,c='d\" $(e)\né";
  for (const char* cpu : {"zen4", "neoverse-v3"}) {
    EXPECT_EQ(output_of(Words{"env", "MARKER=" + awkward} +
                        in_guest({"--cpu", cpu}, {"printenv", "MARKER"})),
              awkward + "\n");
  }
}

TEST_F(Runner, OptionsShapeTheMachine) {
  const std::string out = output_of(
      in_guest({"--smp", "3", "--memory", "512M", "--append", "marker=1"},
               {"sh", "-c", "nproc; cat /proc/cmdline /proc/meminfo; ls /sys/class/net"}));
  EXPECT_THAT(out, ::testing::StartsWith("3\n"));
  EXPECT_THAT(out, HasSubstr(" marker=1"));
  EXPECT_THAT(out, ::testing::ContainsRegex("MemTotal: +[45][0-9]{5} kB"));
  EXPECT_THAT(out, ::testing::EndsWith("kB\nlo\n"));
}

TEST_F(Runner, AnotherPerfTakesThePlaceOfOurs) {
  fs::create_directory("here");
  fs::copy("/bin/echo", "other");
  fs::current_path("here");
  EXPECT_EQ(output_of(in_guest({"--perf", "../other"}, {"perf", "it is I"})), "it is I\n");
}

TEST_F(Runner, AnArmGuestHasItsOwnProgramsAndTheCallersDirectory) {
  write_file("input", "b\na\n");
  EXPECT_EQ(
      output_of(in_guest({"--cpu", "neoverse-v3"}, {"sh", "-c", "uname -m; sort input >output"})),
      "aarch64\n");
  EXPECT_EQ(read_file("output"), "a\nb\n");
  expect_failure(in_guest({"--cpu", "neoverse-v3"}, {"sh", "-c", "echo c >/proc/sysrq-trigger"}),
                 125, "Kernel panic");
}

using SlowDebugKernel = Runner;

TEST_F(SlowDebugKernel, GivesGdbSourceLinesAndVariables) {
  constexpr const char* kKernel = BUILD_DIR "/lib/softpmu/x86_64/debug/vmlinux";
  Process runner(in_guest({"--kernel", "debug", "--gdb", "socket"},
                          {"perf", "record", "-e", "ibs_op//", "-c", "65536", "true"}));
  output_of({"timeout", "60", "sh", "-c", "until [ -S socket ]; do sleep 0.1; done"});
  const std::string out =
      output_of({"gdb", "-batch", "-nx", "-ex", "target remote socket", "-ex", "hbreak ibs_deliver",
                 "-ex", "continue", "-ex", "delete", "-ex", "detach", kKernel});
  EXPECT_THAT(out, ::testing::ContainsRegex("period=[^\n]*65536[^\n]*ibs/sample.c:[0-9]+\n"));
  EXPECT_EQ(runner.wait().status, 0);
}

using SlowMainline = Runner;

TEST_F(SlowMainline, SamplesIbs) {
  const std::string out = output_of(in_guest(
      {"--kernel", "mainline"},
      {"sh", "-c", R"(uname -r; perf mem record -c 65536 "$0" chase 2048 500000 256)", kWorkload}));
  EXPECT_THAT(out, ::testing::Not(::testing::StartsWith("6.12")));
  EXPECT_THAT(perf({"mem", "report", "--stdio", "--sort=mem"}), HasSubstr("L2 hit"));
}

TEST_F(SlowMainline, HasItsCgroupsMounted) {
  EXPECT_THAT(output_of(in_guest({"--kernel", "mainline"}, {"cat", "/proc/mounts"})),
              HasSubstr(" /sys/fs/cgroup cgroup2 "));
}

TEST_F(SlowMainline, LetsAnOrdinaryUserCount) {
  EXPECT_THAT(output_of(in_guest({"--kernel", "mainline", "--user", "1000"},
                                 {"perf", "stat", "--log-fd", "1", "-e", "cycles:u", "true"})),
              ContainsRegex("[0-9] +cycles:u"));
}

TEST_F(SlowMainline, HasItsWatchdogOnlyOnRequest) {
  const Words show{"cat", "/proc/sys/kernel/nmi_watchdog"};
  EXPECT_EQ(output_of(in_guest({"--kernel", "mainline"}, show)), "0\n");
  EXPECT_EQ(output_of(in_guest({"--kernel", "mainline", "--append", "nmi_watchdog=1"}, show)),
            "1\n");
}

TEST_F(Runner, DryRunAndListsBootNothing) {
  EXPECT_THAT(output_of(in_guest({"--dry-run"}, {"touch", "file"})), HasSubstr("EPYC-Genoa"));
  EXPECT_TRUE(fs::is_empty("."));
  EXPECT_THAT(output_of({kSoftpmu, "cpus"}), HasSubstr("zen4"));
  EXPECT_THAT(output_of({kSoftpmu, "--version"}), HasSubstr("Linux and perf 6.12"));
}

}  // namespace
}  // namespace softpmu::testing
