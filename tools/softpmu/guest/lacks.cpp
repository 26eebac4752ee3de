// SPDX-License-Identifier: GPL-2.0-only
#include "guest/lacks.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "common/text.h"

namespace softpmu {
namespace {

struct Lack {
  /// What programs say when they meet it, in lower case, with "|" between the phrases.
  std::string_view complaints;
  /// If not null, a guest that has this file does not have the lack.
  const char* unless = nullptr;
  std::string_view explanation;
};

constexpr const char* kBtf = "/sys/kernel/btf/vmlinux";

constexpr std::array kLacks{
    Lack{.complaints = "network is unreachable|failure in name resolution|could not resolve host|"
                       "temporary failure resolving|unable to resolve host|eai_again|enetunreach",
         .explanation = "the guest has no network but loopback; download on the host first"},
    Lack{.complaints = "read-only file system|erofs",
         .explanation = "the host's files are read-only in the guest; share a directory with --rw"},
    Lack{.complaints = "fallocate failed|fallocate: operation not supported|o_tmpfile",
         .explanation = "the host's directories have no fallocate or O_TMPFILE in the guest; "
                        "its own /tmp has both"},
    Lack{.complaints = "booted with systemd|failed to connect to bus|connect to the docker daemon|"
                       "system_bus_socket",
         .explanation = "the guest runs no services, and cannot reach the host's; start what you "
                        "need as part of the command"},
    Lack{.complaints = "/dev/kvm|kvm kernel module",
         .unless = "/dev/kvm",
         .explanation = "the guest has no KVM, except on arm64 with --boot vhe or nvhe"},
    Lack{.complaints = "/dev/dri|/dev/nvidia|/dev/snd|/dev/loop|unused loop device|open display",
         .explanation = "the guest has no display, graphics, sound, disks or loop devices"},
    Lack{.complaints = "modprobe:|insmod:|iptables|netfilter",
         .unless = "/proc/modules",
         .explanation = "this kernel has no modules or netfilter; see 'Your own kernel' in "
                        "running.rst"},
    Lack{.complaints = "btf|unknown struct/union|"
                       "path for the kernel",
         .unless = kBtf,
         .explanation = "this kernel has no BTF or debugging information; use --kernel full"},
    Lack{.complaints = "ftrace is not supported|available_filter_functions|current_tracer",
         .unless = "/sys/kernel/tracing/available_filter_functions",
         .explanation = "this kernel has no function tracer; use --kernel full"},
    Lack{.complaints = "/sys/kernel/debug",
         .unless = "/sys/kernel/debug",
         .explanation = "this kernel has no debugfs; use --kernel full"},
    Lack{.complaints = "/dev/fuse|fuse: device not found",
         .unless = "/dev/fuse",
         .explanation = "this kernel has no FUSE; use --kernel full"},
    Lack{.complaints = "/dev/net/tun|unknown device type|af_packet",
         .unless = "/dev/net/tun",
         .explanation = "this kernel has no tun, veth or packet sockets; use --kernel full"},
    Lack{.complaints = "cannot use helper bpf_perf_event_read_value",
         .explanation = "this release of Linux 6.12 lets no BPF program read a counter's value; "
                        "use --kernel mainline"},
    Lack{.complaints = "rr needs /proc/sys/kernel/perf_event_paranoid",
         .explanation = "for rr under --user, add --append sysctl.kernel.perf_event_paranoid=1"},
    Lack{.complaints = "function not implemented|enosys",
         .unless = "/proc/keys",
         .explanation = "this kernel lacks a few system calls, such as those for keys, fanotify "
                        "and Landlock; use --kernel full"},
};

/// Only as whole words: "NumberOfSteps" is no EROFS.
bool has_phrase(std::string_view text, std::string_view phrase) {
  const auto is_letter = [text](size_t index) {
    return index < text.size() && std::isalpha(static_cast<unsigned char>(text[index])) != 0;
  };
  for (size_t at = text.find(phrase); at != std::string_view::npos;
       at = text.find(phrase, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + phrase.size())) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string lacks_behind_failure(std::string_view last_words) {
  const std::string words = lower_case(last_words);
  std::string lines;
  for (const Lack& lack : kLacks) {
    const bool was_met =
        std::ranges::any_of(split(lack.complaints, '|'),
                            [&](std::string_view phrase) { return has_phrase(words, phrase); });
    if (was_met && (lack.unless == nullptr || access(lack.unless, F_OK) < 0)) {
      lines.append("softpmu: ").append(lack.explanation).append("\n");
    }
  }
  return lines;
}

}  // namespace softpmu
