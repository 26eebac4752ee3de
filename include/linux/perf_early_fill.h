/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sample fields that a PMU driver can hand to the perf core.
 *
 * Call the perf_sample_save_*() helpers between perf_sample_data_init() and
 * perf_event_overflow(). The core neither recomputes nor overwrites a saved
 * field. Saving zero reports "unknown"; to get the core's page-table walk
 * instead, save nothing.
 */
#ifndef _LINUX_PERF_EARLY_FILL_H
#define _LINUX_PERF_EARLY_FILL_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/perf_event.h>

/* The fields that come from the page tables unless the driver saved them. */
#define PERF_SAMPLE_PAGE_FIELDS \
	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

/* For perf_sample_data::sample_flags alone; user space never sees or sets it. */
#define PERF_SAMPLE_FLAG_HW_IDX		BIT_ULL(63)
static_assert(PERF_SAMPLE_MAX <= PERF_SAMPLE_FLAG_HW_IDX);

#define PERF_HW_IDX_UNKNOWN		(-1ULL)

static inline void perf_sample_save_phys_addr(struct perf_sample_data *data,
					      phys_addr_t phys_addr)
{
	data->phys_addr = phys_addr;
	data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
}

/* Both sizes are in bytes, and of the page-table leaf rather than a TLB entry. */
static inline void perf_sample_save_data_page_size(struct perf_sample_data *data, u64 size)
{
	data->data_page_size = size;
	data->sample_flags |= PERF_SAMPLE_DATA_PAGE_SIZE;
}

static inline void perf_sample_save_code_page_size(struct perf_sample_data *data, u64 size)
{
	data->code_page_size = size;
	data->sample_flags |= PERF_SAMPLE_CODE_PAGE_SIZE;
}

/* Outranks perf_branch_stack::hw_idx, so that samples can share one stack. */
static inline void perf_sample_save_hw_idx(struct perf_sample_data *data, u64 hw_idx)
{
	data->br_hw_idx = hw_idx;
	data->sample_flags |= PERF_SAMPLE_FLAG_HW_IDX;
}

/* The rest is for the core. */

static inline u64 perf_sample_hw_idx(const struct perf_sample_data *data)
{
	if (data->sample_flags & PERF_SAMPLE_FLAG_HW_IDX)
		return data->br_hw_idx;

	return data->br_stack ? data->br_stack->hw_idx : PERF_HW_IDX_UNKNOWN;
}

#ifdef CONFIG_PERF_EARLY_FILL
u64 perf_sample_walk_pages(struct perf_sample_data *data, u64 missing);
#else
static inline u64 perf_sample_walk_pages(struct perf_sample_data *data, u64 missing)
{
	return 0;
}
#endif

#endif /* _LINUX_PERF_EARLY_FILL_H */
