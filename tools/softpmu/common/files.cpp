// SPDX-License-Identifier: GPL-2.0-only
#include "common/files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace softpmu {

std::string read_file(const std::string& path, size_t limit) {
  const std::string failure = "cannot read '" + path + "'";
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), failure));
  std::string contents;
  std::array<char, 65536> piece{};
  while (contents.size() <= limit) {
    const ssize_t size = check(read(file.get(), piece.data(), piece.size()), failure);
    if (size == 0) {
      break;
    }
    contents.append(piece.data(), static_cast<size_t>(size));
  }
  return contents;
}

Fd memory_file(const std::string& purpose, std::string_view contents) {
  const std::string failure = "cannot hold the " + purpose + " in memory";
  Fd file(check(memfd_create(purpose.c_str(), MFD_CLOEXEC), failure));
  check(pwrite(file.get(), contents.data(), contents.size(), 0), failure);
  return file;
}

std::string path_of(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

uint16_t machine_of_program(const std::string& path) {
  Elf64_Ehdr header{};
  std::error_code too_long;
  if (std::filesystem::is_regular_file(path, too_long) && access(path.c_str(), X_OK) == 0) {
    std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof header);
  }
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 ? header.e_machine : EM_NONE;
}

}  // namespace softpmu
