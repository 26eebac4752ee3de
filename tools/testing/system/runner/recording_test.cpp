// SPDX-License-Identifier: GPL-2.0-only
// Recordings that were made in a guest, and read on the host.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <regex>

#include "system/support/compile.h"
#include "system/support/recording_judge.h"
#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kVmlinux = BUILD_DIR "/lib/softpmu/x86_64/ours/vmlinux";
constexpr const char* kUnknownKernel = "The kernel of this recording is unknown";

/// Spends its time in the kernel and the vDSO, and leaves a copy of the vDSO's first page.
constexpr const char* kSystemCalls = R"(
  #include <stdio.h>
  #include <sys/auxv.h>
  #include <time.h>
  #include <unistd.h>
  int main(void) {
    for (int i = 0; i < 10000; i++) {
      getppid();
      for (int j = 0; j < 10; j++) time(NULL);
    }
    return fwrite((void *)getauxval(AT_SYSINFO_EHDR), 1024, 1, fopen("vdso-start", "w")) != 1;
  })";

/// Generates a loop that counts down, and gives it the name in its argument.
constexpr const char* kTinyJit = R"(
  #include <stdio.h>
  #include <string.h>
  #include <sys/mman.h>
  #include <unistd.h>
  int main(int argc, char **argv) {
    const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, loop, sizeof loop);
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "10000000 6 %s\n", argv[1]);
    fclose(map);
    ((void (*)(long))code)(5000000);
  })";

/// Its functions have the names of mangled types, and call into the C library. Nothing reads an
/// "idle" field, though b() computes the address of one and c() starts from the other's.
constexpr const char* kFields = R"c(
  #include <stdlib.h>
  #include <string.h>
  struct cell { long idle_first, idle_second, busy, summed; } cells[2];
  char text[] = "12";
  #define CALLS atoi(text) + strlen(text) + atol(text) + strspn(text, text)
  #define FUNCTION __attribute__((noipa)) long
  #define REPEAT for (int i = 0; i < 100; i++)
  FUNCTION a(struct cell *cell) {
    long sum = CALLS;
    REPEAT sum += *(volatile long *)&cell->busy;
    return sum + CALLS;
  }
  FUNCTION b(struct cell *cell) {
    REPEAT asm volatile("lea 8(%0), %%rax; add 24(%0), %%rcx; mov %%rcx, %%rdx"
                        : : "r"(cell) : "rax", "rcx", "rdx");
    return CALLS;
  }
  FUNCTION c(struct cell *cell) {
    REPEAT asm volatile("mov %0, %%rax; add $16, %%rax; mov (%%rax), %%rcx"
                        : : "r"(cell) : "rax", "rcx");
    return CALLS;
  }
  FUNCTION mangled(void) asm("_ZN5space4spinEv");
  FUNCTION mangled(void) { REPEAT asm volatile(""); return 0; }
  int main(void) {
    for (int i = 0; i < 3000; i++) a(cells), b(cells), c(cells), mangled();
  })c";

/// Nearly all of its time is in leaf(), which the C library calls.
constexpr const char* kDeepStack = R"(
  #include <stdlib.h>
  __attribute__((noipa)) int leaf(void) {
    for (int i = 0; i < 20000; i++) asm volatile("");
    return 0;
  }
  int compare(const void *a, const void *b) { return leaf() + 1; }
  int main(void) {
    int numbers[200] = {0};
    qsort(numbers, 200, sizeof(int), compare);
    return 0;
  })";

Result run_perf(const Words& arguments) { return run(Words{kSoftpmu, "perf"} + arguments); }

/// In the script, "$0" is softpmu.
Result shell(const std::string& script, const Words& arguments = {}) {
  return run(Words{"bash", "-o", "pipefail", "-c", script, kSoftpmu} + arguments);
}

size_t count_in_file(const std::vector<NamedSample>& samples, const std::string& file) {
  return std::ranges::count(samples, file, &NamedSample::file);
}

/// The first percentage in the report's row for a function.
double share_of(const std::string& function, const std::string& report) {
  for (const std::string& line : lines_of(report)) {
    if (const Words words = words_of(line);
        line.find("[.] ") != std::string::npos && std::ranges::count(words, function) > 0) {
      return std::stod(line);
    }
  }
  return 0;
}

