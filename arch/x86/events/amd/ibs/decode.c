// SPDX-License-Identifier: GPL-2.0-only
/*
 * From IBS register values to sample fields.
 */
#include <linux/mem_encrypt.h>
#include <linux/perf_early_fill.h>
#include <linux/sizes.h>

#include "decode.h"

#define IBS_PHYS_ADDR_MASK	GENMASK_ULL(51, 0)

#define HIT_IN(lvl, lvl_num) \
	(PERF_MEM_S(LVL, lvl) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, lvl_num))
#define REMOTE(hops)		(PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, hops))
#define LEVEL_NA		(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))

bool ibs_op_slower_than(union ibs_op_data3 data3, unsigned int ldlat)
{
	return data3.ld_op && data3.dc_miss && data3.dc_miss_lat > ldlat;
}

static bool op_is_memory(union ibs_op_data3 data3)
{
	return data3.ld_op || data3.st_op;
}

static bool op_has_lin_addr(union ibs_op_data3 data3)
{
	return op_is_memory(data3) && data3.dc_lin_addr_valid;
}

static bool op_has_phys_addr(const struct ibs_hw *hw, union ibs_op_data3 data3)
{
	if (!op_is_memory(data3) || !data3.dc_phy_addr_valid)
		return false;

	return data3.dc_lin_addr_valid || !(hw->caps & IBS_CAPS_ZEN4);
}

bool ibs_op_has_rip(const struct ibs_hw *hw, union ibs_op_data data)
{
	return !data.op_rip_invalid || !(hw->caps & IBS_CAPS_RIPINVALIDCHK);
}

/* An address that does not apply to this op is an earlier one's, of any privilege. */
void ibs_op_clear_stale(const struct ibs_hw *hw, struct ibs_op_regs *regs)
{
	if (!ibs_op_has_rip(hw, regs->data))
		regs->rip = 0;
	if (!regs->data3.dc_lin_addr_valid)
		regs->lin_addr = 0;
	if (!regs->data3.dc_phy_addr_valid)
		regs->phys_addr = 0;
	if (!regs->data.op_brn_ret)
		regs->branch_target = 0;
}

/* Erratum 1293: L2Miss and OP_DATA2 are wrong for these ops. */
static bool op_miss_is_unreliable(const struct ibs_hw *hw, union ibs_op_data3 data3)
{
	return hw->milan_errata && (data3.sw_pf || data3.dc_miss_no_mab_alloc);
}

/* OP_DATA2 describes only loads that left the core. For others it holds leftovers. */
static bool op_has_source(const struct ibs_hw *hw, union ibs_op_data3 data3)
{
	if (!data3.ld_op || op_miss_is_unreliable(hw, data3))
		return false;

	return data3.dc_uc_mem_acc || (data3.dc_miss && data3.l2_miss);
}

/* Zen 4 renumbered the sources. Use its numbers for all, and 0 for "unknown". */
static unsigned int op_source(const struct ibs_hw *hw, const struct ibs_op_regs *regs)
{
	if (!op_has_source(hw, regs->data3))
		return 0;

	if (hw->caps & IBS_CAPS_ZEN4)
		return regs->data2.data_src_hi << 3 | regs->data2.data_src_lo;

	switch (regs->data2.data_src_lo) {
	case IBS_DATA_SRC_LOC_CACHE:
		return IBS_DATA_SRC_EXT_LOC_CACHE;
	case IBS_DATA_SRC_DRAM:
		return IBS_DATA_SRC_EXT_DRAM;
	case IBS_DATA_SRC_REM_CACHE:
		return IBS_DATA_SRC_EXT_FAR_CCX_CACHE;
	case IBS_DATA_SRC_IO:
		return IBS_DATA_SRC_EXT_IO;
	default:
		return 0;
	}
}

