// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running the two units: arming, counting, stopping and the NMI.
 */
#include <linux/jiffies.h>
#include <linux/kprobes.h>
#include <linux/percpu.h>
#include <linux/sched/clock.h>

#include <asm/hardirq.h>
#include <asm/msr.h>

#include "ibs.h"

/*
 * Hardware needs microseconds, but a virtual CPU can lose far longer. The limit
 * only keeps a stop long past from hiding somebody else's unknown NMI.
 */
#define IBS_LATE_NMI_JIFFIES	HZ

/*
 * A stop leaves at most one NMI on its way. But NMI_LOCAL handlers are not told
 * what the others did, so a counter's NMI can spend the claim to it. A second
 * claim is therefore kept for an NMI that nobody at all has wanted. That alone
 * will not do, since some watchdogs panic at the sight of one.
 */
#define IBS_CLAIM_LOCAL		2
#define IBS_CLAIM_UNKNOWN	1

/**
 * struct ibs_cpu_unit - one unit of one CPU, shared only with that CPU's NMI
 * @event: the event that has the unit
 * @armed: the hardware is counting, or holds a sample. Whoever clears this
 *	   owns the control register, and accounts for what it counted.
 * @first_count: the value that the counter was armed with
 * @last_span: the current span ends the period, so its sample is wanted
 * @nmi_claims: how many empty NMIs a stop may yet explain
 * @nmi_deadline: when to give up on that NMI, in jiffies
 * @suspended: system suspend stopped @event
 */
struct ibs_cpu_unit {
	struct perf_event *event;
	bool armed;
	u8 first_count;
	bool last_span;
	u8 nmi_claims;
	unsigned long nmi_deadline;
	bool suspended;
};

static DEFINE_PER_CPU(struct ibs_cpu_unit, ibs_cpu_units[IBS_NR_UNITS]);

static struct ibs_cpu_unit *ibs_this_cpu(const struct ibs_unit *unit)
{
	return this_cpu_ptr(&ibs_cpu_units[unit->kind]);
}

static void ibs_begin_period(struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	/* Frequency mode can ask for any period. Let its estimate start from a real one. */
	hwc->sample_period = max(hwc->sample_period, ibs_min_period(ibs_unit_of(event)->kind));
	hwc->last_period = hwc->sample_period;
	local64_set(&hwc->period_left, hwc->sample_period);
}

/* A period that is too long for the counter takes several spans. */
static void ibs_arm(struct perf_event *event, u8 first_count)
{
	const struct ibs_unit *unit = ibs_unit_of(event);
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	struct hw_perf_event *hwc = &event->hw;
	u64 left, span;

	if (local64_read(&hwc->period_left) <= 0)
		ibs_begin_period(event);

	left = local64_read(&hwc->period_left);
	span = ibs_next_span(&ibs_hw, unit->kind, left);
	state->last_span = span >= left;
	state->first_count = first_count;

	/* An NMI that lands here finds En clear, and leaves the unit alone. */
	barrier();
	WRITE_ONCE(state->armed, true);
	wrmsrl(unit->ctl_msr, hwc->config | unit->enable | ibs_period_to_ctl(unit->kind, span) |
			      (u64)first_count << 32);
}

/* Returns true if @ctl holds the sample that ends a period. */
static bool ibs_account(struct perf_event *event, u64 ctl)
{
	const struct ibs_unit *unit = ibs_unit_of(event);
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	u64 count = ibs_ctl_to_count(&ibs_hw, unit->kind, ctl);

	/* An aborted or filtered op restarts the counter, possibly below where it began. */
	count -= min_t(u64, count, state->first_count);
	local64_add(count, &event->count);

	if ((ctl & unit->valid) && state->last_span) {
		local64_set(&event->hw.period_left, 0);
		return true;
	}

	local64_sub(count, &event->hw.period_left);
	return false;
}

static void ibs_start(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	event->hw.state = 0;
	ibs_arm(event, 0);
	perf_event_update_userpage(event);
}

/*
 * The hardware can set Val between our read and our write, and the write then
 * erases it. So we cannot know whether an armed unit has raised an NMI, and are
 * prepared to claim one. From the handler the unit is not armed, and owes none.
 */
