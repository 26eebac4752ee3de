/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pure functions between BRBE register values and perf's terms. None of them
 * touches the hardware or asks about the running CPU.
 */
#ifndef _ARM64_EVENTS_BRBE_DECODE_H
#define _ARM64_EVENTS_BRBE_DECODE_H

#include <linux/perf_event.h>
#include <linux/types.h>

#include <asm/brbe.h>

#define BRBE_MAX_RECORDS	64

struct brbe_record {
	u64 info;
	u64 source;
	u64 target;
};

/* What to record, as bits of the two control registers. Events' controls can be ORed. */
struct brbe_controls {
	u64 brbcr;
	u64 brbfcr;
};

/**
 * struct brbe_stack_builder - turns records into one event's branch entries
 * @wanted: the event's controls
 * @recorded: all the controls that the records were made under, @wanted among them
 * @vhe: EL2 is the kernel
 * @entries: receives the entries
 * @nr: how many there are so far
 * @cycles: from the newest record left out, or the last entry's own, up to that entry
 * @cycles_known: no record in that stretch lacked a count
 *
 * Set the first four members, and zero the rest.
 */
struct brbe_stack_builder {
	struct brbe_controls wanted;
	struct brbe_controls recorded;
	bool vhe;
	struct perf_branch_entry *entries;
	unsigned int nr;
	u64 cycles;
	bool cycles_known;
};

unsigned int brbe_depth_of(u64 brbidr0);
const char *brbe_refusal(const struct perf_event_attr *attr);
u64 brbe_filter_of(const struct perf_event_attr *attr);
struct brbe_controls brbe_controls_for(u64 branch_sample_type, bool vhe);

void brbe_stack_add(struct brbe_stack_builder *builder, const struct brbe_record *record);
unsigned int brbe_stack_finish(struct brbe_stack_builder *builder);

#endif /* _ARM64_EVENTS_BRBE_DECODE_H */
