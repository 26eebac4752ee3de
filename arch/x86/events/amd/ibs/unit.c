// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arming and disarming the two units, and keeping their counts.
 */
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include <asm/msr.h>

#include "unit.h"

/*
 * For this long after a stop, one NMI that no sample explains is taken for the
 * unit's own, which needs a few microseconds. It may really be somebody else's, and
 * frequency mode stops at every tick, so this must be a small part of a tick.
 */
#define IBS_LATE_NMI_NS		(100 * NSEC_PER_USEC)

/* The deadline during a stop, when the NMIs of both this stop and the last may land. */
#define IBS_STOPPING		U64_MAX

DEFINE_PER_CPU(struct ibs_cpu_unit, ibs_cpu_units[IBS_NR_UNITS]);

/* A borrower's hw_perf_event describes its counter, so these two are kept apart. */
static local64_t *ibs_period_left(struct perf_event *event)
{
	return ibs_is_borrower(event) ? ibs_borrower_left() : &event->hw.period_left;
}

static u64 ibs_options(const struct perf_event *event)
{
	return ibs_is_borrower(event) ? ibs_precise_options(&event->attr) : event->hw.config;
}

/* Returns the length of the new period. */
u64 ibs_begin_period(struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	/* Frequency mode can ask for any period. Let its estimate start from a real one. */
	hwc->sample_period = max(hwc->sample_period, ibs_min_period(ibs_unit_of(event)->kind));
	hwc->last_period = hwc->sample_period;
	return hwc->sample_period;
}

/* A period that is too long for the counter takes several spans. */
void ibs_arm(struct perf_event *event, u8 first_count)
{
	const struct ibs_unit *unit = ibs_unit_of(event);
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	local64_t *period_left = ibs_period_left(event);
	u64 left, span;

	if (local64_read(period_left) <= 0)
		local64_set(period_left, ibs_begin_period(event));

	left = local64_read(period_left);
	span = ibs_next_span(&ibs_hw, unit->kind, left);
	state->event = event;
	state->last_span = span >= left;
	state->first_count = first_count;

	/* An NMI that lands here finds En clear, and leaves the unit alone. */
	barrier();
	WRITE_ONCE(state->armed, true);
	wrmsrl(unit->ctl_msr, ibs_options(event) | unit->enable |
			      ibs_period_to_ctl(unit->kind, span) | (u64)first_count << 32);
}

/* Returns true if @ctl holds the sample that ends a period. */
bool ibs_account(const struct ibs_unit *unit, u64 ctl)
{
	u64 count = ibs_ctl_to_count(&ibs_hw, unit->kind, ctl);
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	struct perf_event *event = state->event;

	/* An aborted or filtered op restarts the counter, possibly below where it began. */
	count -= min_t(u64, count, state->first_count);
	if (!ibs_is_borrower(event))
		local64_add(count, &event->count);

	if ((ctl & unit->valid) && state->last_span) {
		local64_set(ibs_period_left(event), 0);
		return true;
	}

	local64_sub(count, ibs_period_left(event));
	return false;
}

/*
 * Returns true if the unit was armed.
 *
 * The hardware can set Val between our read and our write, and the write then
 * erases it. So we cannot know whether an armed unit has raised an NMI, and are
 * prepared to claim one. From the handler the unit is not armed, and owes none.
 */
bool ibs_disarm(const struct ibs_unit *unit)
{
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	bool may_owe_nmi = READ_ONCE(state->armed);
	bool armed;
	u64 ctl;

	if (may_owe_nmi)
		WRITE_ONCE(state->nmi_deadline, IBS_STOPPING);

	/* Up to here an NMI may still take a sample, and re-arm or throttle. */
	armed = xchg(&state->armed, false);
	if (armed) {
		rdmsrl(unit->ctl_msr, ctl);
		ibs_account(unit, ctl);
	}
	wrmsrl(unit->ctl_msr, 0);

	/* The time starts only now, since we may have been held up on the way here. */
	if (may_owe_nmi)
		WRITE_ONCE(state->nmi_deadline, sched_clock() + IBS_LATE_NMI_NS);
	return armed;
}

/*
 * NMI_LOCAL handlers are not told what the others did, so a counter's NMI can spend
 * a claim. That does no harm: the counters' handler then claims NMIs for far longer.
 */
bool ibs_claim_late_nmi(u64 now)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);
		u64 deadline = READ_ONCE(state->nmi_deadline);

		if (now >= deadline)
			continue;
		if (deadline != IBS_STOPPING)
			WRITE_ONCE(state->nmi_deadline, 0);
		return true;
	}
	return false;
}

/* The boot CPU keeps its events across suspend, but loses its registers. */
void ibs_suspend_units(void)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);

		state->suspended = ibs_disarm(&ibs_units[kind]);
	}
}

void ibs_resume_units(void)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);

		if (state->suspended)
			ibs_arm(state->event, 0);
	}
}
