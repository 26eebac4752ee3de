/*
 * Probes: instrumentation that is cheap enough for every block and access
 *
 * They are added to a block's ops just before the plugin core adds its own.
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/plugin.h"
#include "qemu/plugin-hw.h"
#include "cpu.h"
#include "exec/helper-head.h.inc"
#include "exec/plugin-gen.h"
#include "tcg/tcg-op.h"
#include "tcg/tcg-temp-internal.h"
#include "tcg/plugin-hw.h"

#define CPU_OFFSET(field) (offsetof(CPUState, field) - offsetof(ArchCPU, env))

static TCGHelperInfo block_info = {
    .name = "plugin_hw_block",
    .flags = TCG_CALL_NO_RWG,
    .typemask = dh_typemask(void, 0) | dh_typemask(ptr, 1) |
                dh_typemask(i64, 2) | dh_typemask(ptr, 3) | dh_typemask(i64, 4),
};

static TCGHelperInfo address_info = {
    .name = plugin_hw_guard_name,
    .flags = TCG_CALL_NO_RWG,
    .typemask = dh_typemask(void, 0) | dh_typemask(ptr, 1) |
                dh_typemask(i64, 2),
};

static TCGHelperInfo step_info = {
    .name = plugin_hw_guard_name,
    .flags = TCG_CALL_NO_WG,
    .typemask = dh_typemask(void, 0) | dh_typemask(ptr, 1),
};

static TCGHelperInfo end_info = {
    .name = "plugin_hw_end",
    .flags = TCG_CALL_NO_RWG,
    .typemask = dh_typemask(void, 0) | dh_typemask(ptr, 1),
};

void qemu_plugin_hw_set_state(void *state)
{
    /* Only user-mode emulation has another use for this field. */
    current_cpu->opaque = state;
}

static TCGv_ptr gen_state(void)
{
    TCGv_ptr state = tcg_temp_ebb_new_ptr();

    tcg_gen_ld_ptr(state, tcg_env, CPU_OFFSET(opaque));
    return state;
}

static TCGv_i64 gen_block_pc(void)
{
    TCGv_i64 pc = tcg_temp_ebb_new_i64();

    tcg_gen_ld_i64(pc, tcg_env,
                   (void *)qemu_plugin_hw_block_pc() -
                   (void *)cpu_env(current_cpu));
    return pc;
}

static void gen_block(const struct qemu_plugin_hw_probes *probes)
{
    TCGv_ptr state = gen_state();
    TCGv_i64 pc = gen_block_pc();

    tcg_gen_call4(probes->on_block, &block_info, NULL, tcgv_ptr_temp(state),
                  tcgv_i64_temp(pc),
                  tcgv_ptr_temp(tcg_constant_ptr(probes->block)),
                  tcgv_i64_temp(tcg_constant_i64(probes->word)));
    tcg_temp_free_i64(pc);
    tcg_temp_free_ptr(state);
}

static PluginHwGuard *new_guard(const struct qemu_plugin_hw_probes *probes,
                                PluginHwGuardKind kind, void *callback)
{
    PluginHwGuard *guard = tcg_malloc(sizeof(*guard));

    *guard = (PluginHwGuard) {
        .kind = kind, .layout = probes->layout, .callback = callback,
    };
    return guard;
}

static void gen_step(const struct qemu_plugin_hw_probes *probes)
{
    TCGv_ptr state = gen_state();

    tcg_gen_call1(new_guard(probes, PLUGIN_HW_GUARD_STEP, probes->on_step),
                  &step_info, NULL, tcgv_ptr_temp(state));
    tcg_temp_free_ptr(state);
}

static void gen_end(const struct qemu_plugin_hw_probes *probes)
{
    TCGv_ptr state = gen_state();

    tcg_gen_call1(probes->on_end, &end_info, NULL, tcgv_ptr_temp(state));
    tcg_temp_free_ptr(state);
}

