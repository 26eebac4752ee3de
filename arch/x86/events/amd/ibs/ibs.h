/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * AMD Instruction-Based Sampling.
 *
 * Each CPU has a fetch unit and an op unit. A unit counts up to its period,
 * tags one fetch or op, records what became of it, sets Val, stops, and raises
 * an NMI. Each unit is a PMU that runs one event at a time.
 *
 *   control.c	says what a period looks like in a control register
 *   decode.c	says what a sample's registers mean
 *   hardware.c	holds the description of this processor's units
 *   sample.c	reads a sample's registers and delivers it
 *   event.c	checks attributes
 *   sysfs.c	describes the PMUs to user space
 *   unit.c	arms and disarms the units, and keeps their counts
 *   precise.c	decides where a precise event of the core PMU goes
 *   borrow.c	lends the op unit to one that stays there
 *   pmu.c	adds, starts and stops events, and serves the NMI
 *   probe.c	wires up the NMI, hotplug and suspend
 */
#ifndef _X86_EVENTS_AMD_IBS_H
#define _X86_EVENTS_AMD_IBS_H

#include <linux/container_of.h>
#include <linux/perf_event.h>

#include "../../perf_event.h"
#include "decode.h"

#define AMD_EVENT_CYCLES	0x76
#define AMD_EVENT_RETIRED_OPS	0xc1

/* What became of a sample. */
enum ibs_outcome {
	IBS_DELIVERED,
	IBS_DROPPED,
	IBS_THROTTLED,	/* the event must stop */
};

struct ibs_unit {
	struct pmu pmu;
	enum ibs_kind kind;
	u32 ctl_msr;
	u64 enable;
	u64 valid;
};

extern struct ibs_hw ibs_hw;
extern struct ibs_unit ibs_units[IBS_NR_UNITS];
extern const struct attribute_group *ibs_fetch_groups[];
extern const struct attribute_group *ibs_op_groups[];

bool ibs_excludes_too_much(const struct perf_event_attr *attr);
bool ibs_hides_phys_addr(const struct perf_event *event);
int ibs_event_init(struct perf_event *event);
int ibs_check_period(struct perf_event *event, u64 period);

int ibs_register_pmus(void);
int ibs_handle_nmi(unsigned int type, struct pt_regs *regs);

void ibs_review_loan(void);
bool ibs_serve_borrower(struct perf_event *event, u64 ctl, struct pt_regs *regs);

enum ibs_outcome ibs_deliver(struct perf_event *event, u64 ctl, u64 period,
			     struct pt_regs *nmi_regs);

/* An event of an IBS PMU owns its unit. One of the core PMU borrows the op unit. */
static inline bool ibs_is_borrower(const struct perf_event *event)
{
	return event->pmu != &ibs_units[IBS_OP].pmu && event->pmu != &ibs_units[IBS_FETCH].pmu;
}

static inline struct ibs_unit *ibs_unit_of(const struct perf_event *event)
{
	if (ibs_is_borrower(event))
		return &ibs_units[IBS_OP];

	return container_of(event->pmu, struct ibs_unit, pmu);
}

/* The latency that the event's loads must exceed, or 0 to take every op. */
static inline unsigned int ibs_ldlat(const struct perf_event *event)
{
	return event->pmu == &ibs_units[IBS_OP].pmu ? event->attr.config1 & IBS_LDLAT_MASK : 0;
}

/* The op unit's options for a precise event of the core PMU. */
static inline u64 ibs_precise_options(const struct perf_event_attr *attr)
{
	return attr->config == AMD_EVENT_RETIRED_OPS ? IBS_OP_CNT_CTL : 0;
}

#endif /* _X86_EVENTS_AMD_IBS_H */
