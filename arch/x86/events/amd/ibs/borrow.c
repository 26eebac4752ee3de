// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lending the op unit to a precise event of the core PMU.
 *
 * A precise event that has an exclude flag stays in the core PMU, where it can
 * join a group and run beside others. Its counter always keeps its count. For
 * its samples it borrows the op unit, if no ibs_op event has that, and meanwhile
 * its counter is set so far from overflow that it never interrupts. Without the
 * unit it is an ordinary event, whose samples are not exact.
 *
 * A loan lasts only while the core PMU is enabled. So whatever adds, removes,
 * moves or reloads the core PMU's events finds no loan to take care of.
 */
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/prandom.h>

#include "hooks.h"
#include "unit.h"

/* In frequency mode, how many samples may be dropped for each that was asked for. */
#define IBS_DROPS_PER_SAMPLE	8

/* By how many periods the samples may lead or trail the count. The rest is forgotten. */
#define IBS_MAX_LEAD		4

/**
 * struct ibs_loan - one CPU's loan, shared only with that CPU's NMI
 * @borrower: the event that has the unit, or NULL
 * @covered: the count that the samples so far stand for
 * @paced: a period has ended during this loan, so @covered is valid
 * @random: the state of a generator that an NMI may use
 * @sampled_at: the count at the last sample that was not dropped
 * @drops: how many samples were dropped during @jiffy
 * @jiffy: when the last one was
 */
struct ibs_loan {
	struct perf_event *borrower;
	u64 covered;
	bool paced;
	u32 random;
	u64 sampled_at;
	unsigned int drops;
	unsigned long jiffy;
};

static DEFINE_PER_CPU(struct ibs_loan, ibs_loans);

static bool ibs_wants_loan(const struct perf_event *event)
{
	if (!event || !event->attr.precise_ip)
		return false;

	/* The core PMU's period ioctl accepts periods that the unit cannot count. */
	return event->attr.freq || event->hw.sample_period >= ibs_min_period(IBS_OP);
}

/* An event that takes both privilege levels comes first: it drops no sample. */
static struct perf_event *ibs_choose_borrower(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct perf_event *chosen = NULL;
	int idx;

	for_each_set_bit(idx, cpuc->active_mask, X86_PMC_IDX_MAX) {
		/* An NMI may throttle the event, and clear this, at any time. */
		struct perf_event *event = READ_ONCE(cpuc->events[idx]);

		if (!ibs_wants_loan(event))
			continue;
		if (!event->attr.exclude_user && !event->attr.exclude_kernel)
			return event;
		chosen = chosen ?: event;
	}
	return chosen;
}

/* The event's count must be up to date. */
static void ibs_load_counter(struct perf_event *event, s64 left)
{
	local64_set(&event->hw.period_left, left);
	x86_perf_event_set_period(event);
}

void __ibs_begin_loan(void)
{
	struct ibs_loan *loan = this_cpu_ptr(&ibs_loans);
	struct perf_event *event = ibs_choose_borrower();
	s64 left;

	if (!event || ibs_this_cpu(&ibs_units[IBS_OP])->owned)
		return;

	x86_perf_event_update(event);
	left = local64_read(&event->hw.period_left);
	if (event->hw.last_period < ibs_min_period(IBS_OP))
		left = ibs_begin_period(event);

	local64_set(ibs_borrower_left(), left);
	loan->sampled_at = local64_read(&event->count) + left - event->hw.last_period;
	loan->paced = false;
	ibs_load_counter(event, x86_pmu.max_period);

	WRITE_ONCE(loan->borrower, event);
	ibs_arm(event, 0);
}

void __ibs_end_loan(void)
{
	struct ibs_loan *loan = this_cpu_ptr(&ibs_loans);
	struct perf_event *event;

	if (!READ_ONCE(loan->borrower))
		return;

	/* Until the unit is disarmed, its NMI may end the loan before we do. */
	ibs_disarm(&ibs_units[IBS_OP]);
	event = READ_ONCE(loan->borrower);
	if (!event)
		return;

	WRITE_ONCE(loan->borrower, NULL);
	x86_perf_event_update(event);
	ibs_load_counter(event, local64_read(ibs_borrower_left()));
}

