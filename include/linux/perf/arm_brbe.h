/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Branch stacks for the Arm PMU, from the Branch Record Buffer Extension.
 */
#ifndef _LINUX_PERF_ARM_BRBE_H
#define _LINUX_PERF_ARM_BRBE_H

#include <linux/errno.h>

struct arm_pmu;
struct perf_event;
struct perf_sample_data;

#ifdef CONFIG_ARM64_BRBE

void brbe_attach(struct arm_pmu *pmu);
void brbe_reset(void);
void brbe_resume(struct arm_pmu *pmu);

/* For events that have a branch stack. */
int brbe_event_init(struct perf_event *event);
void brbe_add(struct perf_event *event);
void brbe_del(struct perf_event *event);
void brbe_save_stack(struct perf_event *event, struct perf_sample_data *data);

#else

static inline void brbe_attach(struct arm_pmu *pmu) { }
static inline void brbe_reset(void) { }
static inline void brbe_resume(struct arm_pmu *pmu) { }

static inline int brbe_event_init(struct perf_event *event)
{
	return -EOPNOTSUPP;
}

static inline void brbe_add(struct perf_event *event) { }
static inline void brbe_del(struct perf_event *event) { }
static inline void brbe_save_stack(struct perf_event *event, struct perf_sample_data *data) { }

#endif /* CONFIG_ARM64_BRBE */

#endif /* _LINUX_PERF_ARM_BRBE_H */