static u64 op_level(const struct ibs_hw *hw, const struct ibs_op_regs *regs, unsigned int source)
{
	u64 node = regs->data2.rmt_node ? REMOTE(1) : 0;
	union ibs_op_data3 data3 = regs->data3;

	/* The miss bits mean nothing for uncached memory, nor RmtNode for I/O. */
	if (source == IBS_DATA_SRC_EXT_IO)
		return HIT_IN(IO, IO);
	if (data3.dc_uc_mem_acc)
		return HIT_IN(UNC, UNC);
	if (!data3.dc_miss)
		return HIT_IN(L1, L1);
	if (!data3.l2_miss && !op_miss_is_unreliable(hw, data3))
		return HIT_IN(L2, L2);

	switch (source) {
	case IBS_DATA_SRC_EXT_LOC_CACHE:
		if (hw->caps & IBS_CAPS_ZEN4)
			return HIT_IN(L3, L3);
		/* Older parts do not say which of the node's caches it was. */
		return HIT_IN(L3, ANY_CACHE) | PERF_MEM_S(LVL, REM_CCE1) | PERF_MEM_S(HOPS, 0);
	case IBS_DATA_SRC_EXT_NEAR_CCX_CACHE:
		return HIT_IN(REM_CCE1, ANY_CACHE) | REMOTE(0);
	case IBS_DATA_SRC_EXT_FAR_CCX_CACHE:
		return HIT_IN(REM_CCE2, ANY_CACHE) | REMOTE(1);
	case IBS_DATA_SRC_EXT_DRAM:
		return node ? HIT_IN(REM_RAM1, RAM) | node : HIT_IN(LOC_RAM, RAM);
	case IBS_DATA_SRC_EXT_PMEM:
		return PERF_MEM_S(LVLNUM, PMEM) | node;
	case IBS_DATA_SRC_EXT_EXT_MEM:
		return PERF_MEM_S(LVLNUM, CXL) | node;
	default:
		return data3.dc_miss_no_mab_alloc ? HIT_IN(LFB, LFB) : LEVEL_NA;
	}
}

static u64 op_snoop(const struct ibs_hw *hw, const struct ibs_op_regs *regs, unsigned int source)
{
	bool from_cache = source == IBS_DATA_SRC_EXT_LOC_CACHE;

	if (hw->caps & IBS_CAPS_ZEN4)
		from_cache |= source == IBS_DATA_SRC_EXT_NEAR_CCX_CACHE ||
			      source == IBS_DATA_SRC_EXT_FAR_CCX_CACHE;

	if (from_cache && hw->reports_hit_state && !regs->data2.cache_hit_st &&
	    !regs->data3.dc_uc_mem_acc)
		return PERF_MEM_S(SNOOP, HITM);

	return PERF_MEM_S(SNOOP, NA);
}

static u64 op_tlb(const struct ibs_hw *hw, union ibs_op_data3 data3)
{
	if (!data3.dc_lin_addr_valid ||
	    ((hw->caps & IBS_CAPS_DTLB_PAGE_SIZE) && !data3.dc_phy_addr_valid))
		return PERF_MEM_S(TLB, NA);

	if (!data3.dc_l1tlb_miss)
		return PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT);

	return PERF_MEM_S(TLB, L2) |
	       (data3.dc_l2tlb_miss ? PERF_MEM_S(TLB, MISS) : PERF_MEM_S(TLB, HIT));
}

