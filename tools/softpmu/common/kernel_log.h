// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/klog.h>

#include <string>

#include "common/posix.h"

namespace softpmu {

inline std::string kernel_log() {
  constexpr int kReadAll = 3;
  std::string log(size_t{1} << 20, '\0');
  log.resize(check(klogctl(kReadAll, log.data(), static_cast<int>(log.size())), "klogctl"));
  return log;
}

}  // namespace softpmu
