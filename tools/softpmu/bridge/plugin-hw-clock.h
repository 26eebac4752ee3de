/*
 * QEMU's side of a hardware model's clock
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef QEMU_PLUGIN_HW_CLOCK_H
#define QEMU_PLUGIN_HW_CLOCK_H

#include "qemu/plugin-hw.h"

static inline bool plugin_hw_has_clock(void)
{
    return plugin_hw.clock_mhz != 0;
}

void plugin_hw_clock_take_over(AccelOpsClass *ops);

/* The rest of the life of the thread that all vCPUs share. */
G_NORETURN void plugin_hw_clock_run(void);

#endif
