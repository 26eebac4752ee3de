// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ibs_fetch and ibs_op PMUs, and their NMI.
 */
#include <linux/kprobes.h>
#include <linux/sched/clock.h>

#include <asm/hardirq.h>
#include <asm/msr.h>

#include "unit.h"

static void ibs_start(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	event->hw.state = 0;
	ibs_arm(event, 0);
	perf_event_update_userpage(event);
}

static void ibs_stop(struct perf_event *event, int flags)
{
	ibs_disarm(ibs_unit_of(event));
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static void ibs_set_owned(const struct ibs_unit *unit, bool owned)
{
	ibs_this_cpu(unit)->owned = owned;
	if (unit->kind == IBS_OP)
		ibs_review_loan();
}

static int ibs_add(struct perf_event *event, int flags)
{
	const struct ibs_unit *unit = ibs_unit_of(event);

	if (ibs_this_cpu(unit)->owned)
		return -ENOSPC;

	ibs_set_owned(unit, true);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		ibs_start(event, PERF_EF_RELOAD);
	return 0;
}

static void ibs_del(struct perf_event *event, int flags)
{
	ibs_stop(event, PERF_EF_UPDATE);
	ibs_set_owned(ibs_unit_of(event), false);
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

/* With the sample that ends a period. Returns true if the unit must be armed again. */
static bool ibs_serve_owner(struct perf_event *event, u64 ctl, struct pt_regs *regs)
{
	enum ibs_outcome outcome = ibs_deliver(event, ctl, event->hw.last_period, regs);

	/* A dropped sample counts towards throttling, since its NMI cost as much as any other. */
	if (outcome == IBS_THROTTLED ||
	    (outcome == IBS_DROPPED && perf_event_account_interrupt(event))) {
		ibs_stop(event, 0);
		return false;
	}

	/* In frequency mode, the core may have stopped and started the event meanwhile. */
	return !ibs_this_cpu(ibs_unit_of(event))->armed;
}

static bool ibs_serve(const struct ibs_unit *unit, struct pt_regs *regs)
{
	struct ibs_cpu_unit *state = ibs_this_cpu(unit);
	struct perf_event *event;
	bool rearm = true;
	u64 ctl;

	if (!READ_ONCE(state->armed))
		return false;

	/* Val without En is left from before the last stop, and not this event's. */
	rdmsrl(unit->ctl_msr, ctl);
	if (!(ctl & unit->valid) || !(ctl & unit->enable))
		return false;

	WRITE_ONCE(state->armed, false);
	event = state->event;
	if (ibs_account(unit, ctl))
		rearm = ibs_is_borrower(event) ? ibs_serve_borrower(event, ctl, regs) :
						 ibs_serve_owner(event, ctl, regs);

	if (rearm) {
		if (unit->kind == IBS_FETCH && ibs_hw.fetch_reload_on_enable)
			wrmsrl(unit->ctl_msr, 0);
		ibs_arm(event, ibs_jitter(unit, ctl));
	}
	return true;
}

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
		return ibs_claim_late_nmi(start);

	inc_irq_stat(apic_perf_irqs);
	perf_sample_event_took(sched_clock() - start);
	return served;
}
NOKPROBE_SYMBOL(ibs_handle_nmi);

static int __init ibs_register_pmu(enum ibs_kind kind, const char *name,
				   const struct attribute_group **groups)
{
	struct pmu *pmu = &ibs_units[kind].pmu;

	*pmu = (struct pmu) {
		.attr_groups	= groups,
		.task_ctx_nr	= perf_hw_context,
		.event_init	= ibs_event_init,
		.check_period	= ibs_check_period,
		.add		= ibs_add,
		.del		= ibs_del,
		.start		= ibs_start,
		.stop		= ibs_stop,
		.read		= ibs_read,
	};
	return perf_pmu_register(pmu, name, -1);
}

int __init ibs_register_pmus(void)
{
	int err;

	err = ibs_register_pmu(IBS_FETCH, "ibs_fetch", ibs_fetch_groups);
	if (err)
		return err;

	err = ibs_register_pmu(IBS_OP, "ibs_op", ibs_op_groups);
	if (err)
		perf_pmu_unregister(&ibs_units[IBS_FETCH].pmu);
	return err;
}
