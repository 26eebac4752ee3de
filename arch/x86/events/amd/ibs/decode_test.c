// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests for the IBS decoders.
 *
 * Register bits are spelt out here by number, and not taken from the unions
 * that the decoders use, so that a mistake in those cannot hide.
 */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "decode.h"

/* OP_DATA3 */
#define LD		BIT_ULL(0)
#define ST		BIT_ULL(1)
#define L1TLB_MISS	BIT_ULL(2)
#define L2TLB_MISS	BIT_ULL(3)
#define L1TLB_2M	BIT_ULL(4)
#define L1TLB_1G	BIT_ULL(5)
#define L2TLB_2M	BIT_ULL(6)
#define DC_MISS		BIT_ULL(7)
#define UNCACHED	BIT_ULL(14)
#define LOCKED_OP	BIT_ULL(15)
#define NO_MAB		BIT_ULL(16)
#define LIN		BIT_ULL(17)
#define PHYS		BIT_ULL(18)
#define L2TLB_1G	BIT_ULL(19)
#define L2_MISS		BIT_ULL(20)
#define SW_PREFETCH	BIT_ULL(21)
#define LATENCY(n)	((u64)(n) << 32)
#define FAR_LOAD	(LD | DC_MISS | L2_MISS)
#define ADDRESSED	(LD | LIN | PHYS)
#define WALKED		(L1TLB_MISS | L2TLB_MISS)

/* OP_DATA2 */
#define SRC(n)		(((n) & 7) | ((n) >> 3) << 6)
#define RMT_NODE	BIT_ULL(4)
#define OWNED		BIT_ULL(5)

/* FETCH_CTL */
#define FETCH_PAGE(n)	(BIT_ULL(52) | (u64)(n) << 53)
#define FETCH_L2TLB_HIT	BIT_ULL(55)
#define FETCH_WALKED	(BIT_ULL(55) | BIT_ULL(56))

#define LVL_HIT(lvl)	(PERF_MEM_LVL_##lvl | PERF_MEM_LVL_HIT)
#define NUM(n)		PERF_MEM_LVLNUM_##n

#define ALL_FIELDS \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT)

enum part { ZEN2, ZEN3_MILAN, ZEN3_LATER, ZEN4, ZEN4_GUEST, ZEN5 };

static struct ibs_hw hw_of(enum part part)
{
	static const struct {
		u32 caps;
		u8 family, model;
	} parts[] = {
		[ZEN2]		= { 0x3ff, 0x17, 0x31 },
		[ZEN3_MILAN]	= { 0x3ff, 0x19, 0x01 },
		[ZEN3_LATER]	= { 0x3ff, 0x19, 0x21 },
		[ZEN4]		= { 0xbff, 0x19, 0x11 },
		[ZEN4_GUEST]	= { 0xbff, 0x19, 0x11 },
		[ZEN5]		= { 0x81bff, 0x1a, 0x02 },
	};

	return ibs_describe_hw(parts[part].caps, parts[part].family, parts[part].model,
			       part == ZEN4_GUEST);
}

/* Poisoned, as the NMI's stack would be. */
static void init_sample(struct perf_sample_data *data)
{
	memset(data, 0xa5, sizeof(*data));
	perf_sample_data_init(data, 0, 1);
}

static void decode(enum part part, const struct ibs_op_regs *regs, u64 sample_type,
		   struct perf_sample_data *data)
{
	struct ibs_hw hw = hw_of(part);

	init_sample(data);
	ibs_op_fill(&hw, regs, sample_type, data);
}

