// SPDX-License-Identifier: GPL-2.0-only
#include "accuracy/programs.h"

#include <random>

namespace softpmu::testing {
namespace {

/// Lines of made-up words, a few of which are common, as in prose.
std::string prose(size_t bytes) {
  std::mt19937 random(1);
  Words vocabulary(3000);
  for (std::string& word : vocabulary) {
    for (size_t length = 2 + random() % 8; word.size() < length;) {
      word += static_cast<char>('a' + random() % 26);
    }
  }
  std::string text;
  while (text.size() < bytes) {
    const size_t rarest = 1 + random() % vocabulary.size();
    text += vocabulary[random() % rarest];
    text += random() % 10 == 0 ? '\n' : ' ';
  }
  return text;
}

}  // namespace

std::vector<Program> prepare_programs() {
  write_file("prose", prose(4'000'000));
  write_file("short-prose", prose(600'000));
  return {
      {false, {"/usr/bin/gzip", "-6", "--keep", "--force", "prose"}},
      {false,
       {"/usr/bin/sqlite3", ":memory:",
        "create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit "
        "60000) "
        "select i, (i * 7919) % 1009 as k, hex(i * i) as s from n; create index by_s on t(s); "
        "select count(*), max(c) from (select count(*) as c from t group by k);"}},
      {false,
       {"/usr/bin/python3", "-S", "-c",
        "counts = {}\nfor line in open('prose'):\n for word in line.split():\n"
        "  counts[word] = counts.get(word, 0) + 1\nprint(len(counts))"}},
      {true, {"/usr/bin/xz", "-6", "--threads=1", "--keep", "--force", "short-prose"}},
      {true,
       {"/usr/bin/perl", "-ne",
        R"($c{ucfirst $1}++ while /\b([a-m]\w+)/g; END { print scalar(keys %c) })", "prose"}},
      {true,
       {"/usr/bin/mawk",
        "{ for (i = 1; i <= NF; i++) { c[$i]++; n += sqrt(length($i)) } } END { print n }",
        "prose"}},
  };
}

}  // namespace softpmu::testing