/// Copies a recording, as if a guest of another name had made it.
void copy_with_host_name(const std::string& from, const std::string& to, std::string name) {
  std::string bytes = read_file(from);
  std::smatch match;
  const std::string header = perf({"report", "--header-only", "-i", from});
  ASSERT_TRUE(std::regex_search(header, match, std::regex("hostname : (\\S+)")));
  name.resize(match[1].length());
  write_file(to, bytes.replace(bytes.find(match[1]), name.size(), name));
}

class Recording : public SystemTest {
 protected:
  void expect_guests_kernel(const Result& script) {
    ASSERT_EQ(script.status, 0) << script;
    const std::vector<NamedSample> samples = parse_samples(script.out);
    EXPECT_GT(count_in_file(samples, kKernelFile), 20U);
    EXPECT_GT(count_in_file(samples, "[vdso]"), 0U);
    EXPECT_THAT(judge_.objections(samples), IsEmpty());
  }

  static void expect_unknown_kernel(const std::string& file) {
    const Result script = run_perf(script_for_samples() + Words{"-i", file});
    EXPECT_THAT(script.err, HasSubstr(kUnknownKernel));
    const std::vector<NamedSample> samples = parse_samples(script.out);
    EXPECT_GT(count_in_file(samples, kKernelFile), 20U);
    for (const NamedSample& sample : samples) {
      if (sample.file.starts_with('[')) {
        ASSERT_EQ(sample.symbol, kNoName) << sample.file;
      }
    }
  }

  Judge judge_{false};
};

TEST_F(Recording, ShowsTheGuestsKernelOrSaysThatItIsUnknown) {
  compile(kSystemCalls, "calls");
  output_of(in_guest({}, {"sh", "-ec", R"(
    record="perf record -c 10007"
    $record -o plain ./calls
    $record -o compressed -z ./calls
    $record -o bare -N -B ./calls
    $record -o part --switch-output=1G ./calls && mv part.* switched
    $record -o - ./calls >piped)"}));
  EXPECT_THAT(read_file(saved_vdso()), ::testing::StartsWith(read_file("vdso-start")));
  for (const char* file : {"plain", "compressed", "bare", "switched", "piped"}) {
    SCOPED_TRACE(file);
    expect_guests_kernel(run_perf(script_for_samples() + Words{"-i", file}));
  }
  expect_guests_kernel(shell(R"(cat piped | "$0" perf "$@")", script_for_samples()));
  expect_guests_kernel(shell(R"("$0" perf inject -b -i piped -o injected && "$0" perf "$@")",
                             script_for_samples() + Words{"--input=injected"}));
  EXPECT_THAT(perf({"diff", "bare", "switched"}), ContainsRegex("% +[-+][^\n]*entry_SYSCALL_64"));
  EXPECT_THAT(perf({"annotate", "--stdio", "-i", "bare", "entry_SYSCALL_64"}), HasSubstr("swapgs"));

  // The first guests were all named "softpmu", and then only a build ID tells their kernel.
  copy_with_host_name("plain", "old", "softpmu");
  expect_guests_kernel(run_perf(script_for_samples() + Words{"-i", "old"}));
  for (const char* name : {"softpmu", "softpmu-000000000000-1", "softpmu-../..-1", "elsewhere"}) {
    SCOPED_TRACE(name);
    copy_with_host_name("compressed", "unknown", name);
    expect_unknown_kernel("unknown");
  }
  EXPECT_THAT(perf({"report", "--stdio", "-i", "unknown", "--vmlinux", kVmlinux}),
              HasSubstr("entry_SYSCALL_64"));
}

/// A host's process with the same ID as the guest's.
class HostJitMap {
 public:
  explicit HostJitMap(const std::string& name)
      : path_("/tmp/" + name), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0644)) {
    // One that is already there serves as well.
    if (file_) {
      write_file(path_, "10000000 6 from_the_host\n");
    }
  }
  HostJitMap(const HostJitMap&) = delete;
  HostJitMap& operator=(const HostJitMap&) = delete;
  ~HostJitMap() {
    if (file_) {
      unlink(path_.c_str());
    }
  }

 private:
  std::string path_;
  Fd file_;
};