#define FILLED(data, flag, field) \
	((data).sample_flags & PERF_SAMPLE_##flag ? (data).field : 0)

static union perf_mem_data_src data_src_of(enum part part, u64 data3, u64 data2)
{
	struct ibs_op_regs regs = { .data3.val = data3, .data2.val = data2 };
	struct perf_sample_data data;

	decode(part, &regs, PERF_SAMPLE_DATA_SRC, &data);
	return data.data_src;
}

static const struct level_case {
	const char *name;
	enum part part;
	u64 data3, data2;
	unsigned int lvl, lvl_num, remote, hops;
} level_cases[] = {
	{ "uncached load", ZEN4, LD | UNCACHED, SRC(3), LVL_HIT(UNC), NUM(UNC) },
	{ "uncached store", ZEN4, ST | UNCACHED, SRC(7), LVL_HIT(UNC), NUM(UNC) },
	{ "L1", ZEN4, LD, SRC(3) | RMT_NODE, LVL_HIT(L1), NUM(L1) },
	{ "L2", ZEN4, LD | DC_MISS, SRC(3), LVL_HIT(L2), NUM(L2) },
	{ "L2 store", ZEN2, ST | DC_MISS, 0, LVL_HIT(L2), NUM(L2) },
	{ "Zen2 cache in this node", ZEN2, FAR_LOAD, SRC(2),
	  LVL_HIT(L3) | PERF_MEM_LVL_REM_CCE1, NUM(ANY_CACHE), 0, PERF_MEM_HOPS_0 },
	{ "Zen4 this CCX", ZEN4, FAR_LOAD, SRC(1), LVL_HIT(L3), NUM(L3) },
	{ "Zen4 other CCX", ZEN4, FAR_LOAD, SRC(2),
	  LVL_HIT(REM_CCE1), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_0 },
	{ "Zen3 cache in another node", ZEN3_LATER, FAR_LOAD, SRC(4),
	  LVL_HIT(REM_CCE2), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_1 },
	{ "Zen4 cache in another node", ZEN4, FAR_LOAD, SRC(5),
	  LVL_HIT(REM_CCE2), NUM(ANY_CACHE), 1, PERF_MEM_HOPS_1 },
	{ "local DRAM", ZEN4, FAR_LOAD, SRC(3), LVL_HIT(LOC_RAM), NUM(RAM) },
	{ "remote DRAM", ZEN2, FAR_LOAD, SRC(3) | RMT_NODE,
	  LVL_HIT(REM_RAM1), NUM(RAM), 1, PERF_MEM_HOPS_1 },
	{ "local PMEM", ZEN4, FAR_LOAD, SRC(6), 0, NUM(PMEM) },
	{ "remote PMEM", ZEN4, FAR_LOAD, SRC(6) | RMT_NODE, 0, NUM(PMEM), 1, PERF_MEM_HOPS_1 },
	{ "local CXL", ZEN5, FAR_LOAD, SRC(8), 0, NUM(CXL) },
	{ "remote CXL", ZEN5, FAR_LOAD, SRC(8) | RMT_NODE, 0, NUM(CXL), 1, PERF_MEM_HOPS_1 },
	{ "I/O is never remote", ZEN4, FAR_LOAD, SRC(7) | RMT_NODE, LVL_HIT(IO), NUM(IO) },
	{ "Zen2 I/O is never remote", ZEN2, FAR_LOAD, SRC(7) | RMT_NODE, LVL_HIT(IO), NUM(IO) },
	{ "uncached I/O is not L1", ZEN4, LD | UNCACHED, SRC(7), LVL_HIT(IO), NUM(IO) },
	{ "joined a miss", ZEN4, FAR_LOAD | NO_MAB, 0, LVL_HIT(LFB), NUM(LFB) },
	{ "source outranks a joined miss", ZEN4, FAR_LOAD | NO_MAB, SRC(1), LVL_HIT(L3), NUM(L3) },
	{ "load with no source", ZEN4, FAR_LOAD, RMT_NODE, PERF_MEM_LVL_NA, NUM(NA) },
	{ "peer agent's memory", ZEN4, FAR_LOAD, SRC(12), PERF_MEM_LVL_NA, NUM(NA) },
	{ "store has no source", ZEN4, ST | DC_MISS | L2_MISS, SRC(3), PERF_MEM_LVL_NA, NUM(NA) },
	{ "Zen2 has no source 1", ZEN2, FAR_LOAD, SRC(1), PERF_MEM_LVL_NA, NUM(NA) },
	{ "Zen2 ignores the high source bits", ZEN2, FAR_LOAD, SRC(11),
	  LVL_HIT(LOC_RAM), NUM(RAM) },
	{ "erratum 1293 hides L2", ZEN3_MILAN, LD | DC_MISS | NO_MAB, 0, LVL_HIT(LFB), NUM(LFB) },
	{ "erratum 1293 hides the source", ZEN3_MILAN, FAR_LOAD | SW_PREFETCH, SRC(3),
	  PERF_MEM_LVL_NA, NUM(NA) },
	{ "later Zen3 lacks erratum 1293", ZEN3_LATER, LD | DC_MISS | NO_MAB, 0,
	  LVL_HIT(L2), NUM(L2) },
};

KUNIT_ARRAY_PARAM_DESC(level, level_cases, name);

static void memory_level(struct kunit *test)
{
	const struct level_case *c = test->param_value;
	union perf_mem_data_src src = data_src_of(c->part, c->data3, c->data2);

	KUNIT_EXPECT_EQ(test, (unsigned int)src.mem_lvl, c->lvl);
	KUNIT_EXPECT_EQ(test, (unsigned int)src.mem_lvl_num, c->lvl_num);
	KUNIT_EXPECT_EQ(test, (unsigned int)src.mem_remote, c->remote);
	KUNIT_EXPECT_EQ(test, (unsigned int)src.mem_hops, c->hops);
}

static bool is_hitm(enum part part, u64 data3, u64 data2)
{
	return data_src_of(part, data3, data2).mem_snoop == PERF_MEM_SNOOP_HITM;
}

static void hitm_needs_a_modified_line_in_a_cache(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, is_hitm(ZEN2, FAR_LOAD, SRC(2)));
	KUNIT_EXPECT_TRUE(test, is_hitm(ZEN4, FAR_LOAD, SRC(1)));
	KUNIT_EXPECT_TRUE(test, is_hitm(ZEN4, FAR_LOAD, SRC(2)));
	KUNIT_EXPECT_TRUE(test, is_hitm(ZEN4, FAR_LOAD, SRC(5)));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN2, FAR_LOAD, SRC(4)));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN3_LATER, FAR_LOAD, SRC(2)));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN4, FAR_LOAD, SRC(2) | OWNED));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN4, FAR_LOAD, SRC(3)));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN4, LD | DC_MISS, SRC(2)));
	KUNIT_EXPECT_FALSE(test, is_hitm(ZEN4, LD | UNCACHED, SRC(2)));
}

