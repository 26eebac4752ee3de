// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests for architectural LBR enumeration.
 *
 * The real parts' values are from the InstLatx64 collection of CPUID dumps.
 */
#include <kunit/test.h>

#include "../perf_event.h"

#define EVERY_FEATURE \
	.lbr_deep_c_reset = 1, .lbr_cpl = 1, .lbr_filter = 1, .lbr_call_stack = 1, \
	.lbr_mispred = 1, .lbr_timed_lbr = 1, .lbr_br_type = 1

struct leaf {
	const char *name;
	u32 eax, ebx, ecx;
	unsigned int depth;
	struct x86_arch_lbr_caps caps;
};

static const struct leaf leaves[] = {
	{ "Skylake client, without the leaf" },
	{ "Skylake server, without the leaf" },
	{ "Ice Lake server, without the leaf" },
	{ "Sapphire Rapids", 0x4000000b, 7, 7, 32, { .lbr_depth_mask = 0xb, EVERY_FEATURE } },
	{ "Alder Lake P-core", 0x4000000b, 7, 7, 32, { .lbr_depth_mask = 0xb, EVERY_FEATURE } },
	{ "Alder Lake E-core", 0xc000000b, 7, 7, 32,
	  { .lbr_depth_mask = 0xb, .lbr_lip = 1, EVERY_FEATURE } },
	{ "Alder Lake without E-cores", 0x4000000b, 7, 7, 32,
	  { .lbr_depth_mask = 0xb, EVERY_FEATURE } },

	{ "64 entries on offer", 0x8b, 0, 0, 32, { .lbr_depth_mask = 0xb } },
	{ "16 or 64 entries, but not 32", 0x82, 0, 0, 16, { .lbr_depth_mask = 2 } },
	{ "only more than the arrays hold", 0xf0, 0, 0, 0 },
	{ "unknown bits", 0x3fffff01, ~7U, 0xfff0fff8, 8, { .lbr_depth_mask = 1 } },
	{ "ring filter, mispredicts", 0, 1, 1, 0, { .lbr_cpl = 1, .lbr_mispred = 1 } },
	{ "type filter, cycles", 0, 2, 2, 0, { .lbr_filter = 1, .lbr_timed_lbr = 1 } },
	{ "logged counters", 0, 0, 0x50000, 0, { .lbr_counters = 5 } },
};

KUNIT_ARRAY_PARAM_DESC(leaf, leaves, name);

static void decodes_the_leaf(struct kunit *test)
{
	const struct leaf *leaf = test->param_value;
	struct x86_arch_lbr_caps caps = intel_arch_lbr_decode(leaf->eax, leaf->ebx, leaf->ecx);

	KUNIT_EXPECT_EQ(test, intel_arch_lbr_depth(caps), leaf->depth);
#define EXPECT_SAME(field) KUNIT_EXPECT_EQ(test, (int)caps.field, (int)leaf->caps.field)
	EXPECT_SAME(lbr_depth_mask);
	EXPECT_SAME(lbr_deep_c_reset);
	EXPECT_SAME(lbr_lip);
	EXPECT_SAME(lbr_cpl);
	EXPECT_SAME(lbr_filter);
	EXPECT_SAME(lbr_call_stack);
	EXPECT_SAME(lbr_mispred);
	EXPECT_SAME(lbr_timed_lbr);
	EXPECT_SAME(lbr_br_type);
	EXPECT_SAME(lbr_counters);
#undef EXPECT_SAME
}

static struct kunit_case arch_lbr_cases[] = {
	KUNIT_CASE_PARAM(decodes_the_leaf, leaf_gen_params),
	{}
};

static struct kunit_suite arch_lbr_suite = {
	.name = "intel_arch_lbr",
	.test_cases = arch_lbr_cases,
};

kunit_test_suite(arch_lbr_suite);
