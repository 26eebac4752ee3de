// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a precise event of the core PMU goes: to ibs_op, or to a counter and a loan.
 */
#include "hooks.h"
#include "ibs.h"

static bool ibs_can_count(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		return attr->config == AMD_EVENT_CYCLES || attr->config == AMD_EVENT_RETIRED_OPS;

	return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

/*
 * The default driver refuses every exclude flag, and perf's "cycles:P" then falls
 * back to a core counter. Its users rely on that, to have it in a group or to run
 * two profilers, so such an event must stay in the core PMU. One that the unit
 * could never sample for is forwarded, to be refused there.
 */
static bool ibs_should_borrow(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	/* Its parent stayed, and may have been given any period since. */
	if (event->parent)
		return true;

	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv &&
	    !attr->exclude_guest)
		return false;

	return is_sampling_event(event) && !has_branch_stack(event) &&
	       !ibs_excludes_too_much(attr) &&
	       (attr->freq || attr->sample_period >= ibs_min_period(IBS_OP));
}

static int ibs_init_borrower(struct perf_event *event)
{
	unsigned int precise_ip = event->attr.precise_ip;
	int err;

	/* Its counter is an ordinary one, and x86 would take precise_ip to mean PEBS. */
	event->attr.precise_ip = 0;
	err = x86_pmu.hw_config(event);
	event->attr.precise_ip = precise_ip;

	if (ibs_hides_phys_addr(event))
		event->hw.flags |= PERF_X86_EVENT_IBS_NO_PHYS;
	return err;
}

/*
 * The core counters have skid, so their driver offers us each precise event.
 * Returns 0 for one that stays with them, and is ready to run. -ENOENT makes
 * the perf core try again with whatever attr.type then holds.
 */
int ibs_zen_forward_event(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	/* Level 3 also promises no sampling bias, and aborted ops cause some. */
	if (!attr->precise_ip || attr->precise_ip > 2)
		return -EOPNOTSUPP;
	if (!ibs_can_count(attr))
		return -ENOENT;
	if (ibs_should_borrow(event))
		return ibs_init_borrower(event);

	attr->config = ibs_precise_options(attr);
	attr->type = ibs_units[IBS_OP].pmu.type;
	return -ENOENT;
}
