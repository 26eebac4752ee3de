// SPDX-License-Identifier: GPL-2.0-only
// The parts of a TAGE predictor (Seznec and Michaud, 2006), for directions and for targets alike.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace softpmu {

/// The branches that led here. It gives a hash of the last few, for any number up to 255.
class PathHistory {
 public:
  void add(uint64_t source, uint64_t target) {
    const uint64_t before = totals_[newest_];
    totals_[++newest_] = before * kFactor + (source ^ target << 7);
  }

  /// Each total is a polynomial in kFactor of all branches so far. Taking away an earlier one, once
  /// it is raised to match, leaves only the branches since.
  template <uint8_t kLength>
  [[nodiscard]] uint64_t hash() const {
    constexpr uint64_t kRaised = power(kLength);
    return totals_[newest_] - totals_[static_cast<uint8_t>(newest_ - kLength)] * kRaised;
  }

 private:
  static constexpr uint64_t kFactor = 0x9e3779b97f4a7c15;
  static constexpr uint64_t power(unsigned exponent) {
    uint64_t result = 1;
    for (; exponent > 0; --exponent) {
      result *= kFactor;
    }
    return result;
  }

  uint8_t newest_ = 0;
  std::array<uint64_t, 256> totals_{};
};

/// A table for each length of history. The longest that knows the present path predicts, and a
/// wrong prediction makes an entry in a longer one.
template <typename Value, unsigned kIndexBits, uint8_t... kLengths>
class TaggedTables {
 public:
  /// Learns that the branch gave `actual`, and returns what was predicted. `fallback` is the
  /// prediction that needs no history.
  Value predict_and_learn(uint64_t source, const PathHistory& history, Value fallback,
                          Value actual) {
    const std::array<uint64_t, kTables> keys{(history.hash<kLengths>() + source) * kMixer...};
    Entry* provider = nullptr;
    Value second_opinion = fallback;
    size_t first_longer = 0;
    for (size_t table = 0; table < kTables; ++table) {
      if (Entry& entry = entry_for(table, keys[table]); entry.tag == tag_of(keys[table])) {
        second_opinion = provider != nullptr ? provider->value : fallback;
        provider = &entry;
        first_longer = table + 1;
      }
    }

    const Value longest = provider != nullptr ? provider->value : fallback;
    // A new entry may have learnt only from chance.
    const Value predicted = provider != nullptr && provider->is_new() ? second_opinion : longest;
    if (provider != nullptr) {
      provider->learn(actual, second_opinion);
    }
    if (longest != actual) {
      allocate(keys, first_longer, actual);
    }
    return predicted;
  }

 private:
  static constexpr size_t kTables = sizeof...(kLengths);
  static constexpr uint64_t kMixer = 0xd6e8feb86659fd93;

  struct Entry {
    static constexpr uint8_t kSurest = 3;

    [[nodiscard]] bool is_new() const { return confidence == 0 && !useful; }
    void learn(Value actual, Value second_opinion) {
      if (value != second_opinion) {
        useful = value == actual;
      }
      if (value == actual) {
        confidence += confidence < kSurest ? 1 : 0;
      } else if (confidence > 0) {
        --confidence;
      } else {
        value = actual;
      }
    }

    Value value{};
    uint8_t confidence : 2 = 0;
    /// It was right where a shorter history was wrong.
    bool useful : 1 = false;
    uint16_t tag = 0;
  };

  Entry& entry_for(size_t table, uint64_t key) { return tables_[table][key >> (64 - kIndexBits)]; }
  static uint16_t tag_of(uint64_t key) { return static_cast<uint16_t>(key >> 32); }

  void allocate(const std::array<uint64_t, kTables>& keys, size_t first, Value actual) {
    for (size_t table = first; table < kTables; ++table) {
      Entry& entry = entry_for(table, keys[table]);
      if (!entry.useful) {
        entry = {.value = actual, .tag = tag_of(keys[table])};
        return;
      }
      entry.useful = false;
    }
  }

  std::array<std::array<Entry, size_t{1} << kIndexBits>, kTables> tables_{};
};

}  // namespace softpmu