static void gen_filtered_call(const struct qemu_plugin_hw_probes *probes,
                              const struct qemu_plugin_regular_cb *cb,
                              qemu_plugin_meminfo_t meminfo, TCGTemp *addr,
                              unsigned int insn_index)
{
    bool is_store = qemu_plugin_mem_is_store(meminfo);
    PluginHwGuard *guard = new_guard(probes,
                                     is_store ? PLUGIN_HW_GUARD_STORE
                                              : PLUGIN_HW_GUARD_LOAD,
                                     cb->f.vcpu_mem);
    TCGv_ptr state = gen_state();

    qemu_build_assert(TCG_MAX_INSNS <= QEMU_PLUGIN_HW_MAX_INSNS);
    tcg_gen_st_i64(temp_tcgv_i64(addr), state,
                   probes->layout->addresses +
                   (2 * insn_index + is_store) * sizeof(uint64_t));
    guard->meminfo = meminfo;
    guard->userdata = cb->userp;
    tcg_gen_call2(guard, &address_info, NULL, tcgv_ptr_temp(state), addr);
    tcg_temp_free_ptr(state);
}

static void gen_unfiltered_call(const struct qemu_plugin_regular_cb *cb,
                                qemu_plugin_meminfo_t meminfo, TCGTemp *addr)
{
    TCGv_i32 vcpu = tcg_temp_ebb_new_i32();

    tcg_gen_ld_i32(vcpu, tcg_env, CPU_OFFSET(cpu_index));
    tcg_gen_call4(cb->f.vcpu_mem, cb->info, NULL, tcgv_i32_temp(vcpu),
                  tcgv_i32_temp(tcg_constant_i32(meminfo)), addr,
                  tcgv_ptr_temp(tcg_constant_ptr(cb->userp)));
    tcg_temp_free_i32(vcpu);
}

/* Stands in for the plugin core, which would call every callback every time. */
static void gen_access(const struct qemu_plugin_hw_probes *probes,
                       const struct qemu_plugin_insn *insn,
                       unsigned int insn_index, TCGOp *op)
{
    TCGTemp *addr = arg_temp(op->args[0]);
    qemu_plugin_meminfo_t meminfo = op->args[1];
    bool is_store = qemu_plugin_mem_is_store(meminfo);

    for (guint i = 0; insn->mem_cbs && i < insn->mem_cbs->len; i++) {
        const struct qemu_plugin_dyn_cb *cb =
            &g_array_index(insn->mem_cbs, struct qemu_plugin_dyn_cb, i);

        if (cb->type != PLUGIN_CB_MEM_REGULAR ||
            !(cb->regular.rw & get_plugin_meminfo_rw(meminfo))) {
            continue;
        }
        if (cb->regular.f.vcpu_mem == probes->filtered[is_store]) {
            gen_filtered_call(probes, &cb->regular, meminfo, addr, insn_index);
        } else {
            gen_unfiltered_call(&cb->regular, meminfo, addr);
        }
    }
}

static bool can_join(qemu_plugin_meminfo_t whole, qemu_plugin_meminfo_t piece)
{
    return qemu_plugin_mem_is_store(whole) == qemu_plugin_mem_is_store(piece) &&
           QEMU_PLUGIN_HW_SIZE(whole) + QEMU_PLUGIN_HW_SIZE(piece) <=
           1 << QEMU_PLUGIN_HW_LINE_BITS;
}

/*
 * Moves the plugin_mem_cb ops from @first to @last, which are in one basic
 * block, to just after @last. Each takes a copy of its address with it.
 */
static void defer_accesses(TCGOp *first, TCGOp *last, bool join)
{
    TCGOp *end = QTAILQ_NEXT(last, link);
    TCGOp *first_moved = NULL, *moved = NULL;
    TCGOp *op, *next;

    for (op = first; op != first_moved; op = next) {
        next = QTAILQ_NEXT(op, link);
        if (op->opc != INDEX_op_plugin_mem_cb) {
            continue;
        }
        if (join && moved && can_join(moved->args[1], op->args[1])) {
            moved->args[1] += QEMU_PLUGIN_HW_SIZE(op->args[1])
                              << QEMU_PLUGIN_HW_JOINED_SHIFT;
        } else {
            TCGv_i64 addr = tcg_temp_ebb_new_i64();

            tcg_ctx->emit_before_op = op;
            tcg_gen_mov_i64(addr, temp_tcgv_i64(arg_temp(op->args[0])));
            tcg_ctx->emit_before_op = end;
            tcg_gen_plugin_mem_cb(addr, op->args[1]);
            moved = QTAILQ_PREV(end, link);
            first_moved = first_moved ?: moved;
        }
        tcg_op_remove(tcg_ctx, op);
    }
    for (; op != end; op = QTAILQ_NEXT(op, link)) {
        tcg_temp_free_i64(temp_tcgv_i64(arg_temp(op->args[0])));
    }
}

