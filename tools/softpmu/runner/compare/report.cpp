// SPDX-License-Identifier: GPL-2.0-only
#include "runner/compare/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace softpmu {
namespace {

using Row = std::vector<std::string>;

/// The first row has the headings, and the last column holds words. The others hold numbers.
using Table = std::vector<Row>;

/// How the two kinds of report differ.
struct Style {
  /// For a user's text, which must stay text.
  std::string (*quote)(const std::string& text);
  std::string (*lay_out)(const Table& table);
  const char* bullet;
};

std::string printable(const std::string& text) {
  std::string result;
  for (const unsigned char each : text) {
    result += std::iscntrl(each) != 0 ? fmt::format("\\x{:02x}", each)
                                      : std::string(1, static_cast<char>(each));
  }
  return result;
}

/// Backticks would do neither for a backtick, nor for a bar in a table.
std::string as_code(const std::string& text) {
  constexpr std::string_view kMarkup = "&<>|*_`[]\\~$@#:";
  std::string result = "<code>";
  for (const char each : printable(text)) {
    result += kMarkup.find(each) != std::string_view::npos ? fmt::format("&#{};", int{each})
                                                           : std::string(1, each);
  }
  return result + "</code>";
}

std::string in_columns(const Table& table) {
  std::vector<size_t> widths(table[0].size() - 1);
  for (const Row& row : table) {
    std::ranges::transform(widths, row, widths.begin(), [](size_t width, const std::string& cell) {
      return std::max(width, cell.size());
    });
  }
  std::string text;
  for (const Row& row : table) {
    for (size_t column = 0; column < widths.size(); ++column) {
      text += fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    text += row.back() + '\n';
  }
  return text;
}

std::string in_markdown(const Table& table) {
  std::string text;
  for (const Row& row : table) {
    text += fmt::format("| {} |\n", fmt::join(row, " | "));
    if (&row == table.data()) {
      text += fmt::format("| {} | --- |\n", fmt::join(Row(row.size() - 1, "---:"), " | "));
    }
  }
  return text;
}

std::string grouped(double number) {
  return fmt::format("{}", fmt::group_digits(static_cast<uint64_t>(std::round(number))));
}

std::string percent(double number) { return fmt::format("{:.2f}%", number); }

Table table_of_counts(const Comparison& comparison) {
  Table table{comparison.before ? Row{"Old", "New", "Change", "±", "Count"}
                                : Row{"Mean", "±", "Count"}};
  for (const Count count : kCounts) {
    for (const Mode mode : kModes) {
      Row& row = table.emplace_back();
      if (comparison.before) {
        const Change change = change_in({count, mode}, *comparison.before, comparison.after);
        const std::optional<Estimate> growth = change.in_percent();
        row = {grouped(change.before), grouped(change.after),
               growth ? fmt::format("{:+.2f}%", growth->value) : "from 0",
               growth ? percent(growth->margin) : ""};
      } else {
        const auto [mean, margin] = mean_of(comparison.after, {count, mode});
        row = {grouped(mean), percent(mean == 0 ? 0 : 100 * margin / mean)};
      }
      row.push_back(fmt::format("{}, {}", name_of(count), name_of(mode)));
    }
  }
  return table;
}

std::string functions(const Comparison& comparison, const Measurement& before, const Style& style) {
  if (!comparison.has_both_profiles()) {
    return fmt::format("No functions are compared, since the saved run sampled {}.\n",
                       before.profile.metric.name());
  }
  Table table{{"Old", "New", "Change", "Function"}};
  for (const FunctionChange& each :
       functions_that_changed(before.profile, comparison.after.profile)) {
    table.push_back(
        {grouped(each.before), grouped(each.after),
         (each.after > each.before ? "+" : "-") + grouped(std::abs(each.after - each.before)),
         style.quote(each.name)});
  }
  if (table.size() == 1) {
    return "No function changed by enough for sampling to show it.\n";
  }
  return fmt::format("Where the {} changed most, by one sampled run of each:\n\n{}",
                     comparison.options.metric.name(), style.lay_out(table));
}

std::string verdict(const Comparison& comparison, const Measurement& before) {
  const Change change = change_in(comparison.options.metric, before, comparison.after);
  const std::optional<Estimate> growth = change.in_percent();
  std::string text = comparison.options.metric.name();
  if (!growth) {
    text += " grew from 0";
  } else if (std::abs(growth->value) <= growth->margin) {
    text += fmt::format(" did not change, to within {}",
                        percent(std::abs(growth->value) + growth->margin));
  } else {
    text += fmt::format(" {} by {} ± {}", growth->value > 0 ? "grew" : "fell",
                        percent(std::abs(growth->value)), percent(growth->margin));
  }
  if (!comparison.options.limit) {
    return fmt::format("The {}.\n", text);
  }
  if (comparison.is_past_limit()) {
    return fmt::format("FAILED: {}, and the limit is {:g}%.\n", text, *comparison.options.limit);
  }
  const bool is_unsure = !growth || growth->value + growth->margin > *comparison.options.limit;
  return fmt::format(
      "Passed: {}, and the limit is {:g}%.{}\n", text, *comparison.options.limit,
      is_unsure ? " The interval spans the limit; more --runs would narrow it." : "");
}

std::string report(const Comparison& comparison, const Style& style) {
  const auto introduce = [&style](const char* role, const Measurement& side) {
    return fmt::format("{}{}: {}, under {} seeds\n", style.bullet, role, style.quote(side.name),
                       side.runs.size());
  };
  std::string text = comparison.before
                         ? introduce("Old", *comparison.before) + introduce("New", comparison.after)
                         : introduce("Command", comparison.after);
  text += fmt::format("\nModelled on {}, with 95% intervals:\n\n{}",
                      style.quote(comparison.machine.cpu.name),
                      style.lay_out(table_of_counts(comparison)));
  if (comparison.before) {
    text += fmt::format("\n{}\n{}", functions(comparison, *comparison.before, style),
                        verdict(comparison, *comparison.before));
  }
  return text;
}

}  // namespace

std::string terminal_report(const Comparison& comparison) {
  return report(comparison, {.quote = printable, .lay_out = in_columns, .bullet = ""});
}

std::string markdown_report(const Comparison& comparison) {
  return report(comparison, {.quote = as_code, .lay_out = in_markdown, .bullet = "- "});
}

}  // namespace softpmu
