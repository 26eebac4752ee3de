// SPDX-License-Identifier: GPL-2.0-only
/*
 * The BRBE decoders, fed with register values. Each case runs with and without VHE.
 */
#include <kunit/test.h>

#include "brbe_decode.h"

#define BRANCH(name)	PERF_SAMPLE_BRANCH_##name
#define ANY_U		(BRANCH(ANY) | BRANCH(USER))
#define ANY_K		(BRANCH(ANY) | BRANCH(KERNEL))
#define ANY_UK		(ANY_U | ANY_K)

#define USER_CODE	0x400100ULL
#define KERNEL_CODE	0xffff800080123450ULL
#define VECTORS		0xffff800080010800ULL

/* Numbers from the architecture, so that a slip in the driver's names shows. */
enum { B = 0, BR = 1, BL = 2, BLR = 3, RET = 5, ERET = 7, B_COND = 8, SVC = 0x22 };

#define CYCLES(exponent, mantissa)	((u64)(exponent) << 40 | (u64)(mantissa) << 32)
#define CYCLES_UNKNOWN			BIT_ULL(46)
#define MISPREDICTED			BIT_ULL(5)

static bool vhe(struct kunit *test)
{
	return *(const bool *)test->param_value;
}

static u64 kernel_el(struct kunit *test)
{
	return vhe(test) ? 2 : 1;
}

static struct brbe_record whole(u64 type, u64 el, u64 source, u64 target, u64 more)
{
	return (struct brbe_record) { type << 8 | el << 6 | 3 | more, source, target };
}

static struct brbe_record in_user(u64 type, u64 more)
{
	return whole(type, 0, USER_CODE, USER_CODE + 64, more);
}

static struct brbe_record exception_from_user(struct kunit *test, u64 type)
{
	return whole(type, kernel_el(test), USER_CODE, VECTORS + 0x400, 0);
}

static struct brbe_record return_to_user(void)
{
	return whole(ERET, 0, KERNEL_CODE, USER_CODE, 0);
}

static struct perf_branch_entry *entries(struct kunit *test)
{
	return test->priv;
}

/* Builds the stack of an event whose buffer also records for @others. */
static unsigned int build(struct kunit *test, u64 filter, u64 others,
			  const struct brbe_record *records, unsigned int nr)
{
	struct brbe_stack_builder builder = {
		.wanted = brbe_controls_for(filter, vhe(test)),
		.recorded = brbe_controls_for(filter | others, vhe(test)),
		.vhe = vhe(test),
		.entries = entries(test),
	};

	/* As if earlier samples had left their entries behind. */
	memset(entries(test), 0xff, BRBE_MAX_RECORDS * sizeof(*entries(test)));
	for (unsigned int i = 0; i < nr; i++)
		brbe_stack_add(&builder, &records[i]);
	return brbe_stack_finish(&builder);
}

static bool delivers(struct kunit *test, u64 filter, struct brbe_record record)
{
	return build(test, filter, 0, &record, 1);
}

static struct perf_branch_entry entry_for(struct kunit *test, u64 filter, struct brbe_record record)
{
	KUNIT_ASSERT_TRUE(test, delivers(test, filter, record));
	return entries(test)[0];
}

static void controls_match_the_filter(struct kunit *test)
{
	struct brbe_controls user = brbe_controls_for(ANY_U, vhe(test));
	u64 bare = ANY_U | BRANCH(NO_CYCLES) | BRANCH(NO_FLAGS);

	KUNIT_EXPECT_EQ(test, user.brbcr, 0x139);
	KUNIT_EXPECT_EQ(test, user.brbfcr, 0x7e0000);
	KUNIT_EXPECT_EQ(test, brbe_controls_for(ANY_UK, vhe(test)).brbcr, 0xc0013b);
	KUNIT_EXPECT_EQ(test, brbe_controls_for(bare, vhe(test)).brbcr, 0x121);
	KUNIT_EXPECT_EQ(test, brbe_controls_for(BRANCH(ANY) | BRANCH(HV), vhe(test)).brbcr,
			vhe(test) ? 0x13a : 0x138);
}

