// SPDX-License-Identifier: GPL-2.0-only
/*
 * What each generation of IBS can count, and how a period is written to it.
 */
#include <linux/bitfield.h>

#include "control.h"

#define IBS_OP_MIN_PERIOD	0x90
#define IBS_OP_LDLAT_THRESHOLD	GENMASK_ULL(62, 59)
#define IBS_OP_LDLAT_ENABLE	BIT_ULL(63)

/* Zen 6 has the family's other models. */
static bool is_zen5(u8 family, u8 model)
{
	return family == 0x1a && (model <= 0x4f || (model >= 0x60 && model <= 0x7f) ||
				  (model >= 0xd0 && model <= 0xd7));
}

struct ibs_hw ibs_describe_hw(u32 caps, u8 family, u8 model, bool hypervisor)
{
	return (struct ibs_hw) {
		.caps = caps,
		.hypervisor = hypervisor,
		.reports_hit_state = family < 0x19 || (caps & IBS_CAPS_ZEN4),
		.milan_errata = family == 0x19 && model <= 0x0f,
		.fetch_reload_on_enable = family < 0x19,
		.ldlat_needs_l3_filter = is_zen5(family, model),
	};
}

u64 ibs_min_period(enum ibs_kind kind)
{
	return kind == IBS_OP ? IBS_OP_MIN_PERIOD : IBS_PERIOD_STEP;
}

u64 ibs_max_period(const struct ibs_hw *hw, enum ibs_kind kind)
{
	bool extended = kind == IBS_OP && (hw->caps & IBS_CAPS_OPCNTEXT);

	return extended ? GENMASK_ULL(26, 4) : GENMASK_ULL(19, 4);
}

/* The control bits, apart from MaxCnt, that attr.config may set. */
u64 ibs_option_mask(const struct ibs_hw *hw, enum ibs_kind kind)
{
	bool zen4 = hw->caps & IBS_CAPS_ZEN4;

	if (kind == IBS_FETCH)
		return IBS_FETCH_RAND_EN | (zen4 ? IBS_FETCH_L3MISSONLY : 0);

	return (hw->caps & IBS_CAPS_OPCNT ? IBS_OP_CNT_CTL : 0) | (zen4 ? IBS_OP_L3MISSONLY : 0);
}

/* Bits 19:4 of the period go at the bottom, and the op unit's 26:20 stay in place. */
u64 ibs_period_to_ctl(enum ibs_kind kind, u64 period)
{
	u64 low = (period >> 4) & IBS_OP_MAX_CNT;

	return kind == IBS_OP ? low | (period & IBS_OP_MAX_CNT_EXT_MASK) : low;
}

u64 ibs_ctl_to_period(enum ibs_kind kind, u64 ctl)
{
	u64 low = (ctl & IBS_OP_MAX_CNT) << 4;

	return kind == IBS_OP ? low | (ctl & IBS_OP_MAX_CNT_EXT_MASK) : low;
}

/* How far the counter has come. */
u64 ibs_ctl_to_count(const struct ibs_hw *hw, enum ibs_kind kind, u64 ctl)
{
	union ibs_fetch_ctl fetch = { .val = ctl };
	union ibs_op_ctl op = { .val = ctl };

	if (kind == IBS_FETCH)
		return (u64)fetch.fetch_cnt << 4;

	/* Once an op is tagged, CurCnt no longer counts towards the period. */
	if (op.op_val)
		return ibs_ctl_to_period(kind, ctl);

	return hw->caps & IBS_CAPS_RDWROPCNT ? op.opcurcnt : 0;
}

/* The period to program when @left counts remain until the next sample. */
u64 ibs_next_span(const struct ibs_hw *hw, enum ibs_kind kind, u64 left)
{
	u64 shortest = ibs_min_period(kind), longest = ibs_max_period(hw, kind);

	if (left <= longest)
		return max(round_up(left, IBS_PERIOD_STEP), shortest);

	/* Never leave a last span that is too short to program. */
	return min(round_down(left - shortest, IBS_PERIOD_STEP), longest);
}

/* The hardware filters in steps, so round down and leave the rest to software. */
u64 ibs_ldlat_to_ctl(const struct ibs_hw *hw, unsigned int ldlat)
{
	return FIELD_PREP(IBS_OP_LDLAT_THRESHOLD, ldlat / IBS_LDLAT_STEP - 1) |
	       IBS_OP_LDLAT_ENABLE | (hw->ldlat_needs_l3_filter ? IBS_OP_L3MISSONLY : 0);
}
