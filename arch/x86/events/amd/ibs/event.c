// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which events IBS accepts.
 */
#include "ibs.h"

/*
 * The units cannot filter. Software drops samples by privilege level and for
 * exclude_guest, whether or not "swfilt" asks for that.
 */
bool ibs_excludes_too_much(const struct perf_event_attr *attr)
{
	return attr->exclude_idle || attr->exclude_host;
}

/* Decided at open: neither the NMI nor a task that inherits the event is the opener. */
bool ibs_hides_phys_addr(const struct perf_event *event)
{
	if (event->parent)
		return event->parent->hw.flags & PERF_X86_EVENT_IBS_NO_PHYS;
	return (event->attr.sample_type & PERF_SAMPLE_RAW) && perf_allow_kernel();
}

/* Such a group could never be scheduled. */
static bool ibs_group_has_unit(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;

	if (leader == event)
		return false;
	if (leader->pmu == event->pmu)
		return true;

	for_each_sibling_event(sibling, leader) {
		if (sibling->pmu == event->pmu)
			return true;
	}
	return false;
}

/* The period comes from sample_period or from MaxCnt in config, never both. */
static int ibs_init_period(struct perf_event *event, enum ibs_kind kind)
{
	u64 period = ibs_ctl_to_period(kind, event->attr.config);
	struct hw_perf_event *hwc = &event->hw;

	if (event->attr.freq) {
		if (period || !event->attr.sample_freq)
			return -EINVAL;
		/* An inherited event keeps its parent's estimate; a new one starts from 1. */
		period = max(hwc->sample_period, ibs_min_period(kind));
	} else {
		if (period && event->attr.sample_period)
			return -EINVAL;
		period = period ?: round_down(event->attr.sample_period, IBS_PERIOD_STEP);
		if (period < ibs_min_period(kind))
			return -EINVAL;

		/* Children are initialised from this attr, and must not find both. */
		event->attr.config &= ibs_option_mask(&ibs_hw, kind);
		event->attr.sample_period = period;
	}

	hwc->sample_period = period;
	hwc->last_period = period;
	local64_set(&hwc->period_left, period);
	return 0;
}

int ibs_event_init(struct perf_event *event)
{
	enum ibs_kind kind = ibs_unit_of(event)->kind;
	u64 period_mask = ibs_period_to_ctl(kind, ibs_max_period(&ibs_hw, kind));
	u64 option_mask = ibs_option_mask(&ibs_hw, kind);
	unsigned int ldlat = ibs_ldlat(event);

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->attr.config & ~(option_mask | period_mask))
		return -EINVAL;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	if (ibs_excludes_too_much(&event->attr) || ibs_group_has_unit(event))
		return -EINVAL;
	if (ldlat && (!(ibs_hw.caps & IBS_CAPS_LOAD_LATENCY) ||
		      ldlat < IBS_LDLAT_STEP || ldlat > IBS_LDLAT_MAX))
		return -EINVAL;

	event->hw.config = event->attr.config & option_mask;
	if (ldlat)
		event->hw.config |= ibs_ldlat_to_ctl(&ibs_hw, ldlat);
	event->hw.flags = ibs_hides_phys_addr(event) ? PERF_X86_EVENT_IBS_NO_PHYS : 0;
	return ibs_init_period(event, kind);
}

int ibs_check_period(struct perf_event *event, u64 period)
{
	if (period < ibs_min_period(ibs_unit_of(event)->kind) || period % IBS_PERIOD_STEP)
		return -EINVAL;

	return 0;
}