static void each_filter_delivers_its_types(struct kunit *test)
{
	static const u64 ordinary[] = { B, BR, BL, BLR, RET, B_COND };
	static const struct {
		u64 filter;
		u64 types;
	} rows[] = {
		{ BRANCH(ANY),		0x12f | BIT(ERET) | BIT(SVC) },
		{ BRANCH(ANY_CALL),	BIT(BL) | BIT(BLR) | BIT(SVC) },
		{ BRANCH(ANY_RETURN),	BIT(RET) | BIT(ERET) },
		{ BRANCH(CALL),		BIT(BL) },
		{ BRANCH(IND_CALL),	BIT(BLR) },
		{ BRANCH(COND),		BIT(B_COND) },
		{ BRANCH(IND_JUMP),	BIT(BR) },
	};

	for (int row = 0; row < ARRAY_SIZE(rows); row++) {
		u64 user = rows[row].filter | BRANCH(USER), both = user | BRANCH(KERNEL);
		u64 types = 0;

		for (int i = 0; i < ARRAY_SIZE(ordinary); i++)
			types |= (u64)delivers(test, user, in_user(ordinary[i], 0)) << ordinary[i];
		types |= (u64)delivers(test, both, exception_from_user(test, SVC)) << SVC;
		types |= (u64)delivers(test, both, return_to_user()) << ERET;
		KUNIT_EXPECT_EQ_MSG(test, types, rows[row].types, "row %d", row);

		KUNIT_EXPECT_FALSE(test, delivers(test, user, exception_from_user(test, SVC)));
		KUNIT_EXPECT_FALSE(test, delivers(test, user, return_to_user()));
	}
}

static void each_record_type_has_its_perf_type(struct kunit *test)
{
	static const u8 rows[][3] = {
		{ B, 2 }, { BR, 3 }, { BL, 4 }, { BLR, 5 }, { RET, 6 }, { ERET, 11 }, { B_COND, 1 },
		{ SVC, 7 }, { 0x23, 12 }, { 0x24, 13 }, { 0x2e, 12 },
		{ 0x2a, 15, 0 }, { 0x2c, 15, 1 }, { 0x2b, 15, 2 }, { 0x2f, 15, 3 },
		{ 0x21, 15, 4 }, { 0x39, 15, 5 }, { 0x26, 15, 6 }, { 0x27, 15, 7 },
	};

	for (int row = 0; row < ARRAY_SIZE(rows); row++) {
		struct perf_branch_entry entry =
			entry_for(test, ANY_UK, exception_from_user(test, rows[row][0]));

		KUNIT_EXPECT_EQ_MSG(test, (int)entry.type, rows[row][1], "row %d", row);
		KUNIT_EXPECT_EQ_MSG(test, (int)entry.new_type, rows[row][2], "row %d", row);
	}
	KUNIT_EXPECT_FALSE(test, delivers(test, ANY_UK, exception_from_user(test, 0x30)));
	KUNIT_EXPECT_FALSE(test, delivers(test, ANY_UK, in_user(4, 0)));
}

static void a_reused_entry_keeps_nothing(struct kunit *test)
{
	struct perf_branch_entry expected = {
		.from = USER_CODE, .to = USER_CODE + 64, .mispred = 1, .cycles = 9,
		.type = PERF_BR_COND, .priv = PERF_BR_PRIV_USER,
	};

	entry_for(test, ANY_U, in_user(B_COND, MISPREDICTED | CYCLES(0, 9)));
	KUNIT_EXPECT_MEMEQ(test, entries(test), &expected, sizeof(expected));

	expected.mispred = 0;
	expected.cycles = 0;
	entry_for(test, ANY_U | BRANCH(NO_CYCLES) | BRANCH(NO_FLAGS),
		  in_user(B_COND, MISPREDICTED | CYCLES(0, 9)));
	KUNIT_EXPECT_MEMEQ(test, entries(test), &expected, sizeof(expected));
}

