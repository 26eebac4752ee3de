// SPDX-License-Identifier: GPL-2.0-only
// Leads the host's perf from a recording to the guest that made it. perf asks through
// PERF_ORIGIN_HELPER, which patches/perf/ describes, whenever it opens another machine's recording.
#pragma once

#include <string>

#include "common/channel.h"
#include "runner/host/host.h"
#include "runner/host/installation.h"
#include "runner/plan/options.h"

namespace softpmu {

/// The first argument with which perf calls its helper.
constexpr std::string_view kDescribeOrigin = "describe-origin";

/// Has the guest name itself, and save those of its kernel's symbols that the host lacks.
void ask_for_identity(Request& request, const RunOptions& options, const Installation& installation,
                      const Host& host);

/// From the recording's header, and perf's command line.
struct Origin {
  std::string host_name;
  std::string machine;
  std::string recording;
};

/// KEY=PATH and a NUL, for each of the guest's files that the host has.
std::string describe_origin(const Origin& origin, const Installation::Path& installed);

}  // namespace softpmu
