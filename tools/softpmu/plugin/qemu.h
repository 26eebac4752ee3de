// SPDX-License-Identifier: GPL-2.0-only
// QEMU's two plugin headers, which are C.
#pragma once

// qemu-plugin.h includes this, and it has C++ parts that must stay outside extern "C".
#include <glib.h>

extern "C" {
#include <qemu-plugin-hw.h>
#include <qemu-plugin.h>
}
