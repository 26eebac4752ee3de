// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "common/channel.h"

namespace softpmu {

void mount_devices();

/// A share whose writes are thrown away.
struct Layer {
  std::string path;
  /// A directory with only the files that the guest has made or changed there.
  Fd changes;
};

/// A run that must repeat ignores them, since a first read changes a file's on the host.
enum class AccessTimes : bool { Ignored, Followed };

/// Mounts the first share and the guest's private file systems, and makes them the root.
void mount_root(const std::vector<Share>& shares, AccessTimes times);

/// Covers /etc/hosts with a copy that has the guest in it. The copy is in /run, so this must come
/// before the other shares, one of which may be the host's /run.
void make_host_name_resolve(const std::string& name);

std::vector<Layer> mount_other_shares(const std::vector<Share>& shares, AccessTimes times);

/// Throws if anything that the guest wrote did not reach the host.
void flush_shares(const std::vector<Share>& shares);

}  // namespace softpmu
