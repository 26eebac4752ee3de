// SPDX-License-Identifier: GPL-2.0-only
/*
 * From CPUID leaf 0x1c to the capabilities that the LBR code uses.
 */
#include <linux/bitops.h>
#include <linux/build_bug.h>

#include "../perf_event.h"

/* The three registers hold 96 bits, of which 20 matter. */
static_assert(sizeof(struct x86_arch_lbr_caps) == sizeof(u32));

/* Bit n of the depth mask offers 8 * (n + 1) entries. */
#define ARCH_LBR_DEPTH_STEP	8
/* A greater depth would overrun the arrays that entries are read and saved into. */
#define ARCH_LBR_USABLE_DEPTHS	GENMASK(MAX_LBR_ENTRIES / ARCH_LBR_DEPTH_STEP - 1, 0)

struct x86_arch_lbr_caps intel_arch_lbr_decode(u32 eax, u32 ebx, u32 ecx)
{
	union cpuid28_eax buffer = { .full = eax };
	union cpuid28_ebx filters = { .full = ebx };
	union cpuid28_ecx info = { .full = ecx };

	return (struct x86_arch_lbr_caps) {
		.lbr_depth_mask		= buffer.split.lbr_depth_mask & ARCH_LBR_USABLE_DEPTHS,
		.lbr_deep_c_reset	= buffer.split.lbr_deep_c_reset,
		.lbr_lip		= buffer.split.lbr_lip,
		.lbr_cpl		= filters.split.lbr_cpl,
		.lbr_filter		= filters.split.lbr_filter,
		.lbr_call_stack		= filters.split.lbr_call_stack,
		.lbr_mispred		= info.split.lbr_mispred,
		.lbr_timed_lbr		= info.split.lbr_timed_lbr,
		.lbr_br_type		= info.split.lbr_br_type,
		.lbr_counters		= info.split.lbr_counters,
	};
}

/* The largest depth on offer, or 0 if there is none that we can use. */
unsigned int intel_arch_lbr_depth(struct x86_arch_lbr_caps caps)
{
	return fls(caps.lbr_depth_mask) * ARCH_LBR_DEPTH_STEP;
}
