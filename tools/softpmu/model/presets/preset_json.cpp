// SPDX-License-Identifier: GPL-2.0-only
#include "model/presets/preset_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "common/text.h"
#include "model/presets/identity.h"
#include "model/presets/limits.h"
#include "model/presets/pipeline_keys.h"
#include "model/presets/qemu_cpu.h"
#include "model/presets/refusal.h"

namespace softpmu {
namespace {

using Json = nlohmann::ordered_json;

/// Raise it when a file could mean something that an older softpmu would not know.
constexpr uint32_t kFormat = 1;
constexpr size_t kDeepestNesting = 8;
constexpr size_t kLongestText = 1000;
constexpr size_t kLongestQuotation = 60;
constexpr size_t kLongestLine = 100;

/// JSON has no hexadecimal numbers, so a set of bits is written as a string.
struct Bits {
  uint32_t* value;
};

struct Key {
  /// A dot leads into an object, as in "l3.kib".
  std::string path;
  std::variant<uint32_t*, std::string*, Bits, LbrFormat*> place;
  bool is_optional = false;
};

/// The format's keys, in the order in which they are written, with where this preset keeps each.
std::vector<Key> keys_of(Preset& preset) {
  std::vector<Key> keys{{"name", &preset.name, true},
                        {"processor", &preset.processor, true},
                        {"features", &preset.features, true},
                        {"qemu_cpu", &preset.qemu_cpu},
                        {"perf_events", &preset.perf_events}};
  const auto add = [&keys](const std::string& object, std::initializer_list<Key> members) {
    for (const Key& member : members) {
      keys.push_back({object + "." + member.path, member.place, member.is_optional});
    }
  };
  MemoryShape& memory = preset.memory;
  for (const auto& [name, cache] : {std::pair{"l1i", &memory.l1i},
                                    {"l1d", &memory.l1d},
                                    {"l2", &memory.l2},
                                    {"l3", &memory.l3}}) {
    add(name, {{"kib", &cache->kib}, {"ways", &cache->ways}});
  }
  keys.push_back({"cores_per_l3", &memory.cores_per_l3});
  for (const auto& [name, tlb] : {std::pair{"itlb", &memory.itlb}, {"dtlb", &memory.dtlb}}) {
    add(name, {{"l1_entries", &tlb->l1_entries},
               {"l2_entries", &tlb->l2_entries},
               {"l2_ways", &tlb->l2_ways}});
  }
  Latencies& cycles = preset.latency;
  add("latency", {{"l1", &cycles.l1},
                  {"l2", &cycles.l2},
                  {"l3", &cycles.l3},
                  {"dram", &cycles.dram},
                  {"io", &cycles.io},
                  {"l2_tlb", &cycles.l2_tlb},
                  {"page_walk", &cycles.page_walk},
                  {"mispredict", &cycles.mispredict},
                  {"privilege_change", &cycles.privilege_change},
                  {"modified", &cycles.modified},
                  {"other_complex", &cycles.other_complex},
                  {"other_node", &cycles.other_node}});
  for (const PipelineKey& key : kPipelineKeys) {
    add("core", {{key.name, &(preset.pipeline.*key.member), true}});
  }
  std::visit(ForEachVendor{[&](AmdPmu& pmu) {
                             add("amd", {{"zen", &pmu.zen}, {"ibs_caps", Bits{&pmu.ibs_caps}}});
                           },
                           [&](IntelPmu& pmu) {
                             add("intel", {{"version", &pmu.version},
                                           {"general_counters", &pmu.general_counters},
                                           {"fixed_counters", &pmu.fixed_counters},
                                           {"pebs_format", &pmu.pebs_format},
                                           {"lbr_format", &pmu.lbr_format},
                                           {"lbr_entries", &pmu.lbr_entries}});
                           },
                           [&](ArmPmu& pmu) {
                             add("arm", {{"branch_records", &pmu.branch_records},
                                         {"spe_version", &pmu.spe_version, true}});
                           }},
             preset.pmu);
  return keys;
}

/// Short, and with nothing that a terminal would obey.
std::string quotation(const Json& value) {
  const std::string text = value.dump(-1, ' ', true);
  return text.size() <= kLongestQuotation ? text : text.substr(0, kLongestQuotation) + "...";
}

std::string printable_key(const std::string& key) {
  return is_preset_name(key) ? key : quotation(key);
}

/// The library alone would keep the last of two equal keys, and nest without limit.
Json parse_document(std::string_view text) {
  if (text.size() > kMaxPresetBytes) {
    throw std::runtime_error(fmt::format("it is larger than {} KiB", kMaxPresetBytes / 1024));
  }
  if (text.find('\0') != std::string_view::npos) {
    throw std::runtime_error("it has a zero byte; save it as UTF-8 text");
  }
  struct OpenObject {
    std::string prefix;
    std::set<std::string> keys{};
  };
  std::vector<OpenObject> open;
  std::string path;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (std::cmp_greater(depth, kDeepestNesting)) {
      throw std::runtime_error(fmt::format("it is nested more than {} deep", kDeepestNesting));
    }
    if (event == Json::parse_event_t::object_start) {
      open.push_back({.prefix = open.empty() ? "" : path + "."});
    } else if (event == Json::parse_event_t::object_end) {
      open.pop_back();
    } else if (event == Json::parse_event_t::key) {
      path = open.back().prefix + printable_key(lower_case(value.get<std::string>()));
      if (!open.back().keys.insert(lower_case(value.get<std::string>())).second) {
        refuse(path, "it is given twice");
      }
    }
    return true;
  };
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    throw std::runtime_error("it is not JSON: " + reason_of_json_error(error.what()));
  }
}