static void el2_is_the_kernel_only_under_vhe(struct kunit *test)
{
	struct brbe_record record = whole(BL, 2, KERNEL_CODE, KERNEL_CODE, 0);

	KUNIT_EXPECT_EQ(test, (int)entry_for(test, ANY_K, record).priv,
			vhe(test) ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_HV);
	KUNIT_EXPECT_EQ(test, delivers(test, BRANCH(ANY) | BRANCH(HV), record), vhe(test));
	KUNIT_EXPECT_FALSE(test, delivers(test, ANY_U, record));
}

static void cycle_counts_decode(struct kunit *test)
{
	static const u64 rows[][2] = {
		{ CYCLES(0, 255), 255 }, { CYCLES(1, 0), 256 }, { CYCLES(2, 244), 1000 },
		{ CYCLES(8, 255), 65408 }, { CYCLES(9, 0), 65535 }, { CYCLES(12, 255), 65535 },
		{ CYCLES(63, 255), 65535 }, { CYCLES_UNKNOWN, 0 },
	};

	for (int row = 0; row < ARRAY_SIZE(rows); row++)
		KUNIT_EXPECT_EQ(test, (u64)entry_for(test, ANY_U, in_user(B, rows[row][0])).cycles,
				rows[row][1]);
}

static void a_user_branch_to_any_address_stays_the_users(struct kunit *test)
{
	struct brbe_record abort = whole(0x2b, kernel_el(test), KERNEL_CODE, VECTORS + 0x400, 0);

	KUNIT_EXPECT_FALSE(test, delivers(test, ANY_K, whole(BR, 0, USER_CODE, 0, 0)));
	KUNIT_EXPECT_FALSE(test, delivers(test, ANY_K, whole(BR, 0, USER_CODE, KERNEL_CODE, 0)));
	KUNIT_EXPECT_EQ(test, entry_for(test, ANY_K, abort).from, 0);
	abort.target = VECTORS + 0x200;
	KUNIT_EXPECT_EQ(test, entry_for(test, ANY_K, abort).from, KERNEL_CODE);
}

static void a_masked_half_is_as_if_never_recorded(struct kunit *test)
{
	struct brbe_record shared[] = { return_to_user(), exception_from_user(test, SVC) };
	struct brbe_record alone[] = {
		{ .info = ERET << 8 | 2, .source = KERNEL_CODE },
		{ .info = SVC << 8 | kernel_el(test) << 6 | 1, .target = VECTORS + 0x400 },
	};
	struct perf_branch_entry expected[] = {
		{ .from = KERNEL_CODE, .type = PERF_BR_ERET, .predicted = 1 },
		{ .to = VECTORS + 0x400, .type = PERF_BR_SYSCALL, .priv = PERF_BR_PRIV_KERNEL },
	};

	KUNIT_ASSERT_EQ(test, build(test, ANY_K, 0, alone, 2), 2);
	KUNIT_EXPECT_MEMEQ(test, entries(test), expected, sizeof(expected));
	KUNIT_ASSERT_EQ(test, build(test, ANY_K, ANY_U, shared, 2), 2);
	KUNIT_EXPECT_MEMEQ(test, entries(test), expected, sizeof(expected));
}

static void cycles_of_filtered_records_are_carried(struct kunit *test)
{
	const struct brbe_record records[] = {
		in_user(B, CYCLES(0, 1)),
		in_user(BL, CYCLES(0, 2)), in_user(RET, CYCLES(0, 4)), in_user(B, CYCLES(0, 8)),
		in_user(BL, CYCLES(0, 16)), in_user(RET, CYCLES_UNKNOWN),
		in_user(BL, CYCLES(8, 0)), in_user(RET, CYCLES(8, 0)),
		in_user(BL, CYCLES(0, 32)),
	};
	static const int expected[] = { 2 + 4 + 8, 0, 65535, 0 };
	u64 calls = BRANCH(ANY_CALL) | BRANCH(USER);

	KUNIT_ASSERT_EQ(test, build(test, calls, ANY_U, records, ARRAY_SIZE(records)), 4);
	for (int i = 0; i < ARRAY_SIZE(expected); i++)
		KUNIT_EXPECT_EQ_MSG(test, (int)entries(test)[i].cycles, expected[i], "entry %d", i);
}