static u64 op_data_src(const struct ibs_hw *hw, const struct ibs_op_regs *regs)
{
	unsigned int source = op_source(hw, regs);
	union ibs_op_data3 data3 = regs->data3;

	return (data3.ld_op ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
	       (data3.dc_locked_op ? PERF_MEM_S(LOCK, LOCKED) : PERF_MEM_S(LOCK, NA)) |
	       op_level(hw, regs, source) | op_snoop(hw, regs, source) | op_tlb(hw, data3);
}

static union perf_sample_weight op_weight(const struct ibs_op_regs *regs, u64 sample_type)
{
	union ibs_op_data3 data3 = regs->data3;
	union perf_sample_weight weight = {};

	if (!data3.ld_op || !data3.dc_miss || data3.dc_uc_mem_acc)
		return weight;

	weight.var1_dw = data3.dc_miss_lat;
	if (sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		weight.var2_w = regs->data.tag_to_ret_ctr;
	return weight;
}

/*
 * IBS gives the size of a TLB entry, and perf wants that of the page-table
 * leaf. They differ under nested paging, where an entry is no larger than the
 * host's page; and before Zen 5, whose L2 TLBs may hold a 1G page in 2M pieces.
 */
static u64 leaf_size(const struct ibs_hw *hw, u64 entry_size, bool from_l2_tlb)
{
	if (hw->hypervisor)
		return 0;
	if (entry_size == SZ_2M && from_l2_tlb && !(hw->caps & IBS_CAPS_DTLB_PAGE_SIZE))
		return 0;
	return entry_size;
}

/* Returns 0 if only a walk can tell. */
static u64 op_page_size(const struct ibs_hw *hw, union ibs_op_data3 data3)
{
	static const u32 sizes[] = { SZ_4K, SZ_2M, SZ_1G, 0 };
	unsigned int code;

	if (!op_has_lin_addr(data3) || !data3.dc_phy_addr_valid)
		return 0;

	if ((hw->caps & IBS_CAPS_DTLB_PAGE_SIZE) || !data3.dc_l1tlb_miss)
		code = data3.dc_l1tlb_hit_1g << 1 | data3.dc_l1tlb_hit_2m;
	else if (!data3.dc_l2tlb_miss)
		code = data3.dc_l2_tlb_hit_1g << 1 | data3.dc_l2tlb_hit_2m;
	else
		return 0;

	return leaf_size(hw, sizes[code], data3.dc_l1tlb_miss);
}

/* Which registers ibs_op_fill() will look at, as IBS_NEED_* bits. */
unsigned int ibs_op_needs(const struct ibs_hw *hw, union ibs_op_data3 data3, u64 sample_type)
{
	bool addr = sample_type & PERF_SAMPLE_ADDR;
	unsigned int needs = 0;

	if (!op_is_memory(data3))
		return 0;

	if ((sample_type & PERF_SAMPLE_DATA_SRC) && op_has_source(hw, data3))
		needs |= IBS_NEED_DATA2;

	/* Where the hardware has no answer, the core's walk starts from the address. */
	if (sample_type & PERF_SAMPLE_PHYS_ADDR) {
		if (op_has_phys_addr(hw, data3))
			needs |= IBS_NEED_PHYS_ADDR;
		else
			addr = true;
	}
	if ((sample_type & PERF_SAMPLE_DATA_PAGE_SIZE) && !op_page_size(hw, data3))
		addr = true;

	if (addr && op_has_lin_addr(data3))
		needs |= IBS_NEED_LIN_ADDR;

	return needs;
}

/* An op that touched no memory keeps the core's defaults, which say just that. */
void ibs_op_fill(const struct ibs_hw *hw, const struct ibs_op_regs *regs, u64 sample_type,
		 struct perf_sample_data *data)
{
	unsigned int needs;
	u64 page_size;

	if (!op_is_memory(regs->data3))
		return;

	if (sample_type & PERF_SAMPLE_DATA_SRC) {
		data->data_src.val = op_data_src(hw, regs);
		data->sample_flags |= PERF_SAMPLE_DATA_SRC;
	}

	data->weight = op_weight(regs, sample_type);
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;

	needs = ibs_op_needs(hw, regs->data3, sample_type);
	if (needs & IBS_NEED_LIN_ADDR) {
		data->addr = regs->lin_addr;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
	if (needs & IBS_NEED_PHYS_ADDR)
		perf_sample_save_phys_addr(data, __sme_clr(regs->phys_addr & IBS_PHYS_ADDR_MASK));

	page_size = op_page_size(hw, regs->data3);
	if (page_size)
		perf_sample_save_data_page_size(data, page_size);
}

void ibs_fetch_fill(const struct ibs_hw *hw, union ibs_fetch_ctl ctl,
		    struct perf_sample_data *data)
{
	/* The second 4K in each is a TLB entry that coalesces several 4K pages. */
	static const u32 usual[] = { SZ_4K, SZ_2M, SZ_1G, SZ_4K };
	static const u32 erratum_1347[] = { SZ_4K, SZ_4K, SZ_2M, SZ_1G };
	const u32 *sizes = hw->milan_errata ? erratum_1347 : usual;
	u64 size;

	if (!ctl.phy_addr_valid)
		return;

	size = leaf_size(hw, sizes[ctl.l1tlb_pgsz], ctl.l1tlb_miss && !ctl.l2tlb_miss);
	if (size)
		perf_sample_save_code_page_size(data, size);
}
