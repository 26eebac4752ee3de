/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pure functions between periods and IBS's control registers. None of them
 * touches the hardware or asks about the running CPU.
 */
#ifndef _X86_EVENTS_AMD_IBS_CONTROL_H
#define _X86_EVENTS_AMD_IBS_CONTROL_H

#include <linux/perf_event.h>
#include <linux/types.h>

#include <asm/amd-ibs.h>

/* The op unit can drop loads whose miss was short. */
#define IBS_CAPS_LOAD_LATENCY		BIT(12)
/* Bits 5:4 of OP_DATA3 hold the page size, whether or not the TLB hit. */
#define IBS_CAPS_DTLB_PAGE_SIZE		BIT(19)

/* Both counters compare in steps of 16. */
#define IBS_PERIOD_STEP			16

/* The "ldlat" field of attr.config1, in cycles. */
#define IBS_LDLAT_MASK			GENMASK_ULL(11, 0)
#define IBS_LDLAT_STEP			128
#define IBS_LDLAT_MAX			2048

enum ibs_kind {
	IBS_FETCH,
	IBS_OP,
	IBS_NR_UNITS
};

/**
 * struct ibs_hw - what decoding needs to know about the processor
 * @caps: IBS_CAPS_* bits
 * @hypervisor: TLB entries may be smaller than the pages that we mapped
 * @reports_hit_state: OP_DATA2 tells modified lines from owned ones
 * @milan_errata: errata 1197, 1293 and 1347 apply
 * @fetch_reload_on_enable: the fetch counter loads only as En rises
 * @ldlat_needs_l3_filter: erratum 1606 applies
 */
struct ibs_hw {
	u32 caps;
	bool hypervisor;
	bool reports_hit_state;
	bool milan_errata;
	bool fetch_reload_on_enable;
	bool ldlat_needs_l3_filter;
};

struct ibs_hw ibs_describe_hw(u32 caps, u8 family, u8 model, bool hypervisor);

u64 ibs_min_period(enum ibs_kind kind);
u64 ibs_max_period(const struct ibs_hw *hw, enum ibs_kind kind);
u64 ibs_option_mask(const struct ibs_hw *hw, enum ibs_kind kind);
u64 ibs_period_to_ctl(enum ibs_kind kind, u64 period);
u64 ibs_ctl_to_period(enum ibs_kind kind, u64 ctl);
u64 ibs_ctl_to_count(const struct ibs_hw *hw, enum ibs_kind kind, u64 ctl);
u64 ibs_next_span(const struct ibs_hw *hw, enum ibs_kind kind, u64 left);

u64 ibs_ldlat_to_ctl(const struct ibs_hw *hw, unsigned int ldlat);

#endif /* _X86_EVENTS_AMD_IBS_CONTROL_H */