/* Call this after an ibs_op event has become, or ceased to be, the unit's owner. */
void ibs_review_loan(void)
{
	struct pmu *pmu;

	/* A borrower that its counter has throttled has the loan, but is not active. */
	if (!this_cpu_read(ibs_loans.borrower) && !ibs_choose_borrower())
		return;

	pmu = x86_get_pmu(smp_processor_id());
	perf_pmu_disable(pmu);
	perf_pmu_enable(pmu);
}

/*
 * The unit also interrupts at the privilege level that the event excludes, which
 * the counter does not. To throttle the event for that, or to lengthen its period,
 * would cost it samples. So when there are too many, it goes back to its counter.
 */
static bool ibs_drops_too_many(struct ibs_loan *loan, const struct perf_event *event)
{
	u64 limit = DIV_ROUND_UP(READ_ONCE(sysctl_perf_event_sample_rate), HZ);

	if (event->attr.freq)
		limit = min(limit,
			    DIV_ROUND_UP(event->attr.sample_freq, HZ) * IBS_DROPS_PER_SAMPLE);

	if (time_after(jiffies, loan->jiffy)) {
		loan->jiffy = jiffies;
		loan->drops = 0;
	}
	return ++loan->drops > limit;
}

/*
 * Frequency mode takes last_period for what was counted since the last sample, and
 * restarts an event whose period_left is very long. Show it what a counter would.
 */
static enum ibs_outcome ibs_deliver_borrowed(struct ibs_loan *loan, struct perf_event *event,
					     u64 ctl, struct pt_regs *regs)
{
	struct hw_perf_event *hwc = &event->hw;
	u64 count = local64_read(&event->count), period = hwc->last_period;
	enum ibs_outcome outcome;

	local64_set(&hwc->period_left, 0);
	hwc->last_period = max_t(s64, count - loan->sampled_at, 1);
	outcome = ibs_deliver(event, ctl, period, regs);
	hwc->last_period = period;

	/*
	 * Its first period is so short that the unit would tag nothing but this handler.
	 * So dropped samples adjust the period too, until the event has counted something.
	 */
	if (outcome != IBS_DROPPED)
		loan->sampled_at = count;
	else if (event->attr.freq && !count && perf_event_account_interrupt(event))
		outcome = IBS_THROTTLED;

	local64_set(&hwc->period_left, x86_pmu.max_period);
	return outcome;
}

/*
 * Left alone, the unit would not give one sample for each period that the counter
 * counts. It stands still while its op is in flight, and it can fall in step with a
 * loop that enters the kernel, and then tag one side far too often. So the next
 * period is stretched or shrunk by as much as the samples lead or trail the count,
 * and then at random by up to a quarter. It may shrink by more than it may stretch:
 * behind a chain of cache misses, an op is in flight for over half of a short period.
 */
static void ibs_pace_next_period(struct ibs_loan *loan, struct perf_event *event, bool delivered)
{
	u64 count = local64_read(&event->count);
	s64 lead = 0, period, dither;

	if (loan->paced)
		lead = loan->covered + (delivered ? event->hw.last_period : 0) - count;

	period = ibs_begin_period(event);
	lead = clamp(lead, -period * IBS_MAX_LEAD, period * IBS_MAX_LEAD);

	loan->covered = count + lead;
	loan->paced = true;

	period += clamp(lead, period / 8 - period, period / 2);
	loan->random = next_pseudo_random32(loan->random);
	dither = mul_u64_u32_shr(period / 2, loan->random, 32) - period / 4;
	local64_set(ibs_borrower_left(), period + dither);
}

/* From the NMI, with the sample that ends a period. Returns false if the loan is over. */
bool ibs_serve_borrower(struct perf_event *event, u64 ctl, struct pt_regs *regs)
{
	struct ibs_loan *loan = this_cpu_ptr(&ibs_loans);
	enum ibs_outcome outcome;

	/* A late NMI from its counter can throttle the event just as the loan begins. */
	if (event->hw.state & PERF_HES_STOPPED)
		goto end_loan;

	x86_perf_event_update(event);
	outcome = ibs_deliver_borrowed(loan, event, ctl, regs);
	if (outcome == IBS_THROTTLED) {
		x86_pmu_stop(event, 0);
		goto end_loan;
	}
	if (outcome == IBS_DROPPED && ibs_drops_too_many(loan, event))
		goto end_loan;

	ibs_pace_next_period(loan, event, outcome == IBS_DELIVERED);
	return true;

end_loan:
	__ibs_end_loan();
	return false;
}
