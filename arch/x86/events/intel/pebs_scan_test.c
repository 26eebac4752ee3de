// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests of the PEBS drain's logic, on hand-built buffers.
 */
#include <kunit/test.h>

#include "pebs_scan.h"

#define FORMAT_2_SIZE	192
#define FORMAT_3_SIZE	200

#define A		BIT_ULL(0)
#define B		BIT_ULL(1)
#define LOAD_LATENCY_A	BIT_ULL(32)
#define THRESHOLD	BIT_ULL(62)

static struct debug_store *empty_store(struct kunit *test, unsigned int record_size)
{
	struct debug_store *ds = kunit_kzalloc(test, sizeof(*ds), GFP_KERNEL);
	void *memory = kunit_kzalloc(test, PEBS_BUFFER_SIZE, GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, ds && memory);
	ds->pebs_buffer_base = (unsigned long)memory;
	ds->pebs_index = ds->pebs_buffer_base;
	ds->pebs_absolute_maximum = ds->pebs_index + rounddown(PEBS_BUFFER_SIZE, record_size);
	return ds;
}

static void append(struct debug_store *ds, unsigned int record_size, u64 status)
{
	*(u64 *)(unsigned long)(ds->pebs_index + 0x90) = status;
	ds->pebs_index += record_size;
}

static struct pebs_tally *tally(struct kunit *test, const struct debug_store *ds,
				unsigned int record_size, u64 counters)
{
	size_t size = X86_PMC_IDX_MAX * sizeof(struct pebs_tally);
	struct pebs_tally *tallies = kunit_kmalloc(test, size, GFP_KERNEL);
	int nr = pebs_count_records(ds, record_size);

	KUNIT_ASSERT_NOT_NULL(test, tallies);
	KUNIT_ASSERT_GE(test, nr, 0);
	/* As the last drain might have left them. */
	memset(tallies, 0x55, size);
	pebs_tally_records(&(struct pebs_buffer) {
		.first = (void *)(unsigned long)ds->pebs_buffer_base,
		.nr = nr,
		.record_size = record_size,
		.counters = counters,
		.exact_status = record_size == FORMAT_3_SIZE,
	}, tallies);
	return tallies;
}

struct scenario {
	const char *name;
	unsigned int record_size;
	u64 counters;
	unsigned int nr;
	u64 status[4];
	struct pebs_tally a, b;
};

static const struct scenario scenarios[] = {
	{ "empty", FORMAT_3_SIZE, A | B },
	{ "format 3 gives a shared record to both", FORMAT_3_SIZE, A | B,
	  3, { A, A | B, A }, { 3, 0 }, { 1, 0 } },
	{ "format 2 loses a shared record for both", FORMAT_2_SIZE, A | B,
	  4, { A, A | B, B, A }, { 2, 1 }, { 1, 1 } },
	{ "format 2 collides on every record", FORMAT_2_SIZE, A | B,
	  2, { A | B, A | B }, { 0, 2 }, { 0, 2 } },
	{ "stray bits are no collision", FORMAT_2_SIZE, A | B,
	  2, { A | BIT(2) | THRESHOLD, B | LOAD_LATENCY_A }, { 1, 0 }, { 1, 0 } },
	{ "stray bits alone are nobody's", FORMAT_3_SIZE, A | B, 2, { BIT(3), ~(A | B) } },
	{ "format 2, no status, one event", FORMAT_2_SIZE, B, 2, { 0, THRESHOLD }, {}, { 2, 0 } },
	{ "format 2, no status, two events", FORMAT_2_SIZE, A | B, 1, { 0 } },
	{ "format 3 never guesses", FORMAT_3_SIZE, A, 1, { 0 } },
	{ "no counter is enabled", FORMAT_2_SIZE, 0, 2, { 0, A } },
};

KUNIT_ARRAY_PARAM_DESC(scenario, scenarios, name);

static void records_find_their_counters(struct kunit *test)
{
	const struct scenario *scenario = test->param_value;
	struct debug_store *ds = empty_store(test, scenario->record_size);
	const struct pebs_tally *tallies;
	unsigned int idx;

	for (unsigned int index = 0; index < scenario->nr; index++)
		append(ds, scenario->record_size, scenario->status[index]);
	tallies = tally(test, ds, scenario->record_size, scenario->counters);

	for (idx = 0; idx < X86_PMC_IDX_MAX; idx++) {
		struct pebs_tally expected = { 0x55555555, 0x55555555 };

		if (scenario->counters & BIT_ULL(idx))
			expected = idx ? scenario->b : scenario->a;
		KUNIT_EXPECT_EQ_MSG(test, tallies[idx].samples, expected.samples, "bit %u", idx);
		KUNIT_EXPECT_EQ_MSG(test, tallies[idx].lost, expected.lost, "bit %u", idx);
	}
}

static unsigned int samples_when_full(struct kunit *test, unsigned int record_size, int idx)
{
	struct debug_store *ds = empty_store(test, record_size);

	while (ds->pebs_index < ds->pebs_absolute_maximum)
		append(ds, record_size, BIT_ULL(idx));
	return tally(test, ds, record_size, A | BIT_ULL(idx))[idx].samples;
}

static void a_full_buffer_is_read_to_its_end(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, samples_when_full(test, FORMAT_2_SIZE, 3), 341);
	KUNIT_EXPECT_EQ(test, samples_when_full(test, FORMAT_3_SIZE, 3), 327);
	KUNIT_EXPECT_EQ(test, samples_when_full(test, FORMAT_3_SIZE, INTEL_PMC_IDX_FIXED), 327);
}

static void an_index_out_of_bounds_is_refused(struct kunit *test)
{
	static const s64 offsets[] = {
		-FORMAT_3_SIZE, 8, 328 * FORMAT_3_SIZE, BIT_ULL(32) + FORMAT_3_SIZE
	};
	struct debug_store *ds = empty_store(test, FORMAT_3_SIZE);

	for (int each = 0; each < ARRAY_SIZE(offsets); each++) {
		ds->pebs_index = ds->pebs_buffer_base + offsets[each];
		KUNIT_EXPECT_EQ(test, pebs_count_records(ds, FORMAT_3_SIZE), -ERANGE);
	}
}

static struct kunit_case pebs_scan_cases[] = {
	KUNIT_CASE_PARAM(records_find_their_counters, scenario_gen_params),
	KUNIT_CASE(a_full_buffer_is_read_to_its_end),
	KUNIT_CASE(an_index_out_of_bounds_is_refused),
	{}
};

static struct kunit_suite pebs_scan_suite = {
	.name = "intel_pebs_scan",
	.test_cases = pebs_scan_cases,
};

kunit_test_suite(pebs_scan_suite);
