/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pure functions from a sample's registers to its fields. None of them
 * touches the hardware or asks about the running CPU.
 */
#ifndef _X86_EVENTS_AMD_IBS_DECODE_H
#define _X86_EVENTS_AMD_IBS_DECODE_H

#include "control.h"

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

bool ibs_op_slower_than(union ibs_op_data3 data3, unsigned int ldlat);
bool ibs_op_has_rip(const struct ibs_hw *hw, union ibs_op_data data);
void ibs_op_clear_stale(const struct ibs_hw *hw, struct ibs_op_regs *regs);
unsigned int ibs_op_needs(const struct ibs_hw *hw, union ibs_op_data3 data3, u64 sample_type);
void ibs_op_fill(const struct ibs_hw *hw, const struct ibs_op_regs *regs, u64 sample_type,
		 struct perf_sample_data *data);
void ibs_fetch_fill(const struct ibs_hw *hw, union ibs_fetch_ctl ctl,
		    struct perf_sample_data *data);

#endif /* _X86_EVENTS_AMD_IBS_DECODE_H */
