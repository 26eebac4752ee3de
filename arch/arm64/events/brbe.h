/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Branch Record Buffer Extension.
 *
 *   brbe.c		runs each CPU's buffer for the events that share it
 *   brbe_decode.c	says what the register values mean
 *   brbe_pmu.c		offers it to a PMU and its events
 *   brbe_snapshot.c	reads it for a BPF program
 *   brbe_sysfs.c	describes the buffer to user space
 */
#ifndef _ARM64_EVENTS_BRBE_H
#define _ARM64_EVENTS_BRBE_H

#include <linux/percpu.h>
#include <linux/perf/arm_brbe.h>
#include <linux/perf/arm_pmu.h>

#include <asm/barrier.h>

#include "brbe_decode.h"

/**
 * struct brbe_cpu - one CPU's buffer
 * @depth: its number of records, or 0 if this CPU has none
 * @users: the installed events that want branches
 * @controls: what the hardware is set to record
 * @recorded: all that it has been set to since it was last emptied
 * @exec_id: which of its programs the task was running then
 * @users_changed: @controls may not be what the users want
 * @stale: the records are of no use to the next sample
 * @captured: @records are from the interrupt that is being handled
 * @nr_records: how many of them are valid
 * @records: a copy of the buffer, youngest first
 * @stack: the sample's branch stack
 * @stack_bytes: room for its entries
 */
struct brbe_cpu {
	unsigned int depth;
	unsigned int users;
	struct brbe_controls controls;
	struct brbe_controls recorded;
	u64 exec_id;
	bool users_changed;
	bool stale;
	bool captured;
	unsigned int nr_records;
	struct brbe_record records[BRBE_MAX_RECORDS];
	union {
		struct perf_branch_stack stack;
		u8 stack_bytes[struct_size_t(struct perf_branch_stack, entries, BRBE_MAX_RECORDS)];
	};
};

DECLARE_PER_CPU(struct brbe_cpu, brbe_cpus);
extern const struct attribute_group *brbe_attr_groups[];

void brbe_invalidate(struct brbe_cpu *brbe);
bool brbe_read_record(unsigned int index, u64 brbfcr, struct brbe_record *record);
bool brbe_overflow_pending(void);
int brbe_snapshot(struct perf_branch_entry *entries, unsigned int capacity);
unsigned int brbe_pmu_depth(const struct arm_pmu *pmu);

/*
 * Holds the records still with the first bank selected, and returns BRBFCR_EL1
 * as it was. If the kernel is not being recorded they are still already, and
 * the history can go on afterwards.
 */
static __always_inline u64 brbe_hold(const struct brbe_cpu *brbe, u64 *held)
{
	u64 found = read_sysreg_s(SYS_BRBFCR_EL1);

	*held = found & ~BRBFCR_BANK;
	if (brbe->controls.brbcr & BRBCR_ExBRE)
		*held |= BRBFCR_PAUSED;

	if (*held != found) {
		write_sysreg_s(*held, SYS_BRBFCR_EL1);
		isb();
	}
	return found;
}

#endif /* _ARM64_EVENTS_BRBE_H */
