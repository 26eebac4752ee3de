// SPDX-License-Identifier: GPL-2.0-only
/*
 * A drain for PEBS formats 2 to 5.
 *
 * It tallies the buffer, brings every count up to date, and only then delivers
 * the records, oldest first. So a sample that reads its group sees final counts,
 * and time never steps back from one PEBS sample to the next.
 *
 * The counters are stopped throughout.
 */
#define pr_fmt(fmt) "perf: PEBS " fmt

#include <linux/init.h>
#include <linux/percpu.h>
#include <linux/perf_batch.h>
#include <linux/string.h>

#include <asm/msr.h>

#include "pebs_sample.h"
#include "pebs_scan.h"

#define PEBS_LATENCY_EVENT \
	(PERF_X86_EVENT_PEBS_LDLAT | PERF_X86_EVENT_PEBS_STLAT | PERF_X86_EVENT_PEBS_LAT_HYBRID)

/**
 * struct pebs_target - where one counter's records go
 * @event: kept here because throttling takes it out of cpu_hw_events
 * @period: the period that ended in these records, rather than the next one
 * @batch: takes all but a last record that ends in an overflow
 */
struct pebs_target {
	struct perf_event *event;
	u64 period;
	struct perf_batch batch;
};

/**
 * struct pebs_drain - one CPU's drain; too large for the NMI stack
 * @busy: a drain is in progress
 * @buffer: the records
 * @latency_counters: those whose events measure a latency
 * @tallies: by counter. Delivery counts the sound records down.
 * @targets: by counter
 * @sampler: makes the samples
 */
struct pebs_drain {
	bool busy;
	struct pebs_buffer buffer;
	u64 latency_counters;
	struct pebs_tally tallies[X86_PMC_IDX_MAX];
	struct pebs_target targets[X86_PMC_IDX_MAX];
	struct pebs_sampler sampler;
};

static_assert(sizeof(struct pebs_drain) <= PCPU_MIN_UNIT_SIZE);

static struct pebs_drain __percpu *pebs_drains __ro_after_init;

/* The upper half of PEBS_ENABLE means fixed counters, and before version 5 also load latency. */
static u64 pebs_enabled_counters(struct cpu_hw_events *cpuc)
{
	u64 counters = cpuc->pebs_enabled & hybrid(cpuc->pmu, pebs_events_mask);
	u64 fixed = hybrid(cpuc->pmu, fixed_cntr_mask64) << INTEL_PMC_IDX_FIXED;
	unsigned int idx;

	for_each_pebs_counter(idx, cpuc->pebs_enabled & fixed) {
		if (cpuc->events[idx] && cpuc->events[idx]->attr.precise_ip)
			counters |= BIT_ULL(idx);
	}
	return counters;
}

/*
 * The records stay readable, since nothing counts until the drain is over. A new
 * layout becomes the active one only after a drain, so it is never theirs.
 */
static void pebs_take_records(struct pebs_buffer *buffer, struct cpu_hw_events *cpuc)
{
	struct debug_store *ds = cpuc->ds;

	buffer->counters = pebs_enabled_counters(cpuc);
	pebs_layout_init(&buffer->layout, x86_pmu.intel_cap.pebs_format,
			 cpuc->active_pebs_data_cfg, x86_pmu.flags);
	pebs_find_records(buffer, ds);
	ds->pebs_index = ds->pebs_buffer_base;
}

/*
 * The hardware took one period off the counter for each record. That is not
 * sample_period, which an ioctl changes before it stops the event.
 */
static void pebs_account_reloads(struct perf_event *event, unsigned int records)
{
	unsigned int sign_bit = x86_pmu.cntval_bits - 1;
	struct hw_perf_event *hwc = &event->hw;
	s64 before, now;

	rdpmcl(hwc->event_base_rdpmc, now);
	before = sign_extend64(local64_xchg(&hwc->prev_count, now), sign_bit);
	now = sign_extend64(now, sign_bit);

	local64_add(records * hwc->last_period + now - before, &event->count);
	local64_set(&hwc->period_left, -now);
	perf_event_update_userpage(event);
}

static void pebs_account(struct pebs_target *target, struct perf_event *event,
			 const struct pebs_tally *tally)
{
	unsigned int records = tally->records[PEBS_SOUND] + tally->records[PEBS_LOST];

	target->event = event;
	target->period = event->hw.last_period;

	/*
	 * A record is proof of an overflow, so it is delivered even if the counter
	 * has been rewritten since and now shows no sign of one.
	 */
	if (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD)
		pebs_account_reloads(event, records);
	else if (records || tally->records[PEBS_UNREADABLE])
		intel_pmu_save_and_restart(event);
}

/*
 * An adaptive record may have a latency for any event. But if one of the events
 * that share it measures latency, it was written for that one.
 */
static bool pebs_owns_latency(const struct pebs_drain *drain, unsigned int idx, u64 claimants)
{
	if (drain->latency_counters & BIT_ULL(idx))
		return true;
	return drain->buffer.layout.adaptive && !(drain->latency_counters & claimants);
}

