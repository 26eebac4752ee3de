// SPDX-License-Identifier: GPL-2.0-only
/*
 * From branch filters to BRBE controls, and from records to branch entries.
 */
#include <linux/bitfield.h>
#include <linux/limits.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include "brbe_decode.h"

#define BRANCH(name)	PERF_SAMPLE_BRANCH_##name

#define BRBE_FILTERS_LACKING \
	(BRANCH(ABORT_TX) | BRANCH(IN_TX) | BRANCH(NO_TX) | BRANCH(CALL_STACK) | BRANCH(COUNTERS))
#define BRBE_FILTER_CLASSES \
	(BRANCH(ANY) | BRANCH(ANY_CALL) | BRANCH(ANY_RETURN) | BRANCH(CALL) | \
	 BRANCH(IND_CALL) | BRANCH(COND) | BRANCH(IND_JUMP))
#define BRBE_FILTER_OPTIONS \
	(BRANCH(PLM_ALL) | BRANCH(NO_FLAGS) | BRANCH(NO_CYCLES) | BRANCH(TYPE_SAVE) | \
	 BRANCH(PRIV_SAVE) | BRANCH(HW_INDEX))

static_assert((BRBE_FILTERS_LACKING | BRBE_FILTER_CLASSES | BRBE_FILTER_OPTIONS) ==
	      BRANCH(MAX) - 1, "perf has a branch filter that BRBE neither handles nor refuses");

/* The bits that choose which branches make records, not what a record holds. */
#define BRBCR_SELECTION	(BRBCR_ENABLES | BRBCR_ERTN | BRBCR_EXCEPTION)

/* Exceptions from a lower level enter the upper half of the vector table. */
#define VECTOR_FROM_LOWER_EL	0x400

#define BRBE_NR_TYPES		64

/* A type of record, and the bit in one control register or the other that enables it. */
struct brbe_type {
	u32 brbfcr;
	u32 brbcr;
	u8 type;
	u8 new_type;
};

