/*
 * The helper for jumps that cannot be chained; see "jump-targets.h"
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "cpu.h"
#include "exec/helper-proto-common.h"
#include "tcg/tcg.h"
#include "internal-common.h"
#include "tb-jmp-cache.h"

static JumpTarget *entry_for(JumpTargets *targets, vaddr pc)
{
    /* The golden ratio spreads addresses, however they are aligned. */
    return &targets->entries[pc * 0x9e3779b97f4a7c15 >>
                             (64 - JUMP_TARGET_BITS)];
}

/* Out of line, so that a hit has no registers to save. */
static __attribute__((noinline)) const void *learn_target(CPUArchState *env)
{
    CPUState *cpu = env_cpu(env);
    JumpTargets *targets = &cpu->tb_jmp_cache->targets;
    /* Read first: another thread may invalidate the block that we find. */
    JumpTarget target = {
        .generation = qatomic_load_acquire(&targets->generation),
    };
    const void *code = lookup_tb_ptr_in_full(env);

    if (code != tcg_code_gen_epilogue && QTAILQ_EMPTY(&cpu->breakpoints) &&
        curr_cflags(cpu) == cpu->tcg_cflags &&
        !qemu_loglevel_mask(CPU_LOG_TB_CPU | CPU_LOG_EXEC)) {
        cpu_get_tb_cpu_state(env, &target.pc, &target.cs_base, &target.flags);
        target.code = code - tcg_code_gen_epilogue;
        *entry_for(targets, target.pc) = target;
        targets->pages[(target.pc >> TARGET_PAGE_BITS) % JUMP_TARGET_PAGES] =
            target.generation;
    }
    return code;
}

const void *HELPER(lookup_tb_ptr)(CPUArchState *env)
{
    CPUState *cpu = env_cpu(env);
    JumpTargets *targets = &cpu->tb_jmp_cache->targets;
    const JumpTarget *entry;
    uint64_t cs_base;
    uint32_t flags;
    vaddr pc;

    cpu_get_tb_cpu_state(env, &pc, &cs_base, &flags);
    entry = entry_for(targets, pc);
    if (likely(entry->pc == pc && entry->flags == flags &&
               entry->cs_base == cs_base &&
               entry->generation == qatomic_read(&targets->generation) &&
               QTAILQ_EMPTY(&cpu->breakpoints))) {
        return tcg_code_gen_epilogue + entry->code;
    }
    return learn_target(env);
}
