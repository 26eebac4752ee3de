// SPDX-License-Identifier: GPL-2.0-only
// A guest's host name says which kernel it ran, and which run it was. perf writes that name into
// every recording, even one with no build IDs, so it leads `softpmu perf` to the right symbols.
#pragma once

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "common/text.h"

namespace softpmu {

/// Alone, it is the name of every guest of a softpmu that had no GuestName.
constexpr std::string_view kGuestNameStem = "softpmu";

struct GuestName {
  /// The start of the kernel's build ID.
  std::string kernel;
  /// Random hexadecimal digits.
  std::string run;
  /// If not empty, digits that stand for a root other than the installed one.
  std::string root;

  static std::string shorten(const std::string& build_id) { return build_id.substr(0, 12); }

  /// A name may come from any file, and its parts go into paths, so only digits will do.
  static std::optional<GuestName> parse(std::string_view text) {
    const auto is_hexadecimal = [](std::string_view part) {
      return std::ranges::all_of(part, [](unsigned char each) { return std::isxdigit(each) != 0; });
    };
    const std::vector<std::string_view> parts = split(text, '-');
    if (parts.size() < 3 || parts.size() > 4 || parts[0] != kGuestNameStem ||
        !std::all_of(parts.begin() + 1, parts.end(), is_hexadecimal)) {
      return std::nullopt;
    }
    return GuestName{.kernel = std::string(parts[1]),
                     .run = std::string(parts[2]),
                     .root = std::string(parts.size() > 3 ? parts[3] : "")};
  }

  [[nodiscard]] std::string text() const {
    return std::string(kGuestNameStem) + "-" + kernel + "-" + run + (root.empty() ? "" : "-") +
           root;
  }
};

}  // namespace softpmu
