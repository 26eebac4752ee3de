/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whose records a PEBS buffer of format 2 or 3 holds. These functions neither
 * touch the hardware nor ask about the running CPU.
 */
#ifndef _X86_EVENTS_INTEL_PEBS_SCAN_H
#define _X86_EVENTS_INTEL_PEBS_SCAN_H

#include <linux/bitops.h>

#include "../perf_event.h"

/**
 * struct pebs_buffer - the records to be drained
 * @first: the oldest. A format 2 record lacks the last member, the TSC.
 * @nr: how many there are
 * @record_size: the distance between them
 * @counters: the counters that PEBS is enabled on, as bits of GLOBAL_STATUS
 * @exact_status: a record names just the counters that it belongs to (format 3),
 *		  rather than all that had overflowed when it was written
 */
struct pebs_buffer {
	const void *first;
	unsigned int nr;
	unsigned int record_size;
	u64 counters;
	bool exact_status;
};

/**
 * struct pebs_tally - one counter's share of a buffer
 * @samples: records that are its own
 * @lost: records that it and another counter may each have caused
 */
struct pebs_tally {
	unsigned int samples;
	unsigned int lost;
};

static inline const struct pebs_record_skl *pebs_record(const struct pebs_buffer *buffer,
							unsigned int index)
{
	return buffer->first + index * buffer->record_size;
}

/* The counters that a record may belong to. */
static inline u64 pebs_claimants(const struct pebs_buffer *buffer,
				 const struct pebs_record_skl *record)
{
	u64 claimants = record->status & buffer->counters;

	/* An acknowledge can clear the status just before format 2 copies it. */
	if (!claimants && !buffer->exact_status && !(buffer->counters & (buffer->counters - 1)))
		return buffer->counters;
	return claimants;
}

static inline bool pebs_collided(const struct pebs_buffer *buffer, u64 claimants)
{
	return !buffer->exact_status && (claimants & (claimants - 1));
}

/* Like for_each_set_bit(), but for a value, and with no call for each bit. */
#define for_each_pebs_counter(idx, counters) \
	for (u64 __rest = (counters); __rest && ((idx) = __ffs64(__rest), true); \
	     __rest &= __rest - 1)

int pebs_count_records(const struct debug_store *ds, unsigned int record_size);
void pebs_tally_records(const struct pebs_buffer *buffer,
			struct pebs_tally tallies[X86_PMC_IDX_MAX]);

#endif /* _X86_EVENTS_INTEL_PEBS_SCAN_H */
