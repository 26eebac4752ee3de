// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading the buffer at any moment, for bpf_get_branch_snapshot().
 */
#include <linux/instrumentation.h>
#include <linux/irqflags.h>

#include <asm/daifflags.h>
#include <asm/virt.h>

#include "brbe.h"

/* Reads what brbe_hold() holds, which returned @found and @held, and lets it go. */
static noinline int brbe_read_and_release(struct brbe_cpu *brbe, u64 found, u64 held,
					  struct perf_branch_entry *entries, unsigned int capacity)
{
	bool same_program = brbe->exec_id == current->self_exec_id;
	bool our_pause = (held ^ found) & BRBFCR_PAUSED;
	struct brbe_stack_builder builder = {
		.wanted = brbe->controls,
		.recorded = brbe->recorded,
		.vhe = is_kernel_in_hyp_mode(),
		.entries = entries,
	};
	struct brbe_record record;

	for (unsigned int i = 0; same_program && i < min(brbe->depth, capacity); i++) {
		if (!brbe_read_record(i, held, &record))
			break;
		brbe_stack_add(&builder, &record);
	}

	/*
	 * A counter may have overflowed since @found was read. Its freeze looks
	 * just like our pause, and its sample needs these records. Leave them for
	 * the interrupt handler, which resumes.
	 */
	if (our_pause && brbe_overflow_pending()) {
		found |= BRBFCR_PAUSED;
		our_pause = false;
	}

	/* If the pause was ours, the branches of this function are now missing. */
	if (our_pause || !same_program)
		brbe_invalidate(brbe);
	write_sysreg_s(found, SYS_BRBFCR_EL1);
	isb();

	return brbe_stack_finish(&builder);
}

/*
 * For bpf_get_branch_snapshot(), from any context. It gets all that is being recorded.
 *
 * Each branch before the pause pushes one of the caller's out of the buffer, so
 * nothing is called, traced or instrumented until then.
 *
 * The PMU's interrupt may be a pseudo-NMI, which only DAIF masks. But
 * local_daif_restore() will not do: it takes the masks of a running pseudo-NMI
 * for those of a plain local_irq_disable(), and lets NMIs in.
 */
noinstr __flatten int brbe_snapshot(struct perf_branch_entry *entries, unsigned int capacity)
{
	unsigned long irqflags, masks;
	struct brbe_cpu *brbe;
	u64 found, held;
	int nr = 0;

	raw_local_irq_save(irqflags);
	masks = read_sysreg(daif);
	write_sysreg(DAIF_MASK, daif);
	barrier();

	brbe = raw_cpu_ptr(&brbe_cpus);
	if (brbe->users && (!brbe->stale || brbe->captured)) {
		found = brbe_hold(brbe, &held);
		instrumentation_begin();
		nr = brbe_read_and_release(brbe, found, held, entries, capacity);
		instrumentation_end();
	}

	barrier();
	write_sysreg(masks, daif);
	raw_local_irq_restore(irqflags);
	return nr;
}