static void whole_data_src_words(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN4, LD | LIN, 0).val, 0x229080142ULL);
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN4, LD | ST | LIN | LOCKED_OP, 0).val, 0x22a080142ULL);
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN4, LD | LIN | L1TLB_MISS, 0).val, 0x249080142ULL);
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN4, FAR_LOAD | LIN | WALKED, SRC(3) | RMT_NODE).val,
			0x103a51082042ULL);
	/* No TLB result: without an address, and on Zen 5 without a translation. */
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN4, LD, 0).val, 0x205080142ULL);
	KUNIT_EXPECT_EQ(test, data_src_of(ZEN5, LD | LIN, 0).val, 0x205080142ULL);
}

static void other_ops_fill_nothing(struct kunit *test)
{
	struct ibs_op_regs regs = { .data3.val = LIN | PHYS | DC_MISS | LATENCY(9) };
	struct perf_sample_data data;

	decode(ZEN4, &regs, ALL_FIELDS, &data);
	KUNIT_EXPECT_EQ(test, data.sample_flags, PERF_SAMPLE_PERIOD);
}

static u64 weight_of(u64 data3, u64 sample_type)
{
	struct ibs_op_regs regs = { .data.val = 113 << 16, .data3.val = data3 | LATENCY(104) };
	struct perf_sample_data data;

	decode(ZEN4, &regs, sample_type, &data);
	return data.weight.full;
}

static void only_missing_loads_have_weight(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, weight_of(FAR_LOAD, PERF_SAMPLE_WEIGHT), 104);
	KUNIT_EXPECT_EQ(test, weight_of(FAR_LOAD, PERF_SAMPLE_WEIGHT_STRUCT), 113ULL << 32 | 104);
	KUNIT_EXPECT_EQ(test, weight_of(LD, PERF_SAMPLE_WEIGHT_STRUCT), 0);
	KUNIT_EXPECT_EQ(test, weight_of(ST | DC_MISS, PERF_SAMPLE_WEIGHT), 0);
	KUNIT_EXPECT_EQ(test, weight_of(FAR_LOAD | UNCACHED, PERF_SAMPLE_WEIGHT), 0);
}

