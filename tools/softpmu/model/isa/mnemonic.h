// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace softpmu {

/// An instruction's name. Those of one family share a beginning or an ending.
class Mnemonic {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit Mnemonic(std::string_view text) : text_(text) {}

  [[nodiscard]] bool is(Names names) const { return std::ranges::count(names, text_) != 0; }
  [[nodiscard]] bool starts(Names names) const {
    return std::ranges::any_of(names, [this](auto name) { return text_.starts_with(name); });
  }
  [[nodiscard]] bool ends(Names names) const {
    return std::ranges::any_of(names, [this](auto name) { return text_.ends_with(name); });
  }

 private:
  std::string_view text_;
};

}  // namespace softpmu