#define ORDINARY(class, name)	{ .brbfcr = BRBFCR_##class, .type = PERF_BR_##name }
#define CROSSING(gate, name)	{ .brbcr = BRBCR_##gate, .type = PERF_BR_##name }
#define EXTENDED(gate, name) \
	{ .brbcr = BRBCR_##gate, .type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_##name }

static const struct brbe_type brbe_types[BRBE_NR_TYPES] = {
	[0x00] = ORDINARY(DIRECT, UNCOND),
	[0x01] = ORDINARY(INDIRECT, IND),
	[0x02] = ORDINARY(DIRCALL, CALL),
	[0x03] = ORDINARY(INDCALL, IND_CALL),
	[0x05] = ORDINARY(RTN, RET),
	[0x07] = CROSSING(ERTN, ERET),
	[0x08] = ORDINARY(CONDDIR, COND),
	[0x21] = EXTENDED(EXCEPTION, ARM64_DEBUG_HALT),
	[0x22] = CROSSING(EXCEPTION, SYSCALL),
	[0x23] = CROSSING(EXCEPTION, IRQ),	/* a trap, for which the ABI has no type */
	[0x24] = CROSSING(EXCEPTION, SERROR),
	[0x26] = EXTENDED(EXCEPTION, ARM64_DEBUG_INST),
	[0x27] = EXTENDED(EXCEPTION, ARM64_DEBUG_DATA),
	[0x2a] = EXTENDED(EXCEPTION, NEW_FAULT_ALGN),
	[0x2b] = EXTENDED(EXCEPTION, NEW_FAULT_INST),
	[0x2c] = EXTENDED(EXCEPTION, NEW_FAULT_DATA),
	[0x2e] = CROSSING(EXCEPTION, IRQ),
	[0x2f] = EXTENDED(EXCEPTION, ARM64_FIQ),
	[0x39] = EXTENDED(ERTN, ARM64_DEBUG_EXIT),
};

/* Returns 0 for a buffer whose format we do not know. */
unsigned int brbe_depth_of(u64 brbidr0)
{
	unsigned int depth = FIELD_GET(BRBIDR0_NUMREC, brbidr0);

	if (FIELD_GET(BRBIDR0_FORMAT, brbidr0) ||
	    FIELD_GET(BRBIDR0_CC, brbidr0) != BRBIDR0_CC_20_BITS)
		return 0;

	return is_power_of_2(depth) && depth >= 8 && depth <= BRBE_MAX_RECORDS ? depth : 0;
}

/* Returns why BRBE cannot serve the event, or NULL if it can. */
const char *brbe_refusal(const struct perf_event_attr *attr)
{
	if (attr->branch_sample_type & BRBE_FILTERS_LACKING)
		return "no transactions, call stacks or counters in records";
	if (!(attr->branch_sample_type & BRBE_FILTER_CLASSES))
		return "the filter names no class of branch";
	if (attr->exclude_host)
		return "guests are never recorded";
	if (attr->exclude_user && attr->exclude_kernel)
		return "the event excludes both user and kernel";
	return NULL;
}

/*
 * The core adds HV to the filter of any event that does not exclude it. Under
 * VHE that would show the kernel to an event that excludes the kernel.
 */
u64 brbe_filter_of(const struct perf_event_attr *attr)
{
	return attr->branch_sample_type & ~(attr->exclude_kernel ? BRANCH(HV) : 0);
}

struct brbe_controls brbe_controls_for(u64 filter, bool vhe)
{
	static const struct {
		u32 filter;
		u32 brbfcr;
		u32 brbcr_with_kernel;
	} classes[] = {
		{ BRANCH(ANY),		BRBFCR_CLASSES,		BRBCR_EXCEPTION | BRBCR_ERTN },
		{ BRANCH(ANY_CALL),	BRBFCR_DIRCALL | BRBFCR_INDCALL, BRBCR_EXCEPTION },
		{ BRANCH(ANY_RETURN),	BRBFCR_RTN,		BRBCR_ERTN },
		{ BRANCH(CALL),		BRBFCR_DIRCALL },
		{ BRANCH(IND_CALL),	BRBFCR_INDCALL },
		{ BRANCH(COND),		BRBFCR_CONDDIR },
		{ BRANCH(IND_JUMP),	BRBFCR_INDIRECT },
	};
	struct brbe_controls controls = { .brbcr = BRBCR_FZP | BRBCR_TS_VIRTUAL };

	for (int i = 0; i < ARRAY_SIZE(classes); i++) {
		if (!(filter & classes[i].filter))
			continue;
		controls.brbfcr |= classes[i].brbfcr;
		if (filter & BRANCH(KERNEL))
			controls.brbcr |= classes[i].brbcr_with_kernel;
	}

	if (filter & BRANCH(USER))
		controls.brbcr |= BRBCR_E0BRE;
	if ((filter & BRANCH(KERNEL)) || (vhe && (filter & BRANCH(HV))))
		controls.brbcr |= BRBCR_ExBRE;
	if (!(filter & BRANCH(NO_CYCLES)))
		controls.brbcr |= BRBCR_CC;
	if (!(filter & BRANCH(NO_FLAGS)))
		controls.brbcr |= BRBCR_MPRED;
	return controls;
}

/* Exact up to the limit of a branch entry, and merely larger beyond it. */
static u32 brbe_cycles(u64 info)
{
	unsigned int exponent = FIELD_GET(BRBINF_CC_EXPONENT, info);
	u32 mantissa = FIELD_GET(BRBINF_CC_MANTISSA, info);

	return exponent ? (256 + mantissa) << min(exponent - 1, 8U) : mantissa;
}

/*
 * A record has the level of its target alone. The source address is no guide
 * where we can do without it, because user code may jump to any address.
 */
static bool brbe_source_is_user(const struct brbe_record *record, const struct brbe_type *type)
{
	if (type->brbfcr)
		return !FIELD_GET(BRBINF_EL, record->info);
	if (type->brbcr == BRBCR_ERTN)
		return false;
	if (record->info & BRBINF_VALID_TARGET)
		return record->target & VECTOR_FROM_LOWER_EL;
	return !(record->source & BIT(55));
}

/* The halves that the hardware would have recorded for this event alone. */
static u64 brbe_visible_halves(const struct brbe_controls *wanted,
			       const struct brbe_record *record, const struct brbe_type *type)
{
	u64 halves = 0;

	if (!(wanted->brbfcr & type->brbfcr) && !(wanted->brbcr & type->brbcr))
		return 0;

	if (wanted->brbcr & (brbe_source_is_user(record, type) ? BRBCR_E0BRE : BRBCR_ExBRE))
		halves |= BRBINF_VALID_SOURCE;
	if (wanted->brbcr & (FIELD_GET(BRBINF_EL, record->info) ? BRBCR_ExBRE : BRBCR_E0BRE))
		halves |= BRBINF_VALID_TARGET;
	return halves & record->info;
}

static unsigned int brbe_priv(u64 info, bool vhe)
{
	switch (FIELD_GET(BRBINF_EL, info)) {
	case 0:
		return PERF_BR_PRIV_USER;
	case 1:
		return PERF_BR_PRIV_KERNEL;
	case 2:
		return vhe ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_HV;
	default:
		return PERF_BR_PRIV_UNKNOWN;
	}
}

static void brbe_settle_cycles(struct brbe_stack_builder *builder)
{
	if (builder->nr && builder->cycles_known && (builder->wanted.brbcr & BRBCR_CC))
		builder->entries[builder->nr - 1].cycles = min_t(u64, builder->cycles, U16_MAX);
}

/*
 * Takes the records from youngest to oldest, and makes at most one entry of each.
 * A record counts the cycles since the one before it. So the count of a record
 * that is left out belongs to the last entry made, which is the next in time.
 */
void brbe_stack_add(struct brbe_stack_builder *builder, const struct brbe_record *record)
{
	const struct brbe_type *type = &brbe_types[FIELD_GET(BRBINF_TYPE, record->info)];
	u64 halves = brbe_visible_halves(&builder->wanted, record, type);

	if (halves) {
		bool source = halves & BRBINF_VALID_SOURCE, target = halves & BRBINF_VALID_TARGET;
		bool flags = source && (builder->wanted.brbcr & BRBCR_MPRED);

		brbe_settle_cycles(builder);
		builder->cycles = 0;
		builder->cycles_known = true;
		builder->entries[builder->nr++] = (struct perf_branch_entry) {
			.from = source ? record->source : 0,
			.to = target ? record->target : 0,
			.mispred = flags && (record->info & BRBINF_MPRED),
			.predicted = flags && !(record->info & BRBINF_MPRED),
			.type = type->type,
			.new_type = type->new_type,
			.priv = target ? brbe_priv(record->info, builder->vhe) : 0,
		};
	}

	builder->cycles += brbe_cycles(record->info);
	builder->cycles_known &= !(record->info & BRBINF_CCU);
}

/*
 * Returns the number of entries. In a buffer that other events share, the oldest
 * entry's count may reach back only to one of their branches, so it gets none.
 */
unsigned int brbe_stack_finish(struct brbe_stack_builder *builder)
{
	if (builder->wanted.brbfcr == builder->recorded.brbfcr &&
	    !((builder->wanted.brbcr ^ builder->recorded.brbcr) & BRBCR_SELECTION))
		brbe_settle_cycles(builder);

	return builder->nr;
}
