// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first pass over a PEBS buffer.
 */
#include "pebs_scan.h"

/* Returns how many records @ds holds, or -ERANGE if its index cannot be trusted. */
int pebs_count_records(const struct debug_store *ds, unsigned int record_size)
{
	u64 index = READ_ONCE(ds->pebs_index);
	unsigned int bytes = index - ds->pebs_buffer_base;

	if (index < ds->pebs_buffer_base || index > ds->pebs_absolute_maximum ||
	    bytes % record_size)
		return -ERANGE;
	return bytes / record_size;
}

/* Fills in the tally of each counter in buffer->counters, and leaves the others alone. */
void pebs_tally_records(const struct pebs_buffer *buffer,
			struct pebs_tally tallies[X86_PMC_IDX_MAX])
{
	unsigned int idx;

	for_each_pebs_counter(idx, buffer->counters)
		tallies[idx] = (struct pebs_tally) {};

	for (unsigned int index = 0; index < buffer->nr; index++) {
		u64 claimants = pebs_claimants(buffer, pebs_record(buffer, index));
		bool collided = pebs_collided(buffer, claimants);

		for_each_pebs_counter(idx, claimants) {
			if (collided)
				tallies[idx].lost++;
			else
				tallies[idx].samples++;
		}
	}
}
