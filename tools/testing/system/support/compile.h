// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <filesystem>
#include <string>

#include "support/process.h"

namespace softpmu::testing {

inline void compile(const std::string& source, const std::string& program,
                    const Words& compiler = {"gcc"}) {
  write_file(program + ".c", source);
  // perf's cache may hold a hard link to the last build.
  std::filesystem::remove(program);
  output_of(compiler + Words{"-O2", "-g", "-o", program, program + ".c"});
}

}  // namespace softpmu::testing
