// SPDX-License-Identifier: GPL-2.0-only
// What lets perf on the host find this kernel's symbols later.
#pragma once

#include "common/channel.h"
#include "common/guest_name.h"

namespace softpmu {

/// Sets the host name, which perf writes into every recording.
GuestName name_guest(const Request& request);

/// Saves the vDSO, and kallsyms if they are wanted, unless an earlier boot of this kernel has.
void save_kernel_symbols(const Request& request, const GuestName& name);

}  // namespace softpmu