/// A copy of the object's members, by their keys in lower case.
using Members = std::map<std::string, Json>;

Members members_of(const Json& object) {
  Members members;
  for (const auto& member : object.items()) {
    members[lower_case(member.key())] = member.value();
  }
  return members;
}

uint32_t number_from(const std::string& path, const Json& value) {
  // A script that divides a size may well write 4096.0.
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > UINT32_MAX || number != std::floor(number)) {
    refuse(path,
           fmt::format("{} is not a whole number from 0 to {}", quotation(value), UINT32_MAX));
  }
  return static_cast<uint32_t>(number);
}

std::string text_from(const std::string& path, const Json& value) {
  if (!value.is_string() || value.get<std::string>().size() > kLongestText) {
    refuse(path,
           fmt::format("{} is not a string of at most {} bytes", quotation(value), kLongestText));
  }
  return value.get<std::string>();
}

uint32_t bits_from(const std::string& path, const Json& value) {
  if (!value.is_string()) {
    return number_from(path, value);
  }
  const std::string text = lower_case(value.get<std::string>());
  const std::optional<uint32_t> bits =
      text.starts_with("0x") ? parse_number<uint32_t>(text.substr(2), 16) : std::nullopt;
  if (!bits) {
    refuse(path, fmt::format("{} is not 32 bits in the form \"0xbff\"", quotation(value)));
  }
  return *bits;
}

LbrFormat lbr_format_from(const std::string& path, const Json& value) {
  std::vector<std::string_view> names;
  for (const auto& [format, name] : kLbrFormatNames) {
    if (value.is_string() && lower_case(value.get<std::string>()) == name) {
      return format;
    }
    names.push_back(name);
  }
  refuse(path, fmt::format("{} is not one of {}", quotation(value), fmt::join(names, ", ")));
}

/// Puts a value of the document into its place in the preset.
struct Store {
  const std::string& path;
  const Json& value;

  void operator()(uint32_t* place) const { *place = number_from(path, value); }
  void operator()(std::string* place) const { *place = text_from(path, value); }
  void operator()(Bits place) const { *place.value = bits_from(path, value); }
  void operator()(LbrFormat* place) const { *place = lbr_format_from(path, value); }
};

