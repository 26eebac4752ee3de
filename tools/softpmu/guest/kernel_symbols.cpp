// SPDX-License-Identifier: GPL-2.0-only
#include "guest/kernel_symbols.h"

#include <elf.h>
#include <sys/auxv.h>

#include <filesystem>
#include <fstream>

#include "common/elf_file.h"
#include "common/files.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

std::string read_if_present(const char* path) { return fs::exists(path) ? read_file(path) : ""; }

std::string read_kallsyms() { return read_if_present("/proc/kallsyms"); }

std::string read_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives its address as a number
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) {
    return "";
  }
  // The section headers come last.
  return {reinterpret_cast<const char*>(header),
          header->e_shoff + (size_t{header->e_shnum} * header->e_shentsize)};
}

/// A failure is no reason to stop the run: perf says so if it later misses the file.
void save_once(const fs::path& file, const std::string& run, std::string (*read)()) {
  std::error_code error;
  if (fs::exists(file, error)) {
    return;
  }
  fs::create_directories(file.parent_path(), error);
  // Other runs may be saving or reading the same file.
  const fs::path draft = file.string() + "." + run;
  const std::string contents = read();
  if (!contents.empty() && (std::ofstream(draft) << contents).flush()) {
    fs::rename(draft, file, error);
  } else {
    fs::remove(draft, error);
  }
}

}  // namespace

GuestName name_guest(const Request& request) {
  GuestName name{
      .kernel = GuestName::shorten(build_id_in_notes(read_if_present("/sys/kernel/notes"))),
      .run = request.run_id,
      .root = request.root_id};
  const std::string text = name.text();
  check(sethostname(text.data(), text.size()), "cannot name the guest");
  return name;
}

void save_kernel_symbols(const Request& request, const GuestName& name) {
  if (request.kernel_store.empty() || name.kernel.empty()) {
    return;
  }
  const fs::path directory = fs::path(request.kernel_store) / name.kernel;
  save_once(directory / "vdso", name.run, read_vdso);
  if (request.wants_kallsyms) {
    save_once(directory / "kallsyms", name.run, read_kallsyms);
  }
}

}  // namespace softpmu
