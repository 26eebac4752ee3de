// SPDX-License-Identifier: GPL-2.0-only
#include "system/support/recording_judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "common/elf_file.h"

namespace softpmu::testing {
namespace {

namespace fs = std::filesystem;

uint64_t hexadecimal(const std::string& text) { return std::stoull(text, nullptr, 16); }

/// Without the version that the dynamic linker's names end with.
std::string bare(const std::string& name) {
  return name.ends_with("@plt") ? name : name.substr(0, name.find('@'));
}

/// With an offset, perf gives the path from which it read the symbols.
std::string usual_name(const std::string& file) {
  if (file.ends_with("/vmlinux")) {
    return kKernelFile;
  }
  return file.ends_with("/vdso") ? "[vdso]" : file;
}

/// Two runs may each have a map of this name, so this insists on one.
fs::path only_file_named(const fs::path& name) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
    if (entry.path().filename() == name) {
      found.push_back(entry.path());
    }
  }
  if (found.size() != 1) {
    throw std::runtime_error(fmt::format("{} files are named {}", found.size(), name.string()));
  }
  return found.front();
}

}  // namespace

bool is_jit_map(const std::string& file) { return file.starts_with("/tmp/perf-"); }

std::string saved_vdso() { return fs::directory_iterator(".debug/softpmu")->path() / "vdso"; }

Words script_for_samples() { return {"script", "-G", "--no-demangle", "-Fip,sym,dso,dsoff"}; }

std::vector<NamedSample> parse_samples(const std::string& script) {
  std::vector<NamedSample> samples;
  for (const std::string& line : lines_of(script)) {
    // IP SYMBOL (FILE+0xOFFSET), where a JIT's symbol may have any character.
    const size_t symbol = line.find(' ', line.find_first_not_of(' ')) + 1;
    const size_t file = line.rfind(" (");
    const size_t plus = line.rfind("+0x");
    const bool has_offset = plus != std::string::npos && plus > file;
    const size_t end = has_offset ? plus : line.size() - 1;
    samples.push_back({.ip = hexadecimal(line),
                       .symbol = line.substr(symbol, file - symbol),
                       .file = usual_name(line.substr(file + 2, end - file - 2)),
                       .file_offset = has_offset ? hexadecimal(line.substr(plus + 1)) : 0});
  }
  return samples;
}

void SymbolTable::add_from_nm(const Words& arguments) {
  // A stripped file has no ordinary table, which nm takes for an error.
  for (const std::string& line :
       lines_of(run(Words{"nm", "-P", "--defined-only"} + arguments).out)) {
    const Words fields = words_of(line);
    // Names that start with "$" only mark arm64's code and data.
    if (std::string_view("tTWi").find(fields.at(1)) != std::string_view::npos && line[0] != '$') {
      const uint64_t size = fields.size() > 3 ? hexadecimal(fields[3]) : 0;
      symbols_.insert({hexadecimal(fields.at(2)), {.size = size, .name = bare(fields[0])}});
      largest_size_ = std::max(largest_size_, size);
    }
  }
}

void SymbolTable::add_plt_stubs(const std::string& objdump, const std::string& path) {
  std::string stub;
  for (const std::string& line :
       lines_of(run({objdump, "-d", "-j.plt", "-j.plt.got", "-j.plt.sec", path}).out)) {
    if (const size_t open = line.find(" <"); line.ends_with(">:")) {
      stub = line.substr(open + 2, line.size() - open - 4);
    } else if (line.starts_with(' ')) {
      // Before the stubs comes the code that binds one at its first call.
      const bool is_stub = stub.ends_with("@plt");
      symbols_.insert({hexadecimal(line), {.size = 1, .name = is_stub ? stub : ".plt"}});
    }
  }
}

