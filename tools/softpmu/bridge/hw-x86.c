/*
 * x86 services for a hardware model
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/plugin-hw.h"
#include "cpu.h"
#include "hw/i386/apic_internal.h"

unsigned int qemu_plugin_hw_privilege(void)
{
    return cpu_env(current_cpu)->hflags & HF_CPL_MASK;
}

uint32_t qemu_plugin_hw_x86_perf_lvt(void)
{
    DeviceState *apic = X86_CPU(current_cpu)->apic_state;

    return apic ? APIC_COMMON(apic)->lvt[APIC_LVT_PERFORM] : APIC_LVT_MASKED;
}

void qemu_plugin_hw_x86_interrupt(uint32_t lvt)
{
    DeviceState *apic = X86_CPU(current_cpu)->apic_state;

    if (apic) {
        BQL_LOCK_GUARD();
        apic_deliver_lvt(apic, lvt);
    }
}
