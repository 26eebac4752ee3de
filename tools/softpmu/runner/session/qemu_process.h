// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/posix.h"
#include "runner/plan/launch_plan.h"

namespace softpmu {

/// A running QEMU, which outlives neither this object nor, even on SIGKILL, this process.
class QemuProcess {
 public:
  QemuProcess(const LaunchPlan& plan, const std::string& first_messages);
  QemuProcess(const QemuProcess&) = delete;
  QemuProcess& operator=(const QemuProcess&) = delete;
  ~QemuProcess() { stop(); }

  Fd take_channel() { return std::move(channel_); }
  /// Carries the guest's console and QEMU's own messages, and ends when QEMU does.
  [[nodiscard]] int console() const { return console_.get(); }

  /// Whether its threads have spent much of their time waiting for a core of the host.
  [[nodiscard]] bool is_starved() const;

  /// Ends QEMU, by force if it does not go promptly, and returns its status from wait().
  int stop();
  /// What the model wrote as QEMU ended; empty if QEMU was killed.
  [[nodiscard]] std::string statistics() const;

 private:
  Fd channel_;
  Fd console_;
  Fd statistics_;
  pid_t pid_ = -1;
  std::optional<int> wait_status_;
};

}  // namespace softpmu
