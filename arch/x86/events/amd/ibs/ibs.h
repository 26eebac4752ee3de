/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * AMD Instruction-Based Sampling.
 *
 * Each CPU has a fetch unit and an op unit. A unit counts up to its period,
 * tags one fetch or op, records what became of it, sets Val, stops, and raises
 * an NMI. Each unit is a PMU that runs one event at a time.
 *
 *   probe.c	finds the hardware, and wires up the NMI, hotplug and suspend
 *   event.c	checks attributes
 *   unit.c	starts and stops the units, keeps their counts and serves the NMI
 *   sample.c	reads a sample's registers and delivers it
 *   decode.c	says what the register values mean
 *   sysfs.c	describes the PMUs to user space
 */
#ifndef _X86_EVENTS_AMD_IBS_H
#define _X86_EVENTS_AMD_IBS_H

#include <linux/container_of.h>
#include <linux/perf_event.h>

#include "decode.h"

/* In hw_perf_event::flags: whoever opened the event may not see physical addresses. */
#define IBS_HIDE_PHYS_ADDR	BIT(0)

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

static inline struct ibs_unit *ibs_unit_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct ibs_unit, pmu);
}

/* The latency that the event's loads must exceed, or 0 to take every op. */
static inline unsigned int ibs_ldlat(const struct perf_event *event)
{
	return ibs_unit_of(event)->kind == IBS_OP ? event->attr.config1 & IBS_LDLAT_MASK : 0;
}

int ibs_event_init(struct perf_event *event);
int ibs_check_period(struct perf_event *event, u64 period);

int ibs_handle_nmi(unsigned int type, struct pt_regs *regs);
int ibs_handle_unknown_nmi(unsigned int type, struct pt_regs *regs);
void ibs_suspend_units(void);
void ibs_resume_units(void);

int ibs_deliver(struct perf_event *event, u64 ctl, u64 period, struct pt_regs *nmi_regs);

#endif /* _X86_EVENTS_AMD_IBS_H */