/* A size of 0 means that the field is left to the core's walk. */
struct size_case {
	const char *name;
	enum part part;
	u64 bits;
	u64 size;
};

static const struct size_case data_size_cases[] = {
	{ "L1 4K", ZEN4, ADDRESSED, SZ_4K },
	{ "L1 2M", ZEN4, ADDRESSED | L1TLB_2M, SZ_2M },
	{ "L1 1G", ZEN2, ADDRESSED | L1TLB_1G, SZ_1G },
	{ "L2 4K", ZEN4, ADDRESSED | L1TLB_MISS | L1TLB_2M, SZ_4K },
	{ "L2 2M may be part of 1G", ZEN4, ADDRESSED | L1TLB_MISS | L2TLB_2M, 0 },
	{ "L2 1G", ZEN4, ADDRESSED | L1TLB_MISS | L2TLB_1G, SZ_1G },
	{ "both TLBs missed", ZEN4, ADDRESSED | WALKED, 0 },
	{ "no translation", ZEN4, LD | LIN, 0 },
	{ "no address", ZEN4, LD | PHYS, 0 },
	{ "hypervisor", ZEN4_GUEST, ADDRESSED, 0 },
	{ "Zen5 L2 2M", ZEN5, ADDRESSED | L1TLB_MISS | L1TLB_2M, SZ_2M },
	{ "Zen5 walked 4K", ZEN5, ADDRESSED | WALKED | L2TLB_2M, SZ_4K },
	{ "Zen5 walked 1G", ZEN5, ADDRESSED | WALKED | L1TLB_1G, SZ_1G },
	{ "Zen5 reserved code", ZEN5, ADDRESSED | L1TLB_2M | L1TLB_1G, 0 },
};

KUNIT_ARRAY_PARAM_DESC(data_size, data_size_cases, name);

static void data_page_size(struct kunit *test)
{
	const struct size_case *c = test->param_value;
	struct ibs_op_regs regs = { .data3.val = c->bits, .lin_addr = 0x7000 };
	bool walk_has_address = !c->size && (c->bits & LIN);
	struct perf_sample_data data;

	decode(c->part, &regs, PERF_SAMPLE_DATA_PAGE_SIZE, &data);
	KUNIT_EXPECT_EQ(test, !!(data.sample_flags & PERF_SAMPLE_DATA_PAGE_SIZE), !!c->size);
	KUNIT_EXPECT_EQ(test, FILLED(data, DATA_PAGE_SIZE, data_page_size), c->size);
	KUNIT_EXPECT_EQ(test, FILLED(data, ADDR, addr), walk_has_address ? 0x7000 : 0);
}

static const struct size_case code_size_cases[] = {
	{ "4K", ZEN4, FETCH_PAGE(0), SZ_4K },
	{ "2M", ZEN4, FETCH_PAGE(1), SZ_2M },
	{ "1G", ZEN4, FETCH_PAGE(2), SZ_1G },
	{ "coalesced", ZEN2, FETCH_PAGE(3), SZ_4K },
	{ "walked 2M", ZEN4, FETCH_PAGE(1) | FETCH_WALKED, SZ_2M },
	{ "L2 2M may be part of 1G", ZEN4, FETCH_PAGE(1) | FETCH_L2TLB_HIT, 0 },
	{ "Zen5 L2 2M", ZEN5, FETCH_PAGE(1) | FETCH_L2TLB_HIT, SZ_2M },
	{ "no translation", ZEN4, 0, 0 },
	{ "hypervisor", ZEN4_GUEST, FETCH_PAGE(0), 0 },
	{ "erratum 1347 coalesced", ZEN3_MILAN, FETCH_PAGE(1), SZ_4K },
	{ "erratum 1347 2M", ZEN3_MILAN, FETCH_PAGE(2), SZ_2M },
	{ "erratum 1347 1G", ZEN3_MILAN, FETCH_PAGE(3), SZ_1G },
	/* Published by Kim Phillips (AMD); the link is at published_cases. */
	{ "published fetch-hit", ZEN2, 0x02170007ffffffff, SZ_4K },
};

