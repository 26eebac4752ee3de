// SPDX-License-Identifier: GPL-2.0-only
/*
 * A drain for PEBS formats 2 and 3.
 *
 * It tallies the buffer, brings every count up to date, and only then delivers
 * the records, oldest first. So a sample that reads its group sees final counts,
 * and time never steps back from one PEBS sample to the next.
 *
 * The counters are stopped throughout.
 */
#define pr_fmt(fmt) "perf: PEBS " fmt

#include <linux/percpu.h>
#include <linux/perf_batch.h>
#include <linux/perf_early_fill.h>

#include <asm/msr.h>

#include "pebs_scan.h"

#define PEBS_DATA_PAGE_FIELDS	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)
#define PEBS_REGISTER_FIELDS \
	(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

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
 * @iregs: the interrupted registers, or NULL outside the PMI
 * @regs: those of the record being delivered
 * @tallies: by counter. Delivery counts the samples down.
 * @targets: by counter
 * @pages: the data pages that this drain has looked up
 */
struct pebs_drain {
	bool busy;
	struct pebs_buffer buffer;
	struct pt_regs *iregs;
	struct pt_regs regs;
	struct pebs_tally tallies[X86_PMC_IDX_MAX];
	struct pebs_target targets[X86_PMC_IDX_MAX];
	struct perf_page_cache pages;
};

static struct pebs_drain __percpu *pebs_drains __ro_after_init;

/* Stands in for the interrupted registers when there was no interrupt. */
static struct pt_regs pebs_no_regs __ro_after_init;

/* The upper half of PEBS_ENABLE means load latency, unless fixed counters do PEBS. */
static u64 pebs_enabled_counters(const struct cpu_hw_events *cpuc)
{
	u64 capable = x86_pmu.pebs_events_mask;

	if (x86_pmu.flags & PMU_FL_PEBS_ALL)
		capable |= x86_pmu.fixed_cntr_mask64 << INTEL_PMC_IDX_FIXED;
	return cpuc->pebs_enabled & capable;
}

/* The records stay readable, since nothing counts until the drain is over. */
static void pebs_take_records(struct pebs_buffer *buffer, struct cpu_hw_events *cpuc)
{
	struct debug_store *ds = cpuc->ds;
	int nr = pebs_count_records(ds, x86_pmu.pebs_record_size);

	if (nr < 0)
		pr_err_ratelimited("index is %lld bytes into its buffer; records dropped\n",
				   ds->pebs_index - ds->pebs_buffer_base);
	*buffer = (struct pebs_buffer) {
		.first = (void *)(unsigned long)ds->pebs_buffer_base,
		.nr = max(nr, 0),
		.record_size = x86_pmu.pebs_record_size,
		.counters = pebs_enabled_counters(cpuc),
		.exact_status = x86_pmu.intel_cap.pebs_format >= 3,
	};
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
	unsigned int records = tally->samples + tally->lost;

	target->event = event;
	target->period = event->hw.last_period;

	/*
	 * A record is proof of an overflow, so it is delivered even if the counter
	 * has been rewritten since and now shows no sign of one.
	 */
	if (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD)
		pebs_account_reloads(event, records);
	else if (records)
		intel_pmu_save_and_restart(event);
}

static void pebs_load_general_regs(struct pt_regs *regs, const struct pebs_record_skl *record)
{
#define LOAD(reg) (regs->reg = record->reg)
	LOAD(ax); LOAD(bx); LOAD(cx); LOAD(dx);
	LOAD(si); LOAD(di); LOAD(bp); LOAD(sp);
	LOAD(r8); LOAD(r9); LOAD(r10); LOAD(r11);
	LOAD(r12); LOAD(r13); LOAD(r14); LOAD(r15);
#undef LOAD
}

static void pebs_load_ip(struct pt_regs *regs, const struct pebs_record_skl *record, bool exact)
{
	regs->flags = (record->flags & ~PERF_EFLAGS_EXACT) | (exact ? PERF_EFLAGS_EXACT : 0);
	set_linear_ip(regs, exact ? record->real_ip : record->ip);
}

static void pebs_fill(struct pebs_drain *drain, const struct pebs_target *target,
		      const struct pebs_record_skl *record, struct perf_sample_data *data)
{
	struct perf_event *event = target->event;
	u64 wanted = event->attr.sample_type;

	perf_sample_data_init(data, 0, target->period);
	data->weight.full = event->hw.flags & PERF_X86_EVENT_PEBS_LDLAT ?
			    record->lat : intel_get_tsx_weight(record->tsx_tuning);
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;

	if (wanted & (PERF_SAMPLE_ADDR | PEBS_DATA_PAGE_FIELDS)) {
		data->addr = record->dla;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
	if (wanted & PERF_SAMPLE_DATA_SRC) {
		data->data_src.val = intel_pebs_data_src(event, record->dse);
		data->sample_flags |= PERF_SAMPLE_DATA_SRC;
	}
	if (wanted & PERF_SAMPLE_TRANSACTION) {
		data->txn = intel_get_tsx_transaction(record->tsx_tuning, record->ax);
		data->sample_flags |= PERF_SAMPLE_TRANSACTION;
	}
	if ((wanted & PERF_SAMPLE_TIME) && drain->buffer.record_size == sizeof(*record))
		intel_pebs_save_time(event, data, record->tsc);
	if (wanted & PEBS_DATA_PAGE_FIELDS)
		perf_sample_save_data_page(data, wanted, &drain->pages);

	/* The record's frame may be gone by now; only the interrupted one can be unwound. */
	if (wanted & PERF_SAMPLE_CALLCHAIN)
		perf_sample_save_callchain(data, event, drain->iregs ?: &pebs_no_regs);
	if (has_branch_stack(event))
		intel_pmu_lbr_save_brstack(data, this_cpu_ptr(&cpu_hw_events), event);
}

/* One PMI is one overflow for each event, however many records it brings. */
static void pebs_deliver(struct pebs_drain *drain, unsigned int idx,
			 const struct pebs_record_skl *record, struct perf_sample_data *data)
{
	bool overflow = !--drain->tallies[idx].samples && drain->iregs;
	struct pebs_target *target = &drain->targets[idx];
	struct perf_event *event = target->event;

	/* An overflow handler or a BPF program sees the registers without asking. */
	if (overflow || (event->attr.sample_type & PEBS_REGISTER_FIELDS))
		pebs_load_general_regs(&drain->regs, record);
	pebs_load_ip(&drain->regs, record, event->attr.precise_ip > 1);
	pebs_fill(drain, target, record, data);

	/* With its IP, a batched sample is complete. The core hides or replaces any other. */
	if (!overflow && !perf_guest_state() &&
	    (!event->attr.exclude_kernel || user_mode(&drain->regs))) {
		data->ip = drain->regs.ip;
		data->sample_flags |= PERF_SAMPLE_IP;
	}

	if (!overflow)
		perf_batch_output(&target->batch, data, &drain->regs);
	else if (perf_event_overflow(event, data, &drain->regs))
		x86_pmu_stop(event, 0);
}

static void pebs_deliver_all(struct pebs_drain *drain, struct perf_sample_data *data)
{
	const struct pebs_buffer *buffer = &drain->buffer;
	unsigned int idx, overflows = !!drain->iregs;
	u64 batched = 0;

	drain->regs = *(drain->iregs ?: &pebs_no_regs);
	perf_page_cache_reset(&drain->pages);
	for_each_pebs_counter(idx, buffer->counters) {
		if (drain->tallies[idx].samples > overflows) {
			perf_batch_begin(&drain->targets[idx].batch, drain->targets[idx].event);
			batched |= BIT_ULL(idx);
		}
	}

	for (unsigned int index = 0; index < buffer->nr; index++) {
		const struct pebs_record_skl *record = pebs_record(buffer, index);
		u64 claimants = pebs_claimants(buffer, record);

		if (pebs_collided(buffer, claimants))
			continue;
		for_each_pebs_counter(idx, claimants)
			pebs_deliver(drain, idx, record, data);
	}

	for (; batched; batched &= ~BIT_ULL(idx)) {
		idx = fls64(batched) - 1;
		perf_batch_end(&drain->targets[idx].batch);
	}
}

static void pebs_drain_buffer(struct pebs_drain *drain, struct perf_sample_data *data)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	u64 sampled = 0, collided = 0;
	unsigned int idx;

	pebs_take_records(&drain->buffer, cpuc);
	pebs_tally_records(&drain->buffer, drain->tallies);

	for_each_pebs_counter(idx, drain->buffer.counters) {
		const struct pebs_tally *tally = &drain->tallies[idx];

		pebs_account(&drain->targets[idx], cpuc->events[idx], tally);
		sampled |= tally->samples ? BIT_ULL(idx) : 0;
		collided |= tally->lost ? BIT_ULL(idx) : 0;
	}

	if (sampled)
		pebs_deliver_all(drain, data);

	for_each_pebs_counter(idx, collided) {
		struct perf_event *event = drain->targets[idx].event;

		perf_log_lost_samples(event, drain->tallies[idx].lost);
		/* A PMI that gave the event nothing but losses still took its time. */
		if (drain->iregs && !(sampled & BIT_ULL(idx)) &&
		    perf_event_account_interrupt(event))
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
	drain->iregs = iregs;
	pebs_drain_buffer(drain, data);
	barrier();
	WRITE_ONCE(drain->busy, false);
}

/* Other formats keep the default drain, and so do these if memory is short. */
void __init intel_pebs_drain_init(void)
{
	if (x86_pmu.intel_cap.pebs_format != 2 && x86_pmu.intel_cap.pebs_format != 3)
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
