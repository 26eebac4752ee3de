// SPDX-License-Identifier: GPL-2.0-only
#include "model/preset.h"

#include <algorithm>
#include <array>

namespace softpmu {
namespace {

constexpr std::array kPresets{
    Preset{
        .name = "zen4",
        .architecture = Architecture::X86,
        .processor = "AMD EPYC 9004 (Genoa)",
        .features = "IBS op and fetch sampling, 6 core counters",
        // Under a hypervisor, drivers distrust IBS page sizes. With ERMS and FSRM, guests copy
        // and clear memory by REP MOVSB and STOSB, which QEMU runs one byte at a time.
        .qemu_cpu = "EPYC-Genoa,hypervisor=off,erms=off,fsrm=off",
        .l1i = {.kib = 32, .ways = 8},
        .l1d = {.kib = 32, .ways = 8},
        .l2 = {.kib = 1024, .ways = 8},
        .l3 = {.kib = 32768, .ways = 16},
        .itlb = {.l1_entries = 64, .l2_entries = 512, .l2_ways = 8},
        .dtlb = {.l1_entries = 72, .l2_entries = 3072, .l2_ways = 24},
        .latency = {.l1 = 4,
                    .l2 = 14,
                    .l3 = 50,
                    .dram = 350,
                    .io = 700,
                    .l2_tlb = 7,
                    .page_walk = 40,
                    .mispredict = 13,
                    .privilege_change = 40},
        // CPUID 8000_001Bh of an EPYC 9654, from the InstLatx64 collection.
        .ibs_caps = 0xbff,
    },
    Preset{
        .name = "neoverse-v3",
        .architecture = Architecture::Arm64,
        .processor = "Arm Neoverse V3",
        .features = "BRBE with 64 records, 6 event counters and a cycle counter",
        // Only QEMU's "max" has the fine-grained traps that BRBE needs. It is given the V3's
        // identity and vector length, and a pointer authentication that is quick to run.
        .qemu_cpu = "max,midr=0x410fd841,sve-max-vq=1,sme=off,pauth-impdef=on,lpa2=off",
        .l1i = {.kib = 64, .ways = 4},
        .l1d = {.kib = 64, .ways = 4},
        .l2 = {.kib = 2048, .ways = 8},
        .l3 = {.kib = 32768, .ways = 16},
        .itlb = {.l1_entries = 48, .l2_entries = 2048, .l2_ways = 8},
        .dtlb = {.l1_entries = 96, .l2_entries = 2048, .l2_ways = 8},
        .latency = {.l1 = 4,
                    .l2 = 11,
                    .l3 = 80,
                    .dram = 330,
                    .io = 700,
                    .l2_tlb = 5,
                    .page_walk = 40,
                    .mispredict = 11,
                    .privilege_change = 30},
        .branch_records = 64,
    },
};

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(kPresets, name, &Preset::name);
  return found == kPresets.end() ? nullptr : found;
}

}  // namespace softpmu
