// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running each CPU's branch record buffer.
 *
 * Tools take neighbouring entries of a stack to be neighbouring branches, so the
 * buffer must never span a branch that it wanted and missed. It therefore records
 * for as long as any event wants it, even while the counters are stopped, and is
 * emptied only when:
 *
 *  - it was paused, by an overflow's freeze or so that we could read it;
 *  - an event arrives, which the old controls may not have served;
 *  - another task arrives, which must not see its predecessor's branches;
 *  - the task has run another program, which we notice only at its next sample.
 *
 * All of that happens while the PMU is disabled, or from its interrupt handler,
 * and both end in brbe_resume().
 */
#include <linux/bitfield.h>
#include <linux/perf/arm_pmuv3.h>
#include <linux/perf_early_fill.h>

#include <asm/virt.h>

#include "brbe.h"

#define BRBE_BANK_SIZE	32

DEFINE_PER_CPU(struct brbe_cpu, brbe_cpus);

/* The barriers keep the branches just before and after on their own side. */
void brbe_invalidate(struct brbe_cpu *brbe)
{
	brbe->recorded = brbe->controls;
	brbe->exec_id = current->self_exec_id;

	isb();
	asm volatile(__msr_s(OP_BRB_IALL, "xzr"));
	isb();
}

static void brbe_write_brbcr(u64 brbcr)
{
	/*
	 * Under VHE the EL1 name reaches BRBCR_EL2. But the real BRBCR_EL1 must
	 * agree to cycles and mispredictions, and it alone freezes for our
	 * counters. Its enable bits would record guests.
	 */
	if (is_kernel_in_hyp_mode())
		write_sysreg_s(brbcr & ~BRBCR_ENABLES, SYS_BRBCR_EL12);
	write_sysreg_s(brbcr, SYS_BRBCR_EL1);
}

/* Pausing is not enough: an nVHE hypervisor judges by the enable bits. */
static void brbe_switch_off(struct brbe_cpu *brbe)
{
	write_sysreg_s(BRBFCR_PAUSED, SYS_BRBFCR_EL1);
	brbe_write_brbcr(BRBCR_TS_VIRTUAL);
	brbe->controls = (struct brbe_controls) {};
	brbe->users_changed = true;
	brbe->stale = true;
}

#define READ_CASE(n)								\
	case n:									\
		record->info = read_sysreg_s(SYS_BRBINF_EL1(n));		\
		if (record->info & BRBINF_VALID) {				\
			record->source = read_sysreg_s(SYS_BRBSRC_EL1(n));	\
			record->target = read_sysreg_s(SYS_BRBTGT_EL1(n));	\
		}								\
		break

/*
 * Call it for each index in turn, from 0, until it finds no record. It may leave
 * the second bank selected. @brbfcr has the register's other bits.
 */
bool brbe_read_record(unsigned int index, u64 brbfcr, struct brbe_record *record)
{
	if (index == BRBE_BANK_SIZE) {
		write_sysreg_s(brbfcr | FIELD_PREP(BRBFCR_BANK, 1), SYS_BRBFCR_EL1);
		isb();
	}

	/* A register's number is part of the instruction that reads it. */
	switch (index % BRBE_BANK_SIZE) {
	READ_CASE(0); READ_CASE(1); READ_CASE(2); READ_CASE(3);
	READ_CASE(4); READ_CASE(5); READ_CASE(6); READ_CASE(7);
	READ_CASE(8); READ_CASE(9); READ_CASE(10); READ_CASE(11);
	READ_CASE(12); READ_CASE(13); READ_CASE(14); READ_CASE(15);
	READ_CASE(16); READ_CASE(17); READ_CASE(18); READ_CASE(19);
	READ_CASE(20); READ_CASE(21); READ_CASE(22); READ_CASE(23);
	READ_CASE(24); READ_CASE(25); READ_CASE(26); READ_CASE(27);
	READ_CASE(28); READ_CASE(29); READ_CASE(30); READ_CASE(31);
	}
	return record->info & BRBINF_VALID;
}

static void brbe_capture(struct brbe_cpu *brbe)
{
	unsigned int nr = 0;
	u64 held;

	brbe_hold(brbe, &held);
	while (nr < brbe->depth && brbe_read_record(nr, held, &brbe->records[nr]))
		nr++;

	brbe->nr_records = nr;
	brbe->captured = true;
	if (held & BRBFCR_PAUSED)
		brbe->stale = true;
}

