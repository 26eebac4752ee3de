// SPDX-License-Identifier: GPL-2.0-only
/*
 * Offering the buffer to a PMU and its events.
 */
#define pr_fmt(fmt) "brbe: " fmt

#include <linux/static_call.h>

#include "brbe.h"

/* The deepest buffer among those of the PMU's CPUs that have been online. */
unsigned int brbe_pmu_depth(const struct arm_pmu *pmu)
{
	unsigned int depth = 0;
	int cpu;

	for_each_cpu(cpu, &pmu->supported_cpus)
		depth = max(depth, READ_ONCE(per_cpu(brbe_cpus, cpu).depth));
	return depth;
}

/* On the way out too, because an NMI in mid-switch already belongs to the next task. */
static void brbe_sched_task(struct perf_event_pmu_context *ctx, struct task_struct *task,
			    bool sched_in)
{
	this_cpu_ptr(&brbe_cpus)->stale = true;
}

int brbe_event_init(struct perf_event *event)
{
	const char *refusal = "no CPU of this PMU records branches";

	if (brbe_pmu_depth(to_arm_pmu(event->pmu)))
		refusal = brbe_refusal(&event->attr);
	if (refusal) {
		pr_debug("event refused: %s\n", refusal);
		return -EOPNOTSUPP;
	}

	event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

/* Before the PMU is registered, which resets each of its CPUs. */
void brbe_attach(struct arm_pmu *pmu)
{
	pmu->pmu.sched_task = brbe_sched_task;
	pmu->pmu.attr_update = brbe_attr_groups;
	static_call_update(perf_snapshot_branch_stack, brbe_snapshot);
}
