/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's state of the two units.
 */
#ifndef _X86_EVENTS_AMD_IBS_UNIT_H
#define _X86_EVENTS_AMD_IBS_UNIT_H

#include <linux/percpu.h>

#include "ibs.h"

/**
 * struct ibs_cpu_unit - one unit of one CPU, shared only with that CPU's NMI
 * @owned: an event of the unit's own PMU has been added
 * @event: the owner or borrower that the unit was last armed for
 * @armed: the hardware is counting, or holds a sample. Whoever clears this
 *	   owns the control register, and accounts for what it counted.
 * @borrower_left: stands in for a borrower's period_left, which is its counter's
 * @first_count: the value that the counter was armed with
 * @last_span: the current span ends the period, so its sample is wanted
 * @nmi_deadline: until this sched_clock(), a stop may explain one empty NMI
 * @suspended: system suspend disarmed the unit
 */
struct ibs_cpu_unit {
	bool owned;
	struct perf_event *event;
	bool armed;
	local64_t borrower_left;
	u8 first_count;
	bool last_span;
	u64 nmi_deadline;
	bool suspended;
};

DECLARE_PER_CPU(struct ibs_cpu_unit, ibs_cpu_units[IBS_NR_UNITS]);

static inline struct ibs_cpu_unit *ibs_this_cpu(const struct ibs_unit *unit)
{
	return this_cpu_ptr(&ibs_cpu_units[unit->kind]);
}

static inline local64_t *ibs_borrower_left(void)
{
	return &ibs_this_cpu(&ibs_units[IBS_OP])->borrower_left;
}

u64 ibs_begin_period(struct perf_event *event);
void ibs_arm(struct perf_event *event, u8 first_count);
bool ibs_account(const struct ibs_unit *unit, u64 ctl);
bool ibs_disarm(const struct ibs_unit *unit);
bool ibs_claim_late_nmi(u64 now);
void ibs_suspend_units(void);
void ibs_resume_units(void);

#endif /* _X86_EVENTS_AMD_IBS_UNIT_H */