TEST_F(Recording, KeepsEachRunsJitMapBesideIt) {
  compile(kTinyJit, "jit");
  fs::create_directory("out");
  const std::string record = "exec perf record -c 50021 -e cycles:u ";
  output_of(in_guest({}, {"sh", "-c", record + "-o out/first ./jit first_name"}));
  ASSERT_TRUE(fs::exists("out/perf.jit"));
  const fs::path map = fs::directory_iterator(*fs::directory_iterator("out/perf.jit"))->path();
  EXPECT_EQ(read_file(map), "10000000 6 first_name\n");
  const HostJitMap decoy(map.filename());

  const Result streamed =
      shell(R"("$0" run -- sh -c "$1" | tee out/second | "$0" perf report --stdio -i -)",
            {record + "-o - ./jit second_name"});
  EXPECT_GT(share_of("second_name", streamed.out), 80) << streamed;
  EXPECT_GT(share_of("second_name", perf({"report", "--stdio", "-i", "out/second"})), 80);

  fs::rename("out", "moved");
  const Result moved = shell(R"(cd / && "$0" perf report --stdio -i "$OLDPWD/moved/first")");
  EXPECT_GT(share_of("first_name", moved.out), 80) << moved;
  EXPECT_THAT(run_perf({"annotate", "--stdio", "-i", "moved/first", "first_name"}).err,
              HasSubstr("has names but no code"));

  fs::remove_all("moved/perf.jit");
  const Result without = run_perf({"report", "--stdio", "-i", "moved/first"});
  EXPECT_THAT(without.err, HasSubstr("No " + map.filename().string() + " came with"));
  EXPECT_THAT(without.out, ContainsRegex("JIT[^\n]*0x0000000010000"));
  EXPECT_THAT(without.out, Not(ContainsRegex("first_name|second_name|from_the_host")));
}