/* From the PMU's interrupt handler. On a CPU without BRBE the stack is empty. */
void brbe_save_stack(struct perf_event *event, struct perf_sample_data *data)
{
	struct brbe_cpu *brbe = this_cpu_ptr(&brbe_cpus);
	bool vhe = is_kernel_in_hyp_mode();
	struct brbe_stack_builder builder = {
		.wanted = brbe_controls_for(brbe_filter_of(&event->attr), vhe),
		.recorded = brbe->recorded,
		.vhe = vhe,
		.entries = brbe->stack.entries,
	};

	if (brbe->exec_id != current->self_exec_id)
		brbe->stale = true;
	if (!brbe->captured && brbe->users && !brbe->stale)
		brbe_capture(brbe);

	for (unsigned int i = 0; brbe->captured && i < brbe->nr_records; i++)
		brbe_stack_add(&builder, &brbe->records[i]);
	brbe->stack.nr = brbe_stack_finish(&builder);

	perf_sample_save_brstack(data, event, &brbe->stack, NULL);
	/* The buffer froze at the overflow, and the sample is from some branches later. */
	perf_sample_save_hw_idx(data, PERF_HW_IDX_UNKNOWN);
}

/* Whether a counter that freezes the buffer has overflowed, and awaits its interrupt. */
bool brbe_overflow_pending(void)
{
	return read_sysreg(pmovsclr_el0) & ~BIT(ARMV8_PMU_CYCLE_IDX);
}

static void brbe_follow_users(struct brbe_cpu *brbe, struct arm_pmu *pmu)
{
	struct pmu_hw_events *installed = this_cpu_ptr(pmu->hw_events);
	struct brbe_controls all = {}, one;
	int idx;

	for_each_set_bit(idx, installed->used_mask, ARMPMU_MAX_HWEVENTS) {
		struct perf_event *event = installed->events[idx];

		if (!event || !has_branch_stack(event))
			continue;
		one = brbe_controls_for(brbe_filter_of(&event->attr), is_kernel_in_hyp_mode());
		all.brbcr |= one.brbcr;
		all.brbfcr |= one.brbfcr;
	}

	brbe->controls = all;
	brbe->users_changed = false;
	brbe_write_brbcr(all.brbcr);
}

/* Just before the counters start. */
void brbe_resume(struct arm_pmu *pmu)
{
	struct brbe_cpu *brbe = this_cpu_ptr(&brbe_cpus);

	brbe->captured = false;
	if (!brbe->users)
		return;

	if (!brbe->stale && (read_sysreg_s(SYS_BRBFCR_EL1) & BRBFCR_PAUSED)) {
		/* An overflow froze the buffer. If its interrupt is yet to come, wait. */
		if (brbe_overflow_pending())
			return;
		brbe->stale = true;
	}
	if (!brbe->stale && !brbe->users_changed)
		return;

	if (brbe->users_changed)
		brbe_follow_users(brbe, pmu);
	if (brbe->stale)
		brbe_invalidate(brbe);
	brbe->stale = false;
	write_sysreg_s(brbe->controls.brbfcr, SYS_BRBFCR_EL1);
	isb();
}

void brbe_add(struct perf_event *event)
{
	struct brbe_cpu *brbe = this_cpu_ptr(&brbe_cpus);

	if (!brbe->depth)
		return;

	brbe->users++;
	brbe->users_changed = true;
	brbe->stale = true;
	perf_sched_cb_inc(event->pmu);
}

void brbe_del(struct perf_event *event)
{
	struct brbe_cpu *brbe = this_cpu_ptr(&brbe_cpus);

	if (!brbe->depth)
		return;

	perf_sched_cb_dec(event->pmu);
	brbe->users_changed = true;
	/* A PMU with no events is not started again. */
	if (!--brbe->users)
		brbe_switch_off(brbe);
}

/* As a CPU comes online or leaves a power-down state, with unknown values in its registers. */
void brbe_reset(void)
{
	struct brbe_cpu *brbe = this_cpu_ptr(&brbe_cpus);
	unsigned int version = brbe_version();

	if (version != ID_AA64DFR0_EL1_BRBE_IMP && version != ID_AA64DFR0_EL1_BRBE_BRBE_V1P1)
		return;

	WRITE_ONCE(brbe->depth, brbe_depth_of(read_sysreg_s(SYS_BRBIDR0_EL1)));
	brbe_switch_off(brbe);
	brbe_invalidate(brbe);
}
