// SPDX-License-Identifier: GPL-2.0-only
/*
 * This processor's IBS, and its two units.
 */
#include "ibs.h"

struct ibs_hw ibs_hw __ro_after_init;

struct ibs_unit ibs_units[IBS_NR_UNITS] = {
	[IBS_FETCH] = {
		.kind		= IBS_FETCH,
		.ctl_msr	= MSR_AMD64_IBSFETCHCTL,
		.enable		= IBS_FETCH_ENABLE,
		.valid		= IBS_FETCH_VAL,
	},
	[IBS_OP] = {
		.kind		= IBS_OP,
		.ctl_msr	= MSR_AMD64_IBSOPCTL,
		.enable		= IBS_OP_ENABLE,
		.valid		= IBS_OP_VAL,
	},
};
