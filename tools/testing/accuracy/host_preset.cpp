// SPDX-License-Identifier: GPL-2.0-only
#include "accuracy/host_preset.h"

#include <fmt/core.h>

#include <bit>
#include <regex>

#include "model/presets/preset.h"
#include "support/process.h"

namespace softpmu::testing {
namespace {

std::string cpu_info(const std::string& key) {
  const std::regex wanted(key + R"(\s*: (.*))");
  for (const std::string& line : lines_of(read_file("/proc/cpuinfo"))) {
    if (std::smatch match; line.starts_with(key) && std::regex_match(line, match, wanted)) {
      return match[1];
    }
  }
  throw std::runtime_error(fmt::format("/proc/cpuinfo has no '{}'; the host must be x86-64", key));
}

bool host_has(const std::string& flag) {
  return std::ranges::count(words_of(cpu_info("flags")), flag) != 0;
}

/// The largest that the model allows within the size, with ways as near to the host's as can be.
CacheShape possible_shape(uint32_t kib, uint32_t host_ways) {
  CacheShape best{.kib = 0, .ways = 0};
  const auto distance = [host_ways](uint32_t ways) {
    return std::max(ways, host_ways) - std::min(ways, host_ways);
  };
  for (uint32_t ways = 4; ways <= CacheShape::kMostWays; ++ways) {
    const uint32_t size = std::bit_floor(kib / ways) * ways;
    if (size > best.kib || (size == best.kib && distance(ways) < distance(best.ways))) {
      best = {.kib = size, .ways = ways};
    }
  }
  return best;
}

}  // namespace

std::string host_description() {
  return fmt::format("{}, family {}, model {}", cpu_info("model name"), cpu_info("cpu family"),
                     cpu_info("model"));
}

// By features, since a table of model numbers would not know tomorrow's hosts.
std::string nearest_preset() {
  if (cpu_info("vendor_id") == "AuthenticAMD") {
    constexpr int kZen3And4 = 0x19;
    const int family = std::stoi(cpu_info("cpu family"));
    if (family == kZen3And4) {
      return host_has("gfni") ? "zen4" : "zen3";
    }
    return family > kZen3And4 ? "zen5" : "zen2";
  }
  for (const auto& [flag, preset] : {std::pair{"serialize", "sapphire-rapids"},
                                     {"gfni", "icelake-server"},
                                     {"avx512f", "skylake-server"},
                                     {"clflushopt", "skylake"}}) {
    if (host_has(flag)) {
      return preset;
    }
  }
  return "haswell";
}

nlohmann::ordered_json with_host_caches(const std::string& base) {
  // No kernel here depends on an L3's size, and the model's tags must fit the host's memory.
  constexpr uint32_t kLargestKib = 65536;
  nlohmann::ordered_json preset{{"base", base}};
  unsigned index = 0;
  for (const char* key : {"l1d", "l1i", "l2", "l3"}) {
    const auto number = [directory = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/",
                                                 index++)](const char* name) {
      return static_cast<uint32_t>(std::stoul(read_file(directory + name)));
    };
    const CacheShape shape =
        possible_shape(std::min(number("size"), kLargestKib), number("ways_of_associativity"));
    preset[key] = {{"kib", shape.kib}, {"ways", shape.ways}};
  }
  return preset;
}

}  // namespace softpmu::testing
