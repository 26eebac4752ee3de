// SPDX-License-Identifier: GPL-2.0-only
// Arm's table of accesses, and SVE and FEAT_MOPS while the model watches them.
#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <array>
#include <cstring>

#include "guest/access_table.h"
#include "guest/support/perf_event.h"
#include "workloads/memory.h"

namespace softpmu::testing {
namespace {

constexpr uint64_t kLoads = 0x06;
constexpr uint64_t kStores = 0x07;
constexpr uint64_t kRefills = 0x03;

constexpr std::array<uint32_t, 4> kAcrossTwoPages{0, 2112, 4224, 6336};

#define EXTENSIONS ".arch armv8.8-a+sve2\n"

// The text finds its pages at X0, and may change X0 to X5 and Z0 to Z3. P0 selects every element,
// P1 the first eight bytes and P2 none. Z4 has offsets of four different lines. The alignment keeps
// the loop in one of QEMU's blocks, so that no interrupt can make a store-exclusive fail.
#define LOOP(text)                                                                         \
  [](char* pages, size_t stride, size_t turns) {                                           \
    asm volatile(EXTENSIONS                                                                \
                 "ptrue p0.b; ptrue p1.b, vl8; pfalse p2.b; ldr q4, [%3]\n"                \
                 ".p2align 7\n"                                                            \
                 "1: mov x0, %0\n" text "\nadd %0, %0, %2; subs %1, %1, 1; b.ne 1b"        \
                 : "+&r"(pages), "+&r"(turns)                                              \
                 : "r"(stride), "r"(&kAcrossTwoPages)                                      \
                 : "x0", "x1", "x2", "x3", "x4", "x5", "v0", "v1", "v2", "v3", "v4", "cc", \
                   "memory");                                                              \
  }

#define AT(offset) "mov x1, " #offset "; add x0, x0, x1; "
#define SET(bytes) \
  "mov x2, " #bytes "; setp [x0]!, x2!, xzr; setm [x0]!, x2!, xzr; sete [x0]!, x2!, xzr"
// From X0, to `distance` bytes above it.
#define COPY(kind, distance, bytes)                                                               \
  "mov x1, " #distance "; add x1, x0, x1; mov x2, " #bytes "; " kind "p [x1]!, [x0]!, x2!; " kind \
  "m [x1]!, [x0]!, x2!; " kind "e [x1]!, [x0]!, x2!"

std::vector<AccessKind> integer_kinds() {
  return {
      {"no access", 0, 0, 0, LOOP("add x1, x0, 8")},
      {"ldr", 1, 0, 1, LOOP("ldr x1, [x0]")},
      {"str", 0, 1, 1, LOOP("str x1, [x0]")},
      {"ldr across lines", 1, 0, 2, LOOP("ldur x1, [x0, 60]")},
      {"str across pages", 0, 1, 2, LOOP(AT(4092) "str x1, [x0]")},
      {"ldp", 1, 0, 1, LOOP("ldp x0, x1, [x0]")},
      {"stp across lines", 0, 1, 2, LOOP("stp x1, x2, [x0, 56]")},
      {"ldar and stlr", 1, 1, 1, LOOP("ldar x1, [x0]; stlr x1, [x0]")},
      {"ldadd", 1, 1, 1, LOOP("ldadd x1, x2, [x0]")},
      {"swp", 1, 1, 1, LOOP("swp x1, x2, [x0]")},
      {"cas", 1, 1, 1, LOOP("cas x1, x2, [x0]")},
      {"casp", 1, 1, 1, LOOP("casp x2, x3, x4, x5, [x0]")},
      // A fault would make the store-exclusive fail, so a plain store goes first.
      {"str, ldxr and stxr", 1, 2, 1, LOOP("str xzr, [x0]; ldxr x1, [x0]; stxr w2, x1, [x0]")},
      {"str, ldaxp and stlxp", 1, 2, 1,
       LOOP("str xzr, [x0]; ldaxp x1, x2, [x0]; stlxp w3, x1, x2, [x0]")},
      {"stxr that fails", 0, 0, 0, LOOP("clrex; stxr w2, x1, [x0]")},
  };
}

std::vector<AccessKind> simd_kinds() {
  return {
      {"ldr q", 1, 0, 1, LOOP("ldr q0, [x0]")},
      {"ldp d", 1, 0, 1, LOOP("ldp d0, d1, [x0]")},
      {"ldp q", 1, 0, 1, LOOP("ldp q0, q1, [x0, 32]")},
      {"ldp q across lines", 1, 0, 2, LOOP("ldp q0, q1, [x0, 48]")},
      {"stp q across pages", 0, 1, 2, LOOP(AT(4080) "stp q0, q1, [x0]")},
      {"ld1 of one", 1, 0, 1, LOOP("ld1 {v0.16b}, [x0]")},
      {"ld1 of four", 1, 0, 1, LOOP("ld1 {v0.4s-v3.4s}, [x0], 64")},
      {"ld2", 1, 0, 1, LOOP("ld2 {v0.8h, v1.8h}, [x0]")},
      {"ld3 to the end of a line", 1, 0, 1, LOOP(AT(16) "ld3 {v0.16b-v2.16b}, [x0]")},
      {"ld3 a byte beyond it", 1, 0, 2, LOOP(AT(17) "ld3 {v0.16b-v2.16b}, [x0]")},
      {"ld4 across pages", 1, 0, 2, LOOP(AT(4064) "ld4 {v0.16b-v3.16b}, [x0]")},
      {"st4", 0, 1, 1, LOOP("st4 {v0.16b-v3.16b}, [x0]")},
      {"st3 of a lane", 0, 1, 1, LOOP("st3 {v0.s-v2.s}[1], [x0]")},
      {"ld4r", 1, 0, 1, LOOP("ld4r {v0.4s-v3.4s}, [x0]")},
  };
}

std::vector<AccessKind> sve_kinds() {
  return {
      {"SVE ldr and str", 2, 2, 2,
       LOOP("ldr z0, [x0]; ldr p3, [x0]; str z0, [x0, 4, mul vl]; str p3, [x0]")},
      {"ld1b", 1, 0, 1, LOOP("ld1b z0.b, p0/z, [x0]")},
      {"st1w", 0, 1, 1, LOOP("st1w z0.s, p0, [x0]")},
      {"ld1b across pages", 1, 0, 2, LOOP(AT(4090) "ld1b z0.b, p0/z, [x0]")},
      {"st1d across pages", 0, 1, 2, LOOP(AT(4092) "st1d z0.d, p0, [x0]")},
      {"ld1b that stops at its line", 1, 0, 1, LOOP(AT(56) "ld1b z0.b, p1/z, [x0]")},
      {"ld1b that widens", 1, 0, 1, LOOP(AT(60) "ld1b z0.s, p0/z, [x0]")},
      {"none active", 0, 0, 0, LOOP("ld1b z0.b, p2/z, [x0]; st1b z0.b, p2, [x0]")},
      {"ld4w across lines", 1, 0, 2, LOOP(AT(4) "ld4w {z0.s-z3.s}, p0/z, [x0]")},
      {"st2h", 0, 1, 1, LOOP("st2h {z0.h, z1.h}, p0, [x0]")},
      {"ldnt1 and stnt1", 1, 1, 1, LOOP("ldnt1b z0.b, p0/z, [x0]; stnt1b z0.b, p0, [x0]")},
      {"ld1rw", 1, 0, 1, LOOP("ld1rw z0.s, p0/z, [x0]")},
      {"ld1rqb", 1, 0, 1, LOOP("ld1rqb z0.b, p0/z, [x0]")},
      {"ldff1b across lines", 1, 0, 2, LOOP(AT(56) "setffr; ldff1b z0.b, p0/z, [x0]")},
      {"ldff1b that stops at its page", 1, 0, 1, LOOP(AT(4088) "setffr; ldff1b z0.b, p0/z, [x0]")},
      // It would load nothing from a page that is not yet mapped.
      {"ldr and ldnf1b", 2, 0, 2, LOOP("ldr x1, [x0, 64]; setffr; ldnf1b z0.b, p0/z, [x0]")},
      {"gather of four", 4, 0, 4, LOOP("ld1w z0.s, p0/z, [x0, z4.s, uxtw]")},
      {"gather of two in four", 2, 0, 2, LOOP("ld1w z0.s, p1/z, [x0, z4.s, uxtw]")},
      {"first-fault gather", 2, 0, 2, LOOP("setffr; ldff1w z0.s, p1/z, [x0, z4.s, uxtw]")},
      {"scatter of four", 0, 4, 4, LOOP("st1w z0.s, p0, [x0, z4.s, uxtw]")},
  };
}

std::vector<AccessKind> bulk_kinds() {
  return {
      {"dc zva", 0, 1, 1, LOOP(AT(100) "dc zva, x0")},
      {"set of nothing", 0, 0, 0, LOOP(SET(0))},
      {"set within a line", 0, 1, 1, LOOP(AT(8) SET(16))},
      {"set of 200 bytes", 0, 4, 4, LOOP(AT(8) SET(200))},
      {"set across pages", 0, 128, 128, LOOP(AT(40) SET(8150))},
      {"copy", 16, 17, 33, LOOP(AT(8) COPY("cpyf", 4136, 1000))},
      {"copy from across pages", 4, 4, 8, LOOP(AT(4000) COPY("cpyf", 2000, 200))},
      {"copy that overlaps, and so runs downwards", 79, 80, 81,
       LOOP(AT(24) COPY("cpy", 100, 5000))},
  };
}

perf_event_attr raw_event(uint64_t event, uint64_t period = 0) {
  return user_event(PERF_TYPE_RAW, event, period);
}

TEST(Sve, HasTheVectorsOfANeoverseV3) {
  ASSERT_NE(getauxval(AT_HWCAP2) & HWCAP2_SVE2, 0U);
  EXPECT_EQ(prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK, 16);
}

// Were it to load nothing, as the architecture allows, a loop around it might never end.
TEST(Sve, ANonFaultLoadReadsUpToAnUnmappedPageWhileCounted) {
  const Mapping pages(2 * k4K, k4K);
  check(mprotect(pages.data() + k4K, k4K, PROT_NONE), "mprotect");
  std::memset(pages.data(), 3, k4K);

  uint64_t sum = 0;
  PerfEvent(raw_event(kLoads)).record([&] {
    asm volatile(EXTENSIONS
                 "ptrue p0.b; setffr; ldnf1b z0.b, p0/z, [%1]\n"
                 "rdffr p1.b; uaddv d0, p1, z0.b; fmov %0, d0"
                 : "=r"(sum)
                 : "r"(pages.data() + k4K - 10)
                 : "v0", "memory");
  });
  EXPECT_EQ(sum, 30U);
}

TEST(Mops, ALongFillIsSampledThroughout) {
  const Mapping memory(2 * k2M, k2M);
  std::memset(memory.data(), 1, 2 * k2M);
  const AccessLoop fill = LOOP(SET(0x400000));
  PerfEvent event(raw_event(kStores, 4000));
  EXPECT_EQ(event.record([&] { fill(memory.data(), 0, 1); }).size(), 2 * k2M / 64 / 4000);
}

}  // namespace

AccessTable access_table() {
  AccessTable table{.loads = kLoads,
                    .stores = kStores,
                    .l1_fills = kRefills,
                    .empty_loop = LOOP(""),
                    .kinds = {}};
  for (const auto& kinds : {integer_kinds(), simd_kinds(), sve_kinds(), bulk_kinds()}) {
    table.kinds.insert(table.kinds.end(), kinds.begin(), kinds.end());
  }
  return table;
}

}  // namespace softpmu::testing
