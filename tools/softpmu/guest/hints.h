// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "common/channel.h"

namespace softpmu {

/// Why the file is a program that this guest cannot run; otherwise empty.
std::string wrong_architecture(const std::string& path);

/// Lines for the user, about ways in which a finished command was let down by being in a guest.
std::string hints_after(const Request& request, int status);

}  // namespace softpmu