/// The reverse of Store.
struct Load {
  Json operator()(const uint32_t* place) const { return *place; }
  Json operator()(const std::string* place) const { return *place; }
  Json operator()(Bits place) const { return fmt::format("{:#x}", *place.value); }
  Json operator()(const LbrFormat* place) const { return std::string(name_of(*place)); }
};

/// The keys that may stand in the object that `prefix` leads into.
std::vector<std::string> names_within(const std::string& prefix, const std::vector<Key>& keys) {
  std::vector<std::string> names;
  for (const Key& key : keys) {
    if (key.path.starts_with(prefix)) {
      names.emplace_back(split(std::string_view(key.path).substr(prefix.size()), '.').front());
    }
  }
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

void require_known(const std::string& prefix, const std::string& name,
                   const std::vector<Key>& keys) {
  const std::vector<std::string> names = names_within(prefix, keys);
  if (name.find('.') != std::string::npos) {
    refuse(prefix + printable_key(name),
           R"(a key has no dots; nest it, as in "l3": {"kib": 4096})");
  }
  if (std::ranges::count(names, name) == 0) {
    refuse(prefix + printable_key(name),
           fmt::format("there is no such key; the keys there are {}{}",
                       prefix.empty() ? "format, base, comment, " : "", fmt::join(names, ", ")));
  }
}

/// The document's values by their paths, each of which is one of `keys`.
Members values_by_path(const Members& document, const std::vector<Key>& keys) {
  Members values;
  for (const auto& [name, value] : document) {
    require_known("", name, keys);
    const std::string prefix = name + ".";
    if (names_within(prefix, keys).empty()) {
      values[name] = value;
      continue;
    }
    if (!value.is_object()) {
      refuse(name, fmt::format("{} is not an object, with keys among {}", quotation(value),
                               fmt::join(names_within(prefix, keys), ", ")));
    }
    for (const auto& [inner_name, inner_value] : members_of(value)) {
      require_known(prefix, inner_name, keys);
      values[prefix + inner_name] = inner_value;
    }
  }
  return values;
}

void check_format(const Json& value) {
  const uint32_t format = number_from("format", value);
  if (format > kFormat) {
    refuse("format",
           fmt::format("{} is newer than this softpmu, which reads format {}", format, kFormat));
  }
  require_range("format", format, 1, kFormat);
}

const Preset& base_named(const Json& value, std::span<const Preset> built_in) {
  const auto base =
      std::ranges::find(built_in, lower_case(text_from("base", value)), &Preset::name);
  if (base == built_in.end()) {
    refuse("base",
           fmt::format("{} is not a built-in preset; 'softpmu cpus' lists them", quotation(value)));
  }
  return *base;
}

/// The base's PMU, or else an empty one of the vendor that the document names.
VendorPmu starting_pmu(const Members& document, const Preset* base) {
  std::optional<VendorPmu> pmu = base != nullptr ? std::optional(base->pmu) : std::nullopt;
  constexpr IntelPmu kBlankIntel{.version = 0,
                                 .general_counters = 0,
                                 .fixed_counters = 0,
                                 .pebs_format = 0,
                                 .lbr_format = LbrFormat::WithInfo,
                                 .lbr_entries = 0};
  for (const auto& [key, empty] : {std::pair<const char*, VendorPmu>{"amd", AmdPmu{}},
                                   {"intel", kBlankIntel},
                                   {"arm", ArmPmu{}}}) {
    if (!document.contains(key)) {
      continue;
    }
    if (pmu && pmu->index() != empty.index()) {
      refuse(key, base != nullptr ? fmt::format("the base, {}, is another vendor's", base->name)
                                  : "a preset has only one of amd, intel and arm");
    }
    pmu = pmu.value_or(empty);
  }
  if (!pmu) {
    refuse("base", "it is missing; without it a preset needs every key, with amd, intel or arm");
  }
  return *pmu;
}

bool is_same_processor(const Preset& one, const Preset& other) {
  return one.perf_events == other.perf_events &&
         parse_qemu_cpu(one.qemu_cpu).arm_part == parse_qemu_cpu(other.qemu_cpu).arm_part;
}

/// A file need not describe its core. What it leaves out comes from the built-in preset of the same
/// processor, or else from its base, or else from the first of its vendor's.
void complete_pipeline(Preset& preset, const Members& values, std::span<const Preset> built_in,
                       bool has_base) {
  auto relative = std::ranges::find_if(
      built_in, [&preset](const Preset& each) { return is_same_processor(each, preset); });
  if (relative == built_in.end() && !has_base) {
    relative = std::ranges::find_if(
        built_in, [&preset](const Preset& each) { return each.pmu.index() == preset.pmu.index(); });
  }
  for (const PipelineKey& key : kPipelineKeys) {
    if (relative != built_in.end() && !values.contains(fmt::format("core.{}", key.name))) {
      preset.pipeline.*key.member = relative->pipeline.*key.member;
    }
  }
}

/// In one line if that fits, as in "l3": {"kib": 4096, "ways": 16}.
std::string member_text(const std::string& name, const Json& value) {
  const std::string start = fmt::format("  \"{}\": ", name);
  if (!value.is_object()) {
    return start + value.dump();
  }
  std::vector<std::string> members;
  for (const auto& member : value.items()) {
    members.push_back(fmt::format("\"{}\": {}", member.key(), member.value().dump()));
  }
  const std::string line = fmt::format("{}{{{}}}", start, fmt::join(members, ", "));
  return line.size() < kLongestLine
             ? line
             : fmt::format("{}{{\n    {}\n  }}", start, fmt::join(members, ",\n    "));
}

}  // namespace

