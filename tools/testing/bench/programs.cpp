// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/core.h>

#include <filesystem>

#include "bench/cases.h"
#include "model/presets/preset.h"

namespace softpmu::testing {

void furnish_directory() {
  namespace fs = std::filesystem;
  for (const fs::path architecture : {"x86_64", "arm64"}) {
    fs::create_directory(architecture);
    for (const char* name : {"workload", "sampler"}) {
      fs::copy(BUILD_DIR "/tests" / architecture / name, architecture);
    }
  }
}

std::string own_program(const std::string& cpu, const std::string& name) {
  return (find_preset(cpu)->architecture() == Architecture::Arm64 ? "arm64/" : "x86_64/") + name;
}

std::vector<Program> programs(const std::string& cpu, double scale) {
  const std::string workload = own_program(cpu, "workload");
  const auto input_bytes = static_cast<size_t>(700'000 * scale);
  const std::string input = fmt::format("input-{}", input_bytes);
  write_file(input,
             read_file(BUILD_DIR "/lib/softpmu/x86_64/perf/bin/perf").substr(0, input_bytes));
  return {{"hash", fmt::format("{} hash 65536 {:.0f}", workload, 12e6 * scale)},
          {"sort", fmt::format("{} sort {:.0f} 1", workload, 1500 * scale)},
          {"xz", "xz -6 --threads=1 --stdout " + input}};
}

std::vector<Program> large_programs(double scale) {
  write_file("orders.sql", fmt::format(R"(
create table orders(id integer primary key, customer text, pence integer);
insert into orders select value, hex(value * 48271 % 65537), value * 31 % 977
  from generate_series(1, {:.0f});
create index by_customer on orders(customer);
select pence, count(*), min(customer) from orders group by pence order by 2, 3 limit 1;
)",
                                       40'000 * scale));
  write_file("words.py", fmt::format(R"(
import collections, json, random, re
random.seed(1)
words = ["".join(random.choices("abcdefgh", k=random.randint(2, 9))) for _ in range(2000)]
counts = collections.Counter()
for _ in range({:.0f}):
    line = json.loads(json.dumps([" ".join(random.choices(words, k=12))]))[0]
    counts.update(re.findall(r"\b[a-d]\w+", line))
print(len(counts))
)",
                                     6000 * scale));
  // Most of its work is the header's, so it does not follow the scale.
  write_file("table.cpp", R"(
#include <map>
long swap_entry(std::map<int, long>& table, int key) {
  table.erase(key - 1);
  return table[key]++;
}
)");
  return {{"sqlite3", "sqlite3 :memory: '.read orders.sql'"},
          {"python", "/usr/bin/python3 -S words.py"},
          {"c++", "g++ -O2 -S -o /dev/null table.cpp"}};
}

}  // namespace softpmu::testing