TEST_F(Recording, AJitMapIsNotWrittenThroughALink) {
  fs::create_directory("here");
  fs::create_directory("elsewhere");
  write_file("elsewhere/file", "the host's");
  fs::current_path("here");
  const std::string write_map = "echo from-guest >/tmp/perf-1.map";
  output_of(in_guest({}, {"sh", "-c", write_map + R"(
    home=perf.jit/$(uname -n | cut -d- -f3)
    mkdir -p $home && ln -s ../../../elsewhere/file $home/perf-1.map.new)"}));
  EXPECT_EQ(read_file("../elsewhere/file"), "the host's");
  EXPECT_EQ(output_of({"sh", "-c", "cat perf.jit/*/*"}), "from-guest\n");

  fs::remove_all("perf.jit");
  fs::create_directory_symlink("../elsewhere", "perf.jit");
  EXPECT_THAT(run(in_guest({}, {"sh", "-c", write_map})).err, HasSubstr("cannot keep the JIT's"));
  EXPECT_EQ(output_of({"ls", "../elsewhere"}), "file\n");
}

/// How many of a function's instructions perf takes for accesses to a struct cell.
size_t accesses_in(const std::string& function, const std::string& report) {
  return std::ranges::count_if(lines_of(report), [&](const std::string& line) {
    return line.find("struct cell") != std::string::npos &&
           line.find("[.] " + function + "+") != std::string::npos;
  });
}

TEST_F(Recording, HasTheRightNamesListingsAndFields) {
  compile(kFields, "fields");
  output_of(in_guest({}, {"perf", "mem", "record", "-c", "2003", "./fields"}));
  // Whatever has its path by now must not matter.
  compile(std::regex_replace(kFields, std::regex("struct cell"), "struct later"), "fields");

  const std::string report = perf({"report", "--stdio", "--sort=symbol"});
  for (const char* function : {"a", "b", "c", "space::spin()"}) {
    EXPECT_GT(share_of(function, report), 1) << function << report;
  }
  const std::string listings = perf({"annotate", "--stdio", "--dsos=fields"});
  for (const char* label : {"<a>:", "<b>:", "<c>:", "<strlen@plt>"}) {
    EXPECT_THAT(listings, HasSubstr(label));
  }

  const std::string types = perf({"mem", "report", "--stdio", "--sort=type,typeoff,symoff"});
  EXPECT_THAT(types, ContainsRegex("struct cell .0x10 .busy. +... a\\+"));
  EXPECT_THAT(types, ContainsRegex("struct cell .0x18 .summed. +... b\\+"));
  EXPECT_THAT(types, Not(ContainsRegex("idle_first|idle_second|struct later")));
  EXPECT_EQ(accesses_in("b", types), 1U) << types;
}

TEST_F(Recording, HasATipWhereverPerfIsInstalled) {
  fs::create_directories("moved/bin");
  fs::create_directories("moved/lib/softpmu/x86_64");
  fs::copy(kSoftpmu, "moved/bin");
  fs::copy(BUILD_DIR "/lib/softpmu/x86_64/perf", "moved/lib/softpmu/x86_64/perf",
           fs::copy_options::recursive);
  const std::string tips = "moved/lib/softpmu/x86_64/perf/libexec/tips.txt";
  ASSERT_TRUE(fs::exists(tips));
  write_file(tips, "It moved.\n");
  output_of(in_guest({}, {"perf", "record", "-c", "10007", "true"}));
  EXPECT_THAT(output_of({"moved/bin/softpmu", "perf", "report", "--stdio"}),
              HasSubstr("Tip: It moved."));
}

Words callers_report(const std::string& file) {
  return {"report", "--stdio", "--children", "-g", "none", "--sort=symbol", "-i", file};
}

TEST_F(Recording, UnwindsArm64StacksOnTheHost) {
  compile(kDeepStack, "deep", {"aarch64-linux-gnu-gcc"});
  output_of(in_guest({"--cpu", "neoverse-v3"}, {"sh", "-ec", R"(
    record="perf record -e cycles:u -c 200003"
    $record -o dwarf --call-graph dwarf,4096 ./deep
    $record -o bare -N -B --call-graph dwarf,4096 ./deep
    $record -o frames -g ./deep
    $record -o - ./deep >piped)"}));
  for (const char* file : {"dwarf", "bare"}) {
    const Result report = run_perf(callers_report(file));
    EXPECT_GT(share_of("main", report.out), 95) << file << report;
    EXPECT_GT(share_of("qsort_r", report.out), 95) << file << report;
  }
  // leaf() makes no frame, so only the link register shows its caller.
  EXPECT_GT(share_of("compare", perf(callers_report("frames"))), 95);
  EXPECT_THAT(perf({"annotate", "--stdio", "-i", "piped", "leaf"}), HasSubstr("b.ne"));

  compile(kSystemCalls, "deep", {"aarch64-linux-gnu-gcc"});
  EXPECT_GT(share_of("main", perf(callers_report("dwarf"))), 95);
  fs::remove_all(".debug");
  EXPECT_THAT(run_perf(callers_report("dwarf")).err, ContainsRegex("Cannot unwind through .*deep"));
}

using SlowRecording = Recording;

TEST_F(SlowRecording, UnwindsArm64StacksInTheGuest) {
  compile(kDeepStack, "deep", {"aarch64-linux-gnu-gcc"});
  const std::string report = output_of(
      in_guest({"--cpu", "neoverse-v3"},
               Words{"sh", "-ec",
                     R"(perf record -e cycles:u -c 200003 --call-graph dwarf -o dwarf ./deep
                        perf "$@")",
                     "sh"} +
                   callers_report("dwarf")));
  EXPECT_GT(share_of("main", report), 95) << report;
}

// The host has no vmlinux for it, and the second boot puts it somewhere else.
TEST_F(SlowRecording, ShowsTheMainlineKernelOfAnyBoot) {
  compile(kSystemCalls, "calls");
  output_of(in_guest({"--kernel", "mainline"}, {"true"}));
  output_of(in_guest({"--kernel", "mainline"}, {"sh", "-ec", R"(
    perf record -z -c 10007 ./calls
    grep -v '\[' /proc/kallsyms >kallsyms)"}));
  judge_.use(kKernelFile, SymbolTable::of_kallsyms("kallsyms"));
  std::vector<NamedSample> samples = parse_samples(perf(script_for_samples()));
  // Modules move on their own, so an earlier boot's names for them would be wrong.
  std::erase_if(samples, [](const NamedSample& sample) {
    return sample.ip >> 63 != 0 && sample.file != kKernelFile && sample.symbol == kNoName;
  });
  EXPECT_GT(count_in_file(samples, kKernelFile), 20U);
  EXPECT_THAT(judge_.objections(samples), IsEmpty());
}

}  // namespace
}  // namespace softpmu::testing