std::string reason_of_json_error(std::string_view what) {
  what.remove_prefix(what.find("] ") + 2);
  return std::string(what.substr(0, what.find("; last read")));
}

Preset parse_preset(std::string_view text, std::span<const Preset> built_in,
                    std::string_view default_name) {
  const Json parsed = parse_document(text);
  if (!parsed.is_object()) {
    throw std::runtime_error(R"(it must be a JSON object, such as {"base": "zen4"})");
  }
  Members document = members_of(parsed);
  // First, since a newer format explains whatever else looks wrong.
  if (const auto format = document.extract("format")) {
    check_format(format.mapped());
  }
  document.erase("comment");
  const auto base_member = document.extract("base");
  const Preset* base = base_member ? &base_named(base_member.mapped(), built_in) : nullptr;

  Preset preset = base != nullptr ? *base : Preset{};
  preset.name = default_name;
  preset.pmu = starting_pmu(document, base);
  const std::vector<Key> keys = keys_of(preset);
  const Members values = values_by_path(document, keys);
  for (const Key& key : keys) {
    if (const auto value = values.find(key.path); value != values.end()) {
      std::visit(Store{key.path, value->second}, key.place);
    } else if (base == nullptr && !key.is_optional) {
      refuse(key.path, "it is missing, and there is no base to take it from");
    }
  }
  check_limits(preset);
  check_identity(preset);
  complete_pipeline(preset, values, built_in, base != nullptr);
  check_pipeline(preset);

  // Otherwise an edited copy's results would pass for the original's.
  const auto namesake = std::ranges::find(built_in, preset.name, &Preset::name);
  if (namesake != built_in.end() && preset_json(*namesake) != preset_json(preset)) {
    preset.name += "-modified";
  }
  return preset;
}

std::string preset_json(const Preset& preset) {
  Preset copy = preset;
  Json document{{"format", kFormat}};
  for (const Key& key : keys_of(copy)) {
    Json* place = &document;
    for (const std::string_view name : split(key.path, '.')) {
      place = &(*place)[std::string(name)];
    }
    *place = std::visit(Load{}, key.place);
  }
  std::vector<std::string> members;
  for (const auto& member : document.items()) {
    members.push_back(member_text(member.key(), member.value()));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(members, ",\n"));
}

}  // namespace softpmu