static void ibs_stop(struct perf_event *event, int flags)
{
	const struct ibs_unit *unit = ibs_unit_of(event);
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	u64 ctl;

	if (READ_ONCE(state->armed)) {
		WRITE_ONCE(state->nmi_deadline, jiffies + IBS_LATE_NMI_JIFFIES);
		WRITE_ONCE(state->nmi_claims, IBS_CLAIM_LOCAL);
	}

	/* Up to here an NMI may still take a sample, and re-arm or throttle. */
	if (xchg(&state->armed, false)) {
		rdmsrl(unit->ctl_msr, ctl);
		ibs_account(event, ctl);
	}

	wrmsrl(unit->ctl_msr, 0);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int ibs_add(struct perf_event *event, int flags)
{
	struct ibs_cpu_unit *state = ibs_this_cpu(ibs_unit_of(event));

	if (state->event)
		return -ENOSPC;

	state->event = event;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		ibs_start(event, PERF_EF_RELOAD);
	return 0;
}

static void ibs_del(struct perf_event *event, int flags)
{
	ibs_stop(event, PERF_EF_UPDATE);
	ibs_this_cpu(ibs_unit_of(event))->event = NULL;
	perf_event_update_userpage(event);
}

/* The count moves at each NMI and stop. Reading in between would race with both. */
static void ibs_read(struct perf_event *event)
{
}

/*
 * Counting ops, a fixed period can stay in step with a loop and tag the same op
 * for ever. A sample leaves random bits in CurCnt to start the next one from.
 */
static u8 ibs_jitter(const struct ibs_unit *unit, u64 ctl)
{
	if (unit->kind != IBS_OP || !(ctl & IBS_OP_CNT_CTL) || !(ibs_hw.caps & IBS_CAPS_RDWROPCNT))
		return 0;

	return (ctl & IBS_OP_CUR_CNT_RAND) >> 32;
}

static bool ibs_serve(const struct ibs_unit *unit, struct pt_regs *regs)
{
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	struct perf_event *event;
	u64 ctl, period;

	if (!READ_ONCE(state->armed))
		return false;

	/* Val without En is left from before the last stop, and not this event's. */
	rdmsrl(unit->ctl_msr, ctl);
	if (!(ctl & unit->valid) || !(ctl & unit->enable))
		return false;

	WRITE_ONCE(state->armed, false);
	event = state->event;
	period = event->hw.last_period;

	if (ibs_account(event, ctl) && ibs_deliver(event, ctl, period, regs))
		ibs_stop(event, 0);

	/* In frequency mode, the core may have stopped and started the event meanwhile. */
	if (!state->armed && !(event->hw.state & PERF_HES_STOPPED)) {
		if (unit->kind == IBS_FETCH && ibs_hw.fetch_reload_on_enable)
			wrmsrl(unit->ctl_msr, 0);
		ibs_arm(event, ibs_jitter(unit, ctl));
	}
	return true;
}

static bool ibs_claim_late_nmi(u8 claim)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);

		if (READ_ONCE(state->nmi_claims) != claim)
			continue;
		WRITE_ONCE(state->nmi_claims, claim - 1);
		if (time_before(jiffies, READ_ONCE(state->nmi_deadline)))
			return true;
	}
	return false;
}

int ibs_handle_unknown_nmi(unsigned int type, struct pt_regs *regs)
{
	return ibs_claim_late_nmi(IBS_CLAIM_UNKNOWN);
}
NOKPROBE_SYMBOL(ibs_handle_unknown_nmi);

/*
 * Returns the number of units served: after more than one, the NMI core forgives
 * the empty NMI that follows. A claim is spent only on an NMI that no IBS
 * sample explains, or one unit's sample would use up the other's claim.
 */
int ibs_handle_nmi(unsigned int type, struct pt_regs *regs)
{
	u64 start = sched_clock();
	int served;

	served = ibs_serve(&ibs_units[IBS_FETCH], regs);
	served += ibs_serve(&ibs_units[IBS_OP], regs);
	if (!served)
		return ibs_claim_late_nmi(IBS_CLAIM_LOCAL);

	inc_irq_stat(apic_perf_irqs);
	perf_sample_event_took(sched_clock() - start);
	return served;
}
NOKPROBE_SYMBOL(ibs_handle_nmi);

/* The boot CPU keeps its events across suspend, but loses its registers. */
void ibs_suspend_units(void)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);

		state->suspended = READ_ONCE(state->armed);
		if (state->suspended)
			ibs_stop(state->event, PERF_EF_UPDATE);
	}
}

void ibs_resume_units(void)
{
	for (int kind = 0; kind < IBS_NR_UNITS; kind++) {
		struct ibs_cpu_unit *state = ibs_this_cpu(&ibs_units[kind]);

		if (state->suspended)
			ibs_start(state->event, PERF_EF_RELOAD);
	}
}

#define IBS_PMU(pmu_name, groups) {		\
	.name		= pmu_name,		\
	.attr_groups	= groups,		\
	.task_ctx_nr	= perf_hw_context,	\
	.event_init	= ibs_event_init,	\
	.check_period	= ibs_check_period,	\
	.add		= ibs_add,		\
	.del		= ibs_del,		\
	.start		= ibs_start,		\
	.stop		= ibs_stop,		\
	.read		= ibs_read,		\
}

struct ibs_unit ibs_units[IBS_NR_UNITS] = {
	[IBS_FETCH] = {
		.pmu		= IBS_PMU("ibs_fetch", ibs_fetch_groups),
		.kind		= IBS_FETCH,
		.ctl_msr	= MSR_AMD64_IBSFETCHCTL,
		.enable		= IBS_FETCH_ENABLE,
		.valid		= IBS_FETCH_VAL,
	},
	[IBS_OP] = {
		.pmu		= IBS_PMU("ibs_op", ibs_op_groups),
		.kind		= IBS_OP,
		.ctl_msr	= MSR_AMD64_IBSOPCTL,
		.enable		= IBS_OP_ENABLE,
		.valid		= IBS_OP_VAL,
	},
};
