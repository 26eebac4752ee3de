/*
 * Services for a hardware model that are the same on every target
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/plugin.h"
#include "qemu/plugin-hw.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/tb-flush.h"
#include "exec/translation-block.h"
#include "system/cpu-timers.h"

static bool translate(vaddr addr, MMUAccessType type, int mmu_idx,
                      struct qemu_plugin_hw_page *page)
{
    bool could_do_io = current_cpu->neg.can_do_io;
    CPUTLBEntryFull *full;
    int flags;

    /*
     * A prefetch may walk through tables that lie in a device. QEMU would then
     * want to restart the instruction, and abort because there is none.
     */
    current_cpu->neg.can_do_io = true;
    flags = probe_access_full_mmu(cpu_env(current_cpu), addr, 0, type, mmu_idx,
                                  NULL, &full);
    current_cpu->neg.can_do_io = could_do_io;

    if (flags & TLB_INVALID_MASK) {
        return false;
    }
    page->phys_addr = full->phys_addr | (addr & ~TARGET_PAGE_MASK);
    page->size_shift = full->lg_page_size;
    page->is_io = flags & TLB_MMIO;
    return true;
}

bool qemu_plugin_hw_data_page(uint32_t meminfo, uint64_t addr,
                              struct qemu_plugin_hw_page *page)
{
    qemu_build_assert(QEMU_PLUGIN_HW_SIZE(make_memop_idx(MO_128, 0)) == 16);

    /* Probing for a store would dirty the page; a writable one is readable. */
    return translate(addr, MMU_DATA_LOAD, get_mmuidx(meminfo), page);
}

uint32_t qemu_plugin_hw_plain_meminfo(void)
{
    return make_memop_idx(MO_8, cpu_mmu_index(current_cpu, false));
}

bool qemu_plugin_hw_code_page(uint64_t addr, struct qemu_plugin_hw_page *page)
{
    return translate(addr, MMU_INST_FETCH, cpu_mmu_index(current_cpu, true),
                     page);
}

/* A block is found only under the compile flags that it was translated with. */
#define CF_EDITION_SHIFT 20
#define CF_EDITION_MASK ((QEMU_PLUGIN_HW_EDITIONS - 1) << CF_EDITION_SHIFT)
QEMU_BUILD_BUG_ON(CF_EDITION_MASK & (CF_BP_PAGE | CF_CLUSTER_MASK));

static void switch_edition(CPUState *asker, run_on_cpu_data unused)
{
    uint32_t edition;
    CPUState *cpu;

    /* A vCPU that is switched off may be resetting itself, under this lock. */
    BQL_LOCK_GUARD();
    edition = plugin_hw.choose_edition() << CF_EDITION_SHIFT;
    CPU_FOREACH(cpu) {
        cpu->tcg_cflags = (cpu->tcg_cflags & ~CF_EDITION_MASK) | edition;
        if (cpu->cflags_next_tb != -1) {
            cpu->cflags_next_tb &= ~CF_EDITION_MASK;
            cpu->cflags_next_tb |= edition;
        }
        tcg_flush_jmp_cache(cpu);
    }
}

void qemu_plugin_hw_switch_edition(void)
{
    async_safe_run_on_cpu(current_cpu, switch_edition, RUN_ON_CPU_NULL);
}

void qemu_plugin_hw_hold_clocks(bool hold)
{
    static unsigned int holds;

    BQL_LOCK_GUARD();
    if (hold && holds++ == 0) {
        cpu_disable_ticks();
    } else if (!hold && --holds == 0) {
        cpu_enable_ticks();
    }
}