/* Brings together the reports of accesses that a fault could come between. */
static void group_accesses(const struct qemu_plugin_hw_probes *probes)
{
    TCGOp *op, *first = NULL, *last = NULL;
    int insn = -1;

    QTAILQ_FOREACH(op, &tcg_ctx->ops, link) {
        if (op->opc == INDEX_op_plugin_mem_cb) {
            first = first ?: op;
            last = op;
        } else if (op->opc == INDEX_op_insn_start ||
                   (tcg_op_defs[op->opc].flags & TCG_OPF_BB_END)) {
            if (first != last) {
                defer_accesses(first, last,
                               probes->insns[insn] == QEMU_PLUGIN_HW_INSN_JOIN);
            }
            first = last = NULL;
            insn += op->opc == INDEX_op_insn_start;
        }
    }
}

static bool saves_access_value(const TCGOp *op)
{
    return (op->opc == INDEX_op_st_i32 || op->opc == INDEX_op_st_i64) &&
           arg_temp(op->args[1]) == tcgv_ptr_temp(tcg_env) &&
           (op->args[2] == CPU_OFFSET(neg.plugin_mem_value_low) ||
            op->args[2] == CPU_OFFSET(neg.plugin_mem_value_high));
}

void qemu_plugin_hw_add_probes(const struct qemu_plugin_hw_probes *probes)
{
    const struct qemu_plugin_insn *insn = NULL;
    bool accessed = false;
    guint insns = 0;
    TCGOp *op, *next;

    /* A temporary that was freed may still be live where we insert. */
    tcg_temp_ebb_reset_freed(tcg_ctx);
    /* Or our calls would count as helpers of the last instruction. */
    tcg_ctx->plugin_insn = NULL;

    if (probes) {
        group_accesses(probes);
        tcg_temp_ebb_reset_freed(tcg_ctx);
    }

    QTAILQ_FOREACH_SAFE(op, &tcg_ctx->ops, link, next) {
        if (saves_access_value(op)) {
            tcg_op_remove(tcg_ctx, op);
        } else if (probes && op->opc == INDEX_op_insn_start) {
            if (!insn) {
                tcg_ctx->emit_before_op = op;
                gen_block(probes);
            } else if (probes->steps == QEMU_PLUGIN_HW_STEP_ALL ||
                       (probes->steps == QEMU_PLUGIN_HW_STEP_ACCESSES &&
                        (accessed || insn->calls_helpers))) {
                tcg_ctx->emit_before_op = next;
                gen_step(probes);
            }
            insn = g_ptr_array_index(tcg_ctx->plugin_tb->insns, insns++);
            accessed = false;
        } else if (probes && op->opc == INDEX_op_plugin_mem_cb) {
            accessed = true;
            tcg_ctx->emit_before_op = op;
            gen_access(probes, insn, insns - 1, op);
            tcg_op_remove(tcg_ctx, op);
        } else if (probes && op->opc == INDEX_op_plugin_cb &&
                   op->args[0] == PLUGIN_GEN_AFTER_INSN &&
                   probes->insns[insns - 1] == QEMU_PLUGIN_HW_INSN_END) {
            tcg_ctx->emit_before_op = op;
            gen_end(probes);
        }
    }
    tcg_ctx->emit_before_op = NULL;
}

void qemu_plugin_hw_add_counter(const struct qemu_plugin_hw_counter *counter)
{
    PluginHwGuard *guard = tcg_malloc(sizeof(*guard));
    TCGOp *first_insn = QTAILQ_FIRST(&tcg_ctx->ops);
    TCGv_ptr state;
    TCGv_i64 pc;

    *guard = (PluginHwGuard) {
        .kind = PLUGIN_HW_GUARD_COUNT,
        .layout = counter->layout,
        .callback = counter->on_block,
        .userdata = counter->block,
        .cost = counter->cost,
        .total = counter->total,
    };
    qemu_plugin_hw_add_probes(NULL);

    while (first_insn->opc != INDEX_op_insn_start) {
        first_insn = QTAILQ_NEXT(first_insn, link);
    }
    tcg_ctx->emit_before_op = first_insn;
    state = gen_state();
    pc = gen_block_pc();
    tcg_gen_call2(guard, &address_info, NULL, tcgv_ptr_temp(state),
                  tcgv_i64_temp(pc));
    tcg_temp_free_i64(pc);
    tcg_temp_free_ptr(state);
    tcg_ctx->emit_before_op = NULL;
}