KUNIT_ARRAY_PARAM_DESC(code_size, code_size_cases, name);

static void code_page_size(struct kunit *test)
{
	const struct size_case *c = test->param_value;
	struct ibs_hw hw = hw_of(c->part);
	struct perf_sample_data data;

	init_sample(&data);
	ibs_fetch_fill(&hw, (union ibs_fetch_ctl) { .val = c->bits }, &data);
	KUNIT_EXPECT_EQ(test, !!(data.sample_flags & PERF_SAMPLE_CODE_PAGE_SIZE), !!c->size);
	KUNIT_EXPECT_EQ(test, FILLED(data, CODE_PAGE_SIZE, code_page_size), c->size);
}

static const struct needs_case {
	const char *name;
	enum part part;
	u64 data3, sample_type;
	unsigned int needs;
} needs_cases[] = {
	{ "no memory op", ZEN4, LIN | PHYS, ALL_FIELDS, 0 },
	{ "L1 hit's source", ZEN4, ADDRESSED, PERF_SAMPLE_DATA_SRC, 0 },
	{ "far load's source", ZEN4, FAR_LOAD, PERF_SAMPLE_DATA_SRC, IBS_NEED_DATA2 },
	{ "far load's weight", ZEN4, FAR_LOAD, PERF_SAMPLE_WEIGHT, 0 },
	{ "address", ZEN4, ADDRESSED, PERF_SAMPLE_ADDR, IBS_NEED_LIN_ADDR },
	{ "physical address", ZEN4, ADDRESSED, PERF_SAMPLE_PHYS_ADDR, IBS_NEED_PHYS_ADDR },
	{ "physical address by a walk", ZEN4, LD | LIN, PERF_SAMPLE_PHYS_ADDR, IBS_NEED_LIN_ADDR },
	{ "Zen4 physical without linear", ZEN4, LD | PHYS, ALL_FIELDS, 0 },
	{ "Zen2 physical without linear", ZEN2, LD | PHYS, ALL_FIELDS, IBS_NEED_PHYS_ADDR },
};

KUNIT_ARRAY_PARAM_DESC(needs, needs_cases, name);

static void registers_needed(struct kunit *test)
{
	const struct needs_case *c = test->param_value;
	union ibs_op_data3 data3 = { .val = c->data3 };
	struct ibs_hw hw = hw_of(c->part);

	KUNIT_EXPECT_EQ(test, ibs_op_needs(&hw, data3, c->sample_type), c->needs);
}

/*
 * Values from real processors. The first is from Kim Phillips (AMD),
 * https://lore.kernel.org/r/20210817221509.88391-4-kim.phillips@amd.com; the
 * others from Ravi Bangoria (AMD),
 * https://lore.kernel.org/r/20220601032608.1034-9-ravi.bangoria@amd.com, which
 * gives no addresses, and tools/perf/Documentation/perf-amd-ibs.txt.
 */
static const struct published_case {
	const char *name;
	enum part part;
	struct ibs_op_regs regs;
	u64 period, data_src, weight, page_size;
} published_cases[] = {
	{
		"op-store-l1", ZEN2,
		{ { 0x0000009e009e8968 }, 0x000056016b2ea73d, { 0xb0002 }, { 0x2 }, { 0xc60002 },
		  0x00007f133c319ce0, 0x0000000270485ce0 },
		10000000, 0x229080144, 0, SZ_4K,
	}, {
		"op-load-near-ccx", ZEN4,
		{ { 0x0000004500070008 }, 0, { 0x710002 }, { 0x2 }, { 0x000000681d1700a1 } },
		128, 0x83629808042, 104, SZ_1G,
	}, {
		"op-store-miss", ZEN4,
		{ { 0x000002c30006186a }, 0xffffffff8204aea7, { 0x0000010002550001 }, { 0x13 },
		  { 0x31960092 }, 0xff110008a5398920, 0x00000008a5398920 },
		100000, 0x1e29080024, 0, SZ_2M,
	},
};

KUNIT_ARRAY_PARAM_DESC(published, published_cases, name);