SymbolTable SymbolTable::of_elf(const std::string& path) {
  SymbolTable table;
  table.add_from_nm({path});
  table.add_from_nm({"--dynamic", path});
  if (const std::string id = build_id_of_file(path); !id.empty()) {
    table.add_from_nm(
        {fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))});
  }
  const std::string headers = output_of({"readelf", "-hlW", path});
  table.add_plt_stubs(
      headers.find("AArch64") == std::string::npos ? "objdump" : "aarch64-linux-gnu-objdump", path);
  for (const std::string& line : lines_of(headers)) {
    if (const Words fields = words_of(line); !fields.empty() && fields[0] == "LOAD") {
      table.segments_.push_back({.offset = hexadecimal(fields.at(1)),
                                 .address = hexadecimal(fields.at(2)),
                                 .size = hexadecimal(fields.at(4))});
    }
  }
  return table;
}

SymbolTable SymbolTable::of_jit_map(const std::string& path) {
  SymbolTable table;
  for (const std::string& line : lines_of(read_file(path))) {
    std::istringstream fields(line);
    uint64_t start = 0;
    Symbol symbol;
    std::getline(fields >> std::hex >> start >> symbol.size >> std::ws, symbol.name);
    table.largest_size_ = std::max(table.largest_size_, symbol.size);
    table.symbols_.emplace(start, symbol);
  }
  return table;
}

SymbolTable SymbolTable::of_kallsyms(const std::string& path) {
  SymbolTable table;
  for (const std::string& line : lines_of(read_file(path))) {
    const Words fields = words_of(line);
    table.symbols_.insert({hexadecimal(fields.at(0)), {.size = 0, .name = fields.at(2)}});
  }
  return table;
}

uint64_t SymbolTable::address_of(uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset - segment.offset < segment.size) {
      return segment.address + file_offset - segment.offset;
    }
  }
  throw std::runtime_error(fmt::format("no segment has offset {:#x}", file_offset));
}

std::set<std::string> SymbolTable::names_at(uint64_t address) const {
  std::set<std::string> names;
  const auto nearest = std::make_reverse_iterator(symbols_.upper_bound(address));
  for (auto each = nearest; each != symbols_.rend(); ++each) {
    const auto& [start, symbol] = *each;
    if (start != nearest->first && address - start >= largest_size_) {
      break;
    }
    if (symbol.size == 0 ? start == nearest->first : address - start < symbol.size) {
      names.insert(symbol.name);
    }
  }
  return names;
}

const SymbolTable& Judge::table_for(const std::string& file) {
  if (!tables_.contains(file)) {
    const std::string installed =
        std::string(BUILD_DIR "/lib/softpmu/") + (is_arm_ ? "arm64" : "x86_64");
    if (file.starts_with(kKernelFile)) {
      use(file, SymbolTable::of_elf(installed + "/ours/vmlinux"));
    } else if (file == "[vdso]") {
      use(file, SymbolTable::of_elf(saved_vdso()));
    } else if (is_jit_map(file)) {
      use(file, SymbolTable::of_jit_map(only_file_named(fs::path(file).filename())));
    } else {
      const std::string in_root = installed + "/root" + file;
      use(file, SymbolTable::of_elf(is_arm_ && fs::exists(in_root) ? in_root : file));
    }
  }
  return tables_.at(file);
}

uint64_t Judge::address_of(const NamedSample& sample) {
  return sample.file.starts_with(kKernelFile) || is_jit_map(sample.file)
             ? sample.ip
             : table_for(sample.file).address_of(sample.file_offset);
}

Words Judge::objections(const std::vector<NamedSample>& samples) {
  std::set<std::string> lines;
  for (const NamedSample& sample : samples) {
    // The kernel hides its address from a user-only event as 0.
    if (sample.file == kNoName && sample.ip == 0) {
      continue;
    }
    const std::set<std::string> names = sample.file == kNoName
                                            ? std::set<std::string>{"some file's"}
                                            : table_for(sample.file).names_at(address_of(sample));
    const std::string name = is_jit_map(sample.file) ? sample.symbol : bare(sample.symbol);
    // objdump has no name for the stub of a function that is chosen at run time.
    const bool is_nameless_stub =
        name.ends_with("@plt") && names.size() == 1 && names.begin()->starts_with("*ABS*");
    if (names.empty() ? name != kNoName : !names.contains(name) && !is_nameless_stub) {
      lines.insert(fmt::format("{:x} in {} is {}, not {}", sample.ip, sample.file, names, name));
    }
  }
  return {lines.begin(), lines.end()};
}

}  // namespace softpmu::testing
