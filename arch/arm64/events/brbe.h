/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Branch Record Buffer Extension.
 *
 *   brbe.c		runs each CPU's buffer for the events that share it
 *   brbe_decode.c	says what the register values mean
 *   brbe_sysfs.c	describes the buffer to user space
 */
#ifndef _ARM64_EVENTS_BRBE_H
#define _ARM64_EVENTS_BRBE_H

#include <linux/perf/arm_brbe.h>
#include <linux/perf/arm_pmu.h>

#include "brbe_decode.h"

extern const struct attribute_group *brbe_attr_groups[];

unsigned int brbe_pmu_depth(const struct arm_pmu *pmu);

#endif /* _ARM64_EVENTS_BRBE_H */