static void a_full_buffer_of_each_depth_keeps_its_order(struct kunit *test)
{
	struct brbe_record *records;

	records = kunit_kcalloc(test, BRBE_MAX_RECORDS, sizeof(*records), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, records);
	for (int i = 0; i < BRBE_MAX_RECORDS; i++)
		records[i] = whole(i % 2 ? RET : BL, kernel_el(test), KERNEL_CODE + i, KERNEL_CODE,
				   CYCLES(0, i + 1));

	for (unsigned int depth = 8; depth <= BRBE_MAX_RECORDS; depth *= 2) {
		KUNIT_EXPECT_EQ(test, brbe_depth_of(0x5000 | depth), depth);
		KUNIT_ASSERT_EQ(test, build(test, ANY_K, 0, records, depth), depth);
		for (unsigned int i = 0; i < depth; i++) {
			KUNIT_EXPECT_EQ(test, entries(test)[i].from, KERNEL_CODE + i);
			KUNIT_EXPECT_EQ(test, (unsigned int)entries(test)[i].cycles, i + 1);
		}

		KUNIT_ASSERT_EQ(test,
				build(test, BRANCH(CALL) | BRANCH(KERNEL), ANY_K, records, depth),
				depth / 2);
		KUNIT_EXPECT_EQ(test, (unsigned int)entries(test)[depth / 2 - 2].cycles,
				(depth - 3) + (depth - 2));
	}
}

static void an_unknown_buffer_is_not_used(struct kunit *test)
{
	static const u64 ids[] = { 0, 0x5004, 0x5030, 0x5080, 0x5140, 0x4040 };

	for (int i = 0; i < ARRAY_SIZE(ids); i++)
		KUNIT_EXPECT_EQ(test, brbe_depth_of(ids[i]), 0);
}

static void describe_mode(const bool *mode, char *description)
{
	strscpy(description, *mode ? "VHE" : "non-VHE", KUNIT_PARAM_DESC_SIZE);
}

static const bool modes[] = { false, true };
KUNIT_ARRAY_PARAM(mode, modes, describe_mode);

static int allocate_entries(struct kunit *test)
{
	test->priv = kunit_kcalloc(test, BRBE_MAX_RECORDS, sizeof(*entries(test)), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

static struct kunit_case brbe_decode_cases[] = {
	KUNIT_CASE_PARAM(controls_match_the_filter, mode_gen_params),
	KUNIT_CASE_PARAM(each_filter_delivers_its_types, mode_gen_params),
	KUNIT_CASE_PARAM(each_record_type_has_its_perf_type, mode_gen_params),
	KUNIT_CASE_PARAM(a_reused_entry_keeps_nothing, mode_gen_params),
	KUNIT_CASE_PARAM(el2_is_the_kernel_only_under_vhe, mode_gen_params),
	KUNIT_CASE_PARAM(cycle_counts_decode, mode_gen_params),
	KUNIT_CASE_PARAM(a_user_branch_to_any_address_stays_the_users, mode_gen_params),
	KUNIT_CASE_PARAM(a_masked_half_is_as_if_never_recorded, mode_gen_params),
	KUNIT_CASE_PARAM(cycles_of_filtered_records_are_carried, mode_gen_params),
	KUNIT_CASE_PARAM(a_full_buffer_of_each_depth_keeps_its_order, mode_gen_params),
	KUNIT_CASE(an_unknown_buffer_is_not_used),
	{}
};

static struct kunit_suite brbe_decode_suite = {
	.name = "brbe_decode",
	.init = allocate_entries,
	.test_cases = brbe_decode_cases,
};
kunit_test_suite(brbe_decode_suite);