/* One PMI is one overflow for each event, however many records it brings. */
static void pebs_deliver(struct pebs_drain *drain, unsigned int idx, const void *record,
			 u64 claimants, struct perf_sample_data *data)
{
	bool overflows = !--drain->tallies[idx].records[PEBS_SOUND] && drain->sampler.iregs;
	struct pebs_target *target = &drain->targets[idx];
	struct pt_regs *regs = &drain->sampler.regs.regs;
	unsigned int flags = overflows ? PEBS_SAMPLE_OVERFLOWS : 0;
	struct perf_event *event = target->event;

	if ((event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE) &&
	    pebs_owns_latency(drain, idx, claimants))
		flags |= PEBS_SAMPLE_OWNS_LATENCY;

	perf_sample_data_init(data, 0, target->period);
	pebs_fill_sample(&drain->sampler, event, record, flags, data);

	if (!overflows)
		perf_batch_output(&target->batch, data, regs);
	else if (perf_event_overflow(event, data, regs))
		x86_pmu_stop(event, 0);
}

static void pebs_deliver_all(struct pebs_drain *drain, struct pt_regs *iregs,
			     struct perf_sample_data *data)
{
	const struct pebs_buffer *buffer = &drain->buffer;
	unsigned int idx, overflows = !!iregs;
	struct pebs_claim claim;
	u64 batched = 0;

	pebs_sampler_begin(&drain->sampler, &buffer->layout, iregs);
	for_each_pebs_counter(idx, buffer->counters) {
		if (drain->tallies[idx].records[PEBS_SOUND] > overflows) {
			perf_batch_begin(&drain->targets[idx].batch, drain->targets[idx].event);
			batched |= BIT_ULL(idx);
		}
	}

	for (const void *record = buffer->first; record < buffer->end; record += claim.size) {
		claim = pebs_claim(buffer, record);
		if (claim.verdict != PEBS_SOUND)
			continue;
		for_each_pebs_counter(idx, claim.counters)
			pebs_deliver(drain, idx, record, claim.counters, data);
	}

	for (; batched; batched &= ~BIT_ULL(idx)) {
		idx = fls64(batched) - 1;
		perf_batch_end(&drain->targets[idx].batch);
	}
}

static unsigned int pebs_losses(const struct pebs_tally *tally)
{
	return tally->records[PEBS_LOST] + tally->records[PEBS_UNREADABLE];
}

static void pebs_drain_buffer(struct pebs_drain *drain, struct pt_regs *iregs,
			      struct perf_sample_data *data)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	u64 sampled = 0, losers = 0;
	unsigned int idx;

	pebs_take_records(&drain->buffer, cpuc);
	if (!pebs_tally_records(&drain->buffer, drain->tallies))
		pr_err_ratelimited("records are not all %u bytes long; some are lost\n",
				   drain->buffer.layout.size);

	drain->latency_counters = 0;
	for_each_pebs_counter(idx, drain->buffer.counters) {
		const struct pebs_tally *tally = &drain->tallies[idx];
		struct perf_event *event = cpuc->events[idx];

		pebs_account(&drain->targets[idx], event, tally);
		drain->latency_counters |= event->hw.flags & PEBS_LATENCY_EVENT ? BIT_ULL(idx) : 0;
		sampled |= tally->records[PEBS_SOUND] ? BIT_ULL(idx) : 0;
		losers |= pebs_losses(tally) ? BIT_ULL(idx) : 0;
	}

	if (sampled)
		pebs_deliver_all(drain, iregs, data);

	for_each_pebs_counter(idx, losers) {
		struct perf_event *event = drain->targets[idx].event;

		perf_log_lost_samples(event, pebs_losses(&drain->tallies[idx]));
		/* A PMI that gave the event nothing but losses still took its time. */
		if (iregs && !(sampled & BIT_ULL(idx)) && perf_event_account_interrupt(event))
			x86_pmu_stop(event, 0);
	}
}

/*
 * Throttling and group reads come back here from inside delivery, when the
 * counts are already final. And outside the PMI, a PMI that was on its way can
 * land anywhere: before @busy is set it drains the buffer itself, and afterwards
 * it leaves the records to us. Either way a nested call has nothing to do.
 */
static void intel_pebs_drain(struct pt_regs *iregs, struct perf_sample_data *data)
{
	struct pebs_drain *drain = this_cpu_ptr(pebs_drains);

	if (!x86_pmu.pebs_active || READ_ONCE(drain->busy))
		return;

	WRITE_ONCE(drain->busy, true);
	barrier();
	pebs_drain_buffer(drain, iregs, data);
	barrier();
	WRITE_ONCE(drain->busy, false);
}

static bool pebs_default_forced __initdata;

static int __init pebs_parse_choice(char *choice)
{
	pebs_default_forced = !strcmp(choice, "default");
	if (!pebs_default_forced)
		pr_warn("ignores intel_pebs=%s; the only value is \"default\"\n", choice);
	return 1;
}
__setup("intel_pebs=", pebs_parse_choice);

/* Other formats keep the default drain, and so do these if memory is short. */
void __init intel_pebs_drain_init(void)
{
	if (pebs_default_forced ||
	    x86_pmu.intel_cap.pebs_format < 2 || x86_pmu.intel_cap.pebs_format > 5)
		return;

	pebs_drains = alloc_percpu(struct pebs_drain);
	if (pebs_drains)
		x86_pmu.drain_pebs = intel_pebs_drain;
}

/* Later, because the PMU's own line is half printed when the drain is chosen. */
static int __init intel_pebs_drain_announce(void)
{
	if (pebs_drains)
		pr_info("uses the ordered drain\n");
	return 0;
}
arch_initcall(intel_pebs_drain_announce);
