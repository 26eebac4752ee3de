/*
 * Where a vCPU's recent indirect and far-reaching jumps led
 *
 * This stands in front of the jump cache. An entry has all that a lookup needs,
 * so a hit reads one host cache line. Emptying the table only counts a new
 * generation, so it can be large enough for a compiler or an interpreter.
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef ACCEL_TCG_JUMP_TARGETS_H
#define ACCEL_TCG_JUMP_TARGETS_H

#include "exec/vaddr.h"

#define JUMP_TARGET_BITS 15
#define JUMP_TARGET_PAGES 65536

typedef struct JumpTarget {
    vaddr pc;
    uint64_t cs_base;
    uint64_t generation;
    uint32_t flags;
    /* From the epilogue, which is in the same buffer. */
    int32_t code;
} JumpTarget;

/* Any thread may advance the generation. The rest is the vCPU's own. */
typedef struct JumpTargets {
    JumpTarget entries[1 << JUMP_TARGET_BITS];
    uint64_t generation;
    /* By page number: the low bits of the last generation to jump there. */
    uint32_t pages[JUMP_TARGET_PAGES];
} JumpTargets;

static inline void jump_targets_forget_all(JumpTargets *targets)
{
    qatomic_inc(&targets->generation);
}

/* Most pages that lose their translation hold data, and cost nothing here. */
static inline void jump_targets_forget_page(JumpTargets *targets, vaddr page)
{
    if (targets->pages[page % JUMP_TARGET_PAGES] ==
        (uint32_t)qatomic_read(&targets->generation)) {
        jump_targets_forget_all(targets);
    }
}

/* The lookup that a miss needs. Returns the epilogue if there is no block. */
const void *lookup_tb_ptr_in_full(CPUArchState *env);

#endif
