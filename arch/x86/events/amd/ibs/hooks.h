/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the default IBS driver and the core PMU call in the driver for Zen.
 */
#ifndef _X86_EVENTS_AMD_IBS_HOOKS_H
#define _X86_EVENTS_AMD_IBS_HOOKS_H

#include <asm/cpufeature.h>

struct perf_event;

/* Older parts need northbridge set-up and workarounds that only the default driver has. */
#define IBS_FIRST_ZEN_FAMILY	0x17

extern bool ibs_default_forced;

/* Constant once the command line has been read. */
static inline bool ibs_zen_chosen(void)
{
	return IS_ENABLED(CONFIG_PERF_EVENTS_AMD_IBS) && cpu_feature_enabled(X86_FEATURE_IBS) &&
	       boot_cpu_data.x86 >= IBS_FIRST_ZEN_FAMILY && !ibs_default_forced;
}

int ibs_zen_init(u32 caps);
int ibs_zen_forward_event(struct perf_event *event);

void __ibs_begin_loan(void);
void __ibs_end_loan(void);

/* Call this when the events have their counters, just before enabling them all. */
static inline void ibs_begin_loan(void)
{
	if (ibs_zen_chosen())
		__ibs_begin_loan();
}

/* Call this just after disabling them all. */
static inline void ibs_end_loan(void)
{
	if (ibs_zen_chosen())
		__ibs_end_loan();
}

#endif /* _X86_EVENTS_AMD_IBS_HOOKS_H */
