/*
 * x86 services for a hardware model
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/plugin-hw.h"
#include "cpu.h"
#include "exec/memory.h"
#include "hw/i386/apic_internal.h"

const uint64_t *qemu_plugin_hw_block_pc(void)
{
    /* System emulation uses CF_PCREL, which keeps it exact on entry. */
    return &cpu_env(current_cpu)->eip;
}

uint64_t qemu_plugin_hw_general_register(unsigned int number)
{
    return cpu_env(current_cpu)->regs[number % CPU_NB_REGS];
}

unsigned int qemu_plugin_hw_privilege(void)
{
    return cpu_env(current_cpu)->hflags & HF_CPL_MASK;
}

uint32_t qemu_plugin_hw_x86_perf_lvt(void)
{
    DeviceState *apic = X86_CPU(current_cpu)->apic_state;

    return apic ? APIC_COMMON(apic)->lvt[APIC_LVT_PERFORM] : APIC_LVT_MASKED;
}

void qemu_plugin_hw_x86_mask_perf_lvt(void)
{
    DeviceState *apic = X86_CPU(current_cpu)->apic_state;

    if (apic) {
        APIC_COMMON(apic)->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
    }
}

void qemu_plugin_hw_x86_registers(struct qemu_plugin_hw_x86_registers *regs)
{
    CPUX86State *env = cpu_env(current_cpu);

    for (int i = 0; i < ARRAY_SIZE(regs->general); i++) {
        regs->general[i] = i < CPU_NB_REGS ? env->regs[i] : 0;
    }
    regs->flags = cpu_compute_eflags(env);
    regs->tsc = cpu_get_tsc(env) + env->tsc_offset;
    for (int i = 0; i < ARRAY_SIZE(regs->xmm); i++) {
        regs->xmm[i] = env->xmm_regs[i / 2].ZMM_Q(i % 2);
    }
}

bool qemu_plugin_hw_x86_access(uint64_t addr, void *bytes, size_t size,
                               bool is_write)
{
    while (size) {
        size_t part = MIN(size, -(addr | TARGET_PAGE_MASK));
        hwaddr phys = cpu_get_phys_page_debug(current_cpu,
                                              addr & TARGET_PAGE_MASK);
        /* This refuses a device's registers, which a read could disturb. */
        MemTxAttrs ram_only = { .memory = true };

        if (phys == -1 ||
            address_space_rw(current_cpu->as, phys | (addr & ~TARGET_PAGE_MASK),
                             ram_only, bytes, part, is_write) != MEMTX_OK) {
            return false;
        }
        addr += part;
        bytes += part;
        size -= part;
    }
    return true;
}

void qemu_plugin_hw_x86_interrupt(uint32_t lvt)
{
    DeviceState *apic = X86_CPU(current_cpu)->apic_state;

    if (apic) {
        BQL_LOCK_GUARD();
        apic_deliver_lvt(apic, lvt);
    }
}
