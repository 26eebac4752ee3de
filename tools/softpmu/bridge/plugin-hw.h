/*
 * QEMU's side of the hardware model interface
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef QEMU_PLUGIN_HW_H
#define QEMU_PLUGIN_HW_H

#include "qemu/qemu-plugin-hw.h"

#ifdef CONFIG_PLUGIN
/* Written once, before any vCPU exists; all NULL without a model. */
extern struct qemu_plugin_hw_ops plugin_hw;
#else
static const struct qemu_plugin_hw_ops plugin_hw;
#endif

#define plugin_hw_notify(hook, cpu, ...)                        \
    do {                                                        \
        if (plugin_hw.hook) {                                   \
            plugin_hw.hook((cpu)->cpu_index, ##__VA_ARGS__);    \
        }                                                       \
    } while (0)

#define plugin_hw_access(hook, cpu, reg, value)                     \
    (plugin_hw.hook ? plugin_hw.hook((cpu)->cpu_index, reg, value)  \
                    : QEMU_PLUGIN_HW_UNCLAIMED)

#endif
