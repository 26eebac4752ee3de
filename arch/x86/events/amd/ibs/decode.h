/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pure functions between IBS register values and perf's terms. None of them
 * touches the hardware or asks about the running CPU.
 */
#ifndef _X86_EVENTS_AMD_IBS_DECODE_H
#define _X86_EVENTS_AMD_IBS_DECODE_H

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

/* The members are in the order of a raw sample. */
struct ibs_op_regs {
	union ibs_op_ctl ctl;
	u64 rip;
	union ibs_op_data data;
	union ibs_op_data2 data2;
	union ibs_op_data3 data3;
	u64 lin_addr;
	u64 phys_addr;
	u64 branch_target;
};

/* The registers after OP_DATA3 that a sample may be able to do without. */
#define IBS_NEED_DATA2			BIT(0)
#define IBS_NEED_LIN_ADDR		BIT(1)
#define IBS_NEED_PHYS_ADDR		BIT(2)

struct ibs_hw ibs_describe_hw(u32 caps, u8 family, u8 model, bool hypervisor);

u64 ibs_min_period(enum ibs_kind kind);
u64 ibs_max_period(const struct ibs_hw *hw, enum ibs_kind kind);
u64 ibs_option_mask(const struct ibs_hw *hw, enum ibs_kind kind);
u64 ibs_period_to_ctl(enum ibs_kind kind, u64 period);
u64 ibs_ctl_to_period(enum ibs_kind kind, u64 ctl);
u64 ibs_ctl_to_count(const struct ibs_hw *hw, enum ibs_kind kind, u64 ctl);
u64 ibs_next_span(const struct ibs_hw *hw, enum ibs_kind kind, u64 left);

u64 ibs_ldlat_to_ctl(const struct ibs_hw *hw, unsigned int ldlat);

bool ibs_op_slower_than(union ibs_op_data3 data3, unsigned int ldlat);
bool ibs_op_has_rip(const struct ibs_hw *hw, union ibs_op_data data);
void ibs_op_clear_stale(const struct ibs_hw *hw, struct ibs_op_regs *regs);
unsigned int ibs_op_needs(const struct ibs_hw *hw, union ibs_op_data3 data3, u64 sample_type);
void ibs_op_fill(const struct ibs_hw *hw, const struct ibs_op_regs *regs, u64 sample_type,
		 struct perf_sample_data *data);
void ibs_fetch_fill(const struct ibs_hw *hw, union ibs_fetch_ctl ctl,
		    struct perf_sample_data *data);

#endif /* _X86_EVENTS_AMD_IBS_DECODE_H */
