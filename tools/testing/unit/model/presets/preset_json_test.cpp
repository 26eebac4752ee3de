// SPDX-License-Identifier: GPL-2.0-only
// Reading and writing preset files, and every limit on them.
#include "model/presets/preset_json.h"

#include <gmock/gmock.h>

#include <regex>

#include "model/presets/built_in.h"

namespace softpmu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Preset parse(const std::string& text) { return parse_preset(text, presets(), "mine"); }

std::string based_on(const std::string& base, const std::string& members) {
  return R"({"base": ")" + base + R"(", )" + members + "}";
}

std::string refusal(const std::string& text) {
  try {
    parse(text);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

struct Case {
  const char* members;
  /// The start of the refusal, or "accepted".
  const char* outcome;
};

void expect_outcomes(const std::string& base, std::initializer_list<Case> cases) {
  for (const Case& each : cases) {
    EXPECT_THAT(refusal(based_on(base, each.members)), StartsWith(each.outcome)) << each.members;
  }
}

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

TEST(PresetFile, EachBuiltInOnePrintsAsItsFile) {
  std::vector<std::string> names;
  for (const std::string_view file : built_in_preset_files()) {
    const Preset preset = parse(std::string(file));
    EXPECT_EQ(preset_json(preset), file);
    names.push_back(preset.name);
  }
  EXPECT_THAT(names,
              ElementsAre("zen2", "zen3", "zen4", "zen5", "haswell", "skylake", "skylake-server",
                          "icelake-server", "sapphire-rapids", "neoverse-n2", "neoverse-v3"));
}

TEST(PresetFile, EachKeyReachesItsOwnField) {
  const Preset preset = parse(based_on("zen4", R"(
    "l1i": {"kib": 3, "ways": 3}, "l1d": {"kib": 10, "ways": 5}, "l2": {"kib": 28, "ways": 7},
    "l3": {"kib": 4608, "ways": 9}, "cores_per_l3": 2, "amd": {"ibs_caps": "0x3FF"},
    "itlb": {"l1_entries": 11, "l2_entries": 12, "l2_ways": 6},
    "dtlb": {"l1_entries": 13, "l2_entries": 30, "l2_ways": 15},
    "latency": {"l1": 5, "l2": 22, "l3": 33, "dram": 44, "io": 55, "l2_tlb": 6, "page_walk": 7,
      "mispredict": 8, "privilege_change": 9, "modified": 10, "other_complex": 11,
      "other_node": 12})"));
  using ::testing::FieldsAre;
  EXPECT_THAT(preset.memory,
              FieldsAre(FieldsAre(3, 3), FieldsAre(10, 5), FieldsAre(28, 7), FieldsAre(4608, 9), 2,
                        FieldsAre(11, 12, 6), FieldsAre(13, 30, 15)));
  EXPECT_THAT(preset.latency, FieldsAre(5, 22, 33, 44, 55, 6, 7, 8, 9, 10, 11, 12));
  EXPECT_THAT(*preset.amd(), FieldsAre(4, 0x3ff));
}

TEST(PresetFile, ABaseGivesAllElse) {
  Preset expected = *find_preset("zen4");
  expected.name = "mine";
  expected.memory.l3.kib = 4096;
  const std::string plain = R"({"base": "zen4", "l3": {"kib": 4096}})";
  for (const std::string& text :
       {plain, "\xef\xbb\xbf" + plain, "\r\n" + replaced(plain, " ", "\r\n\t") + "\r\n\r\n",
        std::string(R"({"L3": {"KiB": 4096.0}, "comment": ["a", "b"], "Base": "Zen4"})"),
        preset_json(expected)}) {
    EXPECT_EQ(preset_json(parse(text)), preset_json(expected)) << text;
  }
}

TEST(PresetFile, AnEditedCopyCannotPassForTheOriginal) {
  const Preset edited = parse(replaced(preset_json(*find_preset("zen4")), "32768", "4096"));
  EXPECT_EQ(edited.name, "zen4-modified");
  EXPECT_EQ(parse(preset_json(edited)).name, "zen4-modified");
  EXPECT_EQ(parse(based_on("zen4", R"("name": "small")")).name, "small");
}

TEST(PresetFile, WithoutABaseNeedsEveryKey) {
  const std::string whole = preset_json(*find_preset("zen4"));
  EXPECT_THAT(refusal(replaced(whole, R"("dram": 450,)", "")),
              StartsWith("latency.dram: it is mi"));
  EXPECT_EQ(refusal(replaced(whole, R"re("(format|name|processor|features)".*)re", "")),
            "accepted");
  EXPECT_THAT(refusal("{}"), StartsWith("base: it is missing"));
  EXPECT_THAT(refusal(R"({"amd": {}, "arm": {}})"), StartsWith("arm: a preset has only one"));
}

TEST(PresetFile, OneThatDescribesNoCoreHasItsProcessorsOwn) {
  for (const Preset& preset : presets()) {
    const std::string whole = preset_json(preset);
    const std::string without = replaced(whole, R"("core": \{[^}]*\},)", "");
    ASSERT_NE(without, whole);
    EXPECT_EQ(preset_json(parse(without)), whole);
  }
}

TEST(PresetFile, OneThatBecomesAnotherProcessorLeavesItsBasesCore) {
  const Preset zen5 = parse(R"({"base": "zen3", "qemu_cpu": "EPYC-Genoa,family=26,model=2",
    "perf_events": "amdzen5", "amd": {"zen": 5, "ibs_caps": "0x81bff"}})");
  EXPECT_EQ(zen5.pipeline.width, find_preset("zen5")->pipeline.width);
  const Preset v3 = parse(
      replaced(replaced(preset_json(*find_preset("neoverse-v3")), R"("core": \{[^}]*\},)", ""),
               "d841", "d840"));
  EXPECT_EQ(v3.pipeline.width, find_preset("neoverse-v3")->pipeline.width);
}

TEST(PresetFile, RefusesWhatIsNotOneSmallObject) {
  EXPECT_THAT(refusal(""), StartsWith("it is not JSON"));
  EXPECT_THAT(refusal("{\"base\": \"zen4\",\n}"), HasSubstr("line 2"));
  EXPECT_THAT(refusal(R"({"base": "zen4"} {})"), StartsWith("it is not JSON"));
  EXPECT_THAT(refusal(R"({"base": "zen4"})" + std::string(1, '\0')), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal("[]"), StartsWith("it must be a JSON object"));
  EXPECT_THAT(refusal(std::string(60'000, '[')), StartsWith("it is nested more than 8"));
  EXPECT_THAT(refusal(std::string(70'000, ' ')), StartsWith("it is larger than 64 KiB"));
}

TEST(PresetFile, RefusesBadKeysAndTypes) {
  EXPECT_THAT(refusal(R"({"base": "./other.json"})"), HasSubstr("not a built-in preset"));
  expect_outcomes(
      "zen4",
      {{R"("format": 2, "l4": {})", "format: 2 is newer than this softpmu, which reads format 1"},
       {R"("format": 0)", "format: 0 is not"},
       {R"("l4": {})", "l4: there is no such key; the keys there are format, base, comment, name"},
       {R"("l3": {"size": 1})", "l3.size: there is no such key; the keys there are kib, ways"},
       {R"("l3.kib": 4096)", "l3.kib: a key has no dots"},
       {R"("\u001b[2J": 1)", R"("\u001b[2j": there is no such key)"},
       {R"("l3": {"kib": 4096, "KIB": 8192})", "l3.kib: it is given twice"},
       {R"("l3": {"kib": 4096}, "l3": {"ways": 8})", "l3: it is given twice"},
       {R"("l3": 4096)", "l3: 4096 is not an object"},
       {R"("l3": {"kib": "4096"})", R"(l3.kib: "4096" is not a whole number)"},
       {R"("l3": {"kib": null})", "l3.kib: null is not a whole number"},
       {R"("l3": {"kib": true})", "l3.kib: true is not a whole number"},
       {R"("l3": {"kib": -4096})", "l3.kib: -4096 is not a whole number"},
       {R"("l3": {"kib": 4096.5})", "l3.kib: 4096.5 is not a whole number"},
       {R"("l3": {"kib": 4294971392})", "l3.kib: 4294971392 is not a whole number"},
       {R"("l3": {"kib": 1e999})", "it is not JSON"},
       {R"("name": 4)", "name: 4 is not a string"},
       {R"("name": "a,vendor=b")", "name: it must be 1 to 48 letters"},
       {R"("intel": {})", "intel: the base, zen4, is another vendor's"}});
}

TEST(PresetLimits, OfCachesTlbsAndLatencies) {
  expect_outcomes(
      "zen4",
      {{R"("l3": {"kib": 20480, "ways": 20})", "l3.ways: 20 is not from 1 to 16"},
       {R"("l1i": {"ways": 0})", "l1i.ways: 0 is not"},
       {R"("l1d": {"kib": 3, "ways": 3})", "accepted"},
       {R"("l1d": {"kib": 4})", "l1d.kib: 4 is not from 8 to 255"},
       {R"("l1d": {"kib": 256})", "l1d.kib: 256 is not from 8 to 255"},
       {R"("l2": {"kib": 1280})", "l2.kib: 1280 is not 8 ways times a power of two"},
       {R"("l2": {"kib": 4096, "ways": 1})", "l2.kib: 4096 is not from 1 to 2048"},
       {R"("l3": {"kib": 262144})", "accepted"},
       {R"("l3": {"kib": 262144, "ways": 8})", "l3.kib: 262144 is not from 8 to 131072"},
       {R"("l3": {"kib": 256})", "l3.kib: 256 is not a multiple of 512"},
       {R"("cores_per_l3": 0)", "cores_per_l3: 0 is not from 1 to 64"},
       {R"("cores_per_l3": 6)", "cores_per_l3: 6 is not a power of two"},
       {R"("itlb": {"l1_entries": 256})", "itlb.l1_entries: 256 is not from 1 to 255"},
       {R"("dtlb": {"l2_ways": 48})", "dtlb.l2_ways: 48 is not from 1 to 32"},
       {R"("dtlb": {"l2_ways": 16})", "dtlb.l2_entries: 3072 is not 16 ways times"},
       {R"("itlb": {"l2_entries": 32768})", "itlb.l2_entries: 32768 is not from 8 to 16384"},
       {R"("latency": {"l1": 0})", "latency.l1: 0 is not"},
       {R"("latency": {"l1": 31})", "latency.l1: 31 is not from 1 to 30"},
       {R"("core": {"window": 2000})", "core.window: 2000 is not from 16 to 1024"},
       {R"("core": {"width": 7})", "core.width: the model cannot divide"},
       {R"("core": {"width": 4})", "core.width: 4 is not 6, which perf's top-down"},
       {R"("latency": {"l2": 3})", "latency.l2: 3 is less than latency.l1, which is 4"},
       {R"("latency": {"io": 3})", "latency.io: 3 is less than latency.l1"},
       {R"("latency": {"dram": 49})", "latency.dram: 49 is less than latency.l3"},
       {R"("latency": {"page_walk": 6})", "latency.page_walk: 6 is less than latency.l2_tlb"},
       {R"("latency": {"dram": 10001})", "latency.dram: 10001 is not from 0 to 10000"},
       {R"("latency": {"other_node": 10001})", "latency.other_node: 10001 is not"}});
  EXPECT_THAT(refusal(based_on("zen4", R"("l3": {"kib": 24576})")), HasSubstr("16384 or 32768"));
}

TEST(PresetLimits, OfQemusCpu) {
  expect_outcomes(
      "zen4",
      {{R"("qemu_cpu": "EPYC-Genoa-v1,model=0xa0,sse4.2=off,model-id=A B")", "accepted"},
       {R"("qemu_cpu": "Haswell")", "qemu_cpu: amd.zen is 4, which needs EPYC-Genoa"},
       {R"("qemu_cpu": "max")", "qemu_cpu: amd.zen is 4"},
       {R"("qemu_cpu": "EPYC-Genoa,model=1")", "qemu_cpu: it has family 0x19 and model 0x1,"},
       {R"("qemu_cpu": "EPYC-Genoa,model=021")", "qemu_cpu: model must be a number"},
       {R"("qemu_cpu": "EPYC-Genoa,model=17,model=1")", "qemu_cpu: it sets 'model' twice"},
       {R"("qemu_cpu": "EPYC-Genoa,vendor=GenuineIntel")", "qemu_cpu: 'vendor' is not"},
       {R"("qemu_cpu": "EPYC-Genoa,l3_cache=off")", "qemu_cpu: 'l3_cache' is not"},
       {R"("qemu_cpu": "EPYC-Genoa,-lm")", "qemu_cpu: '-lm' is not"},
       {R"("qemu_cpu": "EPYC-Genoa,")", "qemu_cpu: '' is not"},
       {R"("qemu_cpu": "EPYC-Genoa,lm=off")", "qemu_cpu: the guest cannot boot without 'lm'"},
       {R"("qemu_cpu": "EPYC-Genoa,perfctr-core=off")", "qemu_cpu: the model relies on"},
       {R"("qemu_cpu": "EPYC-Genoa,pmu=on")", "qemu_cpu: the model relies on 'pmu'"},
       {R"("qemu_cpu": "EPYC-Genoa\n")", "qemu_cpu: it must be printable"}});
}

TEST(PresetLimits, OfAPmuThatTheGuestWouldMistake) {
  expect_outcomes("zen4", {{R"("amd": {"zen": 6})", "amd.zen: 6 is not from 2 to 5"},
                           {R"("amd": {"zen": 5})", "qemu_cpu: it has family 0x19"},
                           {R"("amd": {"ibs_caps": "bff"})", R"(amd.ibs_caps: "bff" is not 32)"},
                           {R"("amd": {"ibs_caps": "0x7ff"})", "amd.ibs_caps: 0x7ff has both"},
                           {R"("amd": {"ibs_caps": "0x9fbff"})", "amd.ibs_caps: 0x9fbff has bit"},
                           {R"("amd": {"ibs_caps": 2})", "amd.ibs_caps: 0x2 lacks bit 0"},
                           {R"("perf_events": "../..")", "perf_events: it must be amdzen4"}});
  expect_outcomes(
      "skylake",
      {{R"("intel": {"general_counters": 8, "pebs_format": 0})", "accepted"},
       {R"("intel": {"general_counters": 9})", "intel.general_counters: 9 is not from 4 to 8"},
       {R"("intel": {"fixed_counters": 5})", "intel.fixed_counters: it must be 3"},
       {R"("intel": {"version": 5})", "intel.version: it must be 4 for Skylake-Client"},
       {R"("intel": {"pebs_format": 2})", "intel.pebs_format: it must be 3"},
       {R"("intel": {"lbr_entries": 16})", "intel.lbr_entries: it must be 32"},
       {R"("intel": {"lbr_format": "architectural"})", "intel.lbr_format: it must be with-info"},
       {R"("intel": {"lbr_format": 5})", "intel.lbr_format: 5 is not one of"},
       {R"("qemu_cpu": "EPYC-Rome")", "qemu_cpu: an Intel PMU needs one of Haswell"},
       {R"("qemu_cpu": "Skylake-Client,model=60")", "qemu_cpu: an Intel preset cannot set"},
       {R"("qemu_cpu": "Skylake-Server")", "perf_events: it must be skylakex"}});
  expect_outcomes(
      "icelake-server",
      {{R"("intel": {"pebs_format": 5})", "accepted"},
       {R"("intel": {"pebs_format": 3})", "intel.pebs_format: it must be 4"},
       {R"("qemu_cpu": "Icelake-Server-noTSX")", "qemu_cpu: QEMU gives Icelake-Server-noTSX"}});
  expect_outcomes("sapphire-rapids", {{R"("intel": {"pebs_format": 0})", "accepted"}});
  expect_outcomes("neoverse-v3",
                  {{R"("arm": {"branch_records": 0}, "cores_per_l3": 6)", "accepted"},
                   {R"("arm": {"branch_records": 48})", "arm.branch_records: 48 is not"},
                   {R"("arm": {"spe_version": 0})", "accepted"},
                   {R"("arm": {"spe_version": 1})", "arm.spe_version: 1 is not"},
                   {R"("qemu_cpu": "cortex-a57")", "qemu_cpu: an Arm PMU needs max"}});
}

}  // namespace
}  // namespace softpmu