static void published_sample(struct kunit *test)
{
	const struct published_case *c = test->param_value;
	struct ibs_hw hw = hw_of(c->part);
	struct perf_sample_data data;

	decode(c->part, &c->regs, ALL_FIELDS, &data);
	KUNIT_EXPECT_EQ(test, ibs_ctl_to_count(&hw, IBS_OP, c->regs.ctl.val), c->period);
	KUNIT_EXPECT_EQ(test, FILLED(data, DATA_SRC, data_src.val), c->data_src);
	KUNIT_EXPECT_EQ(test, FILLED(data, WEIGHT, weight.full), c->weight);
	KUNIT_EXPECT_EQ(test, FILLED(data, ADDR, addr), c->regs.lin_addr);
	KUNIT_EXPECT_EQ(test, FILLED(data, PHYS_ADDR, phys_addr), c->regs.phys_addr);
	KUNIT_EXPECT_EQ(test, FILLED(data, DATA_PAGE_SIZE, data_page_size), c->page_size);
}

static void periods_and_counts(struct kunit *test)
{
	struct ibs_hw hw = hw_of(ZEN4);

	KUNIT_EXPECT_EQ(test, ibs_period_to_ctl(IBS_OP, 10000000), 0x908968);
	KUNIT_EXPECT_EQ(test, ibs_ctl_to_period(IBS_OP, 0x7f0ffff), 0x7fffff0);
	KUNIT_EXPECT_EQ(test, ibs_ctl_to_count(&hw, IBS_OP, 0x0123456700f2ffff), 0x1234567);
	/* The published fetch sample again. */
	KUNIT_EXPECT_EQ(test, ibs_ctl_to_period(IBS_FETCH, 0x02170007ffffffff), 1048560);
	KUNIT_EXPECT_EQ(test, ibs_ctl_to_count(&hw, IBS_FETCH, 0x02170007ffffffff), 1048560);
}

static void spans_stay_within_the_counter(struct kunit *test)
{
	struct ibs_hw hw = hw_of(ZEN4);

	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_OP, 1), 0x90);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_OP, 0x1001), 0x1010);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_OP, 0x7fffff0), 0x7fffff0);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_OP, 0x8000000), 0x8000000 - 0x90);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_OP, S64_MAX), 0x7fffff0);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_FETCH, 1), 0x10);
	KUNIT_EXPECT_EQ(test, ibs_next_span(&hw, IBS_FETCH, 0x300000), 0xffff0);
}

static void only_zen5_adds_the_l3_filter_to_ldlat(struct kunit *test)
{
	struct ibs_hw zen5 = hw_of(ZEN5), zen6 = ibs_describe_hw(0x9fbff, 0x1a, 0x50, false);

	KUNIT_EXPECT_EQ(test, ibs_ldlat_to_ctl(&zen5, 255), 0x8000000000010000);
	KUNIT_EXPECT_EQ(test, ibs_ldlat_to_ctl(&zen6, 256), 0x8800000000000000);
	KUNIT_EXPECT_EQ(test, ibs_ldlat_to_ctl(&zen6, 2048), 0xf800000000000000);
}

static struct kunit_case ibs_decode_cases[] = {
	KUNIT_CASE_PARAM(memory_level, level_gen_params),
	KUNIT_CASE(hitm_needs_a_modified_line_in_a_cache),
	KUNIT_CASE(whole_data_src_words),
	KUNIT_CASE(other_ops_fill_nothing),
	KUNIT_CASE(only_missing_loads_have_weight),
	KUNIT_CASE_PARAM(data_page_size, data_size_gen_params),
	KUNIT_CASE_PARAM(code_page_size, code_size_gen_params),
	KUNIT_CASE_PARAM(registers_needed, needs_gen_params),
	KUNIT_CASE_PARAM(published_sample, published_gen_params),
	KUNIT_CASE(only_zen5_adds_the_l3_filter_to_ldlat),
	KUNIT_CASE(periods_and_counts),
	KUNIT_CASE(spans_stay_within_the_counter),
	{}
};

static struct kunit_suite ibs_decode_suite = {
	.name = "amd_ibs_decode",
	.test_cases = ibs_decode_cases,
};

kunit_test_suite(ibs_decode_suite);
