// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fallback for page fields that a PMU driver did not fill.
 */
#include <linux/io.h>
#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/perf_early_fill.h>
#include <linux/pgtable.h>
#include <linux/sched.h>

/**
 * struct perf_leaf - the page-table entry that maps an address
 * @size: how many bytes it maps, or 0 if there is no entry
 * @phys_addr: where the address lies, or 0 unless it is in ordinary memory
 *	       that user space may read
 */
struct perf_leaf {
	u64 size;
	phys_addr_t phys_addr;
};

/* @pfn comes from an entry at the level that @mask belongs to. */
static struct perf_leaf perf_make_leaf(unsigned long addr, u64 size, unsigned long pfn,
				       unsigned long mask, bool user_memory)
{
	return (struct perf_leaf) {
		.size = size,
		.phys_addr = user_memory ? PFN_PHYS(pfn) + (addr & ~mask) : 0,
	};
}

static struct perf_leaf perf_walk_pmd(pmd_t pmd, unsigned long addr)
{
	struct perf_leaf none = {};
	pte_t *table, pte;

	if (!pmd_present(pmd))
		return none;
	if (pmd_leaf(pmd))
		return perf_make_leaf(addr, pmd_leaf_size(pmd), pmd_pfn(pmd), PMD_MASK,
				      pmd_access_permitted(pmd, false) && !pmd_special(pmd));

	table = pte_offset_map(&pmd, addr);
	if (!table)
		return none;
	__acquire(RCU);	/* as pte_offset_map() did, without telling sparse */
	pte = ptep_get_lockless(table);
	pte_unmap(table);

	if (!pte_present(pte))
		return none;
	return perf_make_leaf(addr, __pte_leaf_size(pmd, pte), pte_pfn(pte), PAGE_MASK,
			      pte_access_permitted(pte, false) && !pte_special(pte));
}

/*
 * Each entry is read once, because it may change under us. Neither x86 nor
 * arm64 has leaves above the PUD.
 */
static struct perf_leaf perf_walk_mm(struct mm_struct *mm, unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(mm, addr), pgd = pgdp_get(pgdp);
	struct perf_leaf none = {};
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	if (pgd_none(pgd))
		return none;

	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = p4dp_get(p4dp);
	if (!p4d_present(p4d))
		return none;

	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = pudp_get(pudp);
	if (!pud_present(pud))
		return none;
	if (pud_leaf(pud))
		return perf_make_leaf(addr, pud_leaf_size(pud), pud_pfn(pud), PUD_MASK,
				      pud_access_permitted(pud, false) && !pud_special(pud));

	return perf_walk_pmd(pmdp_get_lockless(pmd_offset_lockless(pudp, pud, addr)), addr);
}

static struct perf_leaf perf_find_leaf(unsigned long addr)
{
	struct mm_struct *mm = addr < TASK_SIZE_MAX ? current->mm : &init_mm;

	if (!addr || !mm)
		return (struct perf_leaf) {};

	/* Page tables are freed only after an IPI or a grace period; hold off both. */
	guard(irqsave)();
	return perf_walk_mm(mm, addr);
}

static phys_addr_t perf_linear_map_phys(unsigned long addr)
{
	if ((addr >= VMALLOC_START && addr < VMALLOC_END) || !virt_addr_valid((void *)addr))
		return 0;

	return virt_to_phys((void *)addr);
}

static void perf_walk_data_page(struct perf_sample_data *data, u64 missing)
{
	bool user = data->addr < TASK_SIZE_MAX;
	struct perf_leaf leaf = {};

	if (user || (missing & PERF_SAMPLE_DATA_PAGE_SIZE))
		leaf = perf_find_leaf(data->addr);

	if (missing & PERF_SAMPLE_DATA_PAGE_SIZE)
		perf_sample_save_data_page_size(data, leaf.size);

	if (!(missing & PERF_SAMPLE_PHYS_ADDR))
		return;

	if (user)
		perf_sample_save_phys_addr(data, is_user_task(current) ? leaf.phys_addr : 0);
	else
		perf_sample_save_phys_addr(data, perf_linear_map_phys(data->addr));
}

/**
 * perf_sample_walk_pages - fill page fields from the current task's page tables
 * @data: the sample, with the address or IP that each missing field describes
 * @missing: PERF_SAMPLE_* bits that the event wants and the driver did not save
 *
 * The physical address and the data page size come from the same entry, so
 * they agree even if the mapping is changing.
 *
 * Context: Any, including NMI.
 * Return: the bits of @missing that are now filled.
 */
u64 perf_sample_walk_pages(struct perf_sample_data *data, u64 missing)
{
	if (missing & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE))
		perf_walk_data_page(data, missing);

	if (missing & PERF_SAMPLE_CODE_PAGE_SIZE)
		perf_sample_save_code_page_size(data, perf_find_leaf(data->ip).size);

	return missing & PERF_SAMPLE_PAGE_FIELDS;
}
