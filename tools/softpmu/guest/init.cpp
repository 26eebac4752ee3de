// SPDX-License-Identifier: GPL-2.0-only
// The guest's first process. It runs one command for the runner, which then stops the machine.
#include <cstdio>
#include <exception>
#include <filesystem>

#include "common/channel.h"
#include "common/files.h"
#include "guest/command.h"
#include "guest/hints.h"
#include "guest/kernel_symbols.h"
#include "guest/lacks.h"
#include "guest/losses.h"
#include "guest/mounts.h"
#include "guest/system.h"

namespace softpmu {
namespace {

/// With `is_repeatable`, nothing before the command may depend on what earlier runs left behind.
void serve(Channel& channel, bool is_repeatable) {
  try {
    channel.send(MessageType::Ready);
    const Request request = channel.receive_request();
    const AccessTimes times = is_repeatable ? AccessTimes::Ignored : AccessTimes::Followed;
    mount_root(request.shares, times);
    const GuestName name = name_guest(request);
    make_host_name_resolve(name.text());
    const std::vector<Layer> layers = mount_other_shares(request.shares, times);
    configure_kernel();
    if (!is_repeatable) {
      save_kernel_symbols(request, name);
    }
    if (!request.perf.empty()) {
      offer_perf(request.perf);
    }
    const auto [status, last_words] = run_command(request, channel);
    if (is_repeatable) {
      save_kernel_symbols(request, name);
    }
    channel.send(MessageType::Hints, hints_after(request, status) +
                                         (status != 0 ? lacks_behind_failure(last_words) : "") +
                                         losses(request, layers));
    flush_shares(request.shares);
    check_kernel_health();
    channel.send_byte(MessageType::Exited, status);
  } catch (const std::exception& error) {
    channel.send(MessageType::Failed, error.what());
  }
}

}  // namespace
}  // namespace softpmu

int main() {
  // It mounts over the root and kills every process, so it must never run anywhere else.
  if (getpid() != 1) {
    std::fputs("softpmu-init: this program is only for the inside of a guest\n", stderr);
    return 1;
  }
  try {
    softpmu::load_modules();
    softpmu::mount_devices();
    const bool is_repeatable = std::filesystem::exists(softpmu::kFirstMessages);
    softpmu::Channel channel(softpmu::open_runner_port(),
                             is_repeatable ? softpmu::read_file(softpmu::kFirstMessages) : "");
    softpmu::serve(channel, is_repeatable);
    for (;;) {
      pause();
    }
  } catch (const std::exception& error) {
    // The runner finds this line on the console, after the kernel panics for want of an init.
    std::fprintf(stderr, "softpmu-init: %s\n", error.what());
    return 1;
  }
}
