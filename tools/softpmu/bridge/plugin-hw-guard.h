/*
 * Guarded calls: a hardware model's callbacks that translated code can skip
 *
 * A guard is an ordinary call op, so the register allocator frees the
 * call-clobbered registers for it. But its "function" is a PluginHwGuard, from
 * which the backend makes a test, and a call out of line for when that fails.
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef TCG_PLUGIN_HW_H
#define TCG_PLUGIN_HW_H

#include "qemu/qemu-plugin-hw.h"

typedef enum PluginHwGuardKind {
    PLUGIN_HW_GUARD_LOAD,
    PLUGIN_HW_GUARD_STORE,
    PLUGIN_HW_GUARD_STEP,
    PLUGIN_HW_GUARD_COUNT,
} PluginHwGuardKind;

/* The op's arguments are the vCPU's state and, but for a step, an address. */
typedef struct PluginHwGuard {
    PluginHwGuardKind kind;
    const struct qemu_plugin_hw_layout *layout;
    const void *callback;
    uint32_t meminfo;
    void *userdata;
    /* As in struct qemu_plugin_hw_counter. */
    int32_t cost;
    int32_t total;
} PluginHwGuard;

/* A guard's TCGHelperInfo has this very string for its name. */
extern const char plugin_hw_guard_name[];

#endif
