/*
 * Registration of a hardware model
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/plugin-hw.h"

struct qemu_plugin_hw_ops plugin_hw;

bool qemu_plugin_hw_register(const struct qemu_plugin_hw_ops *ops, size_t size)
{
    static bool registered;

    if (registered || size != sizeof(plugin_hw)) {
        return false;
    }
    registered = true;
    plugin_hw = *ops;
    return true;
}
