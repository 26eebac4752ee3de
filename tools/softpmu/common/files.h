// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/posix.h"

namespace softpmu {

/// Stops early, once it has more than `limit` bytes. Throws if the file cannot be read.
std::string read_file(const std::string& path, size_t limit = SIZE_MAX);

/// A file with no name, positioned at its start. `purpose` is for messages.
Fd memory_file(const std::string& purpose, std::string_view contents);
std::string path_of(const Fd& file);

/// The e_machine of an ELF program that may be run; otherwise EM_NONE.
uint16_t machine_of_program(const std::string& path);

}  // namespace softpmu
