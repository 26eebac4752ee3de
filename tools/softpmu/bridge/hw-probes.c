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

static TCGHelperInfo access_info = {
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

static void gen_block(const struct qemu_plugin_hw_probes *probes)
{
    TCGv_ptr state = gen_state();
    TCGv_i64 pc = tcg_temp_ebb_new_i64();

    tcg_gen_ld_i64(pc, tcg_env,
                   (void *)qemu_plugin_hw_block_pc() -
                   (void *)cpu_env(current_cpu));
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

/* Returns false if @insn has no callback that may be filtered. */
static bool gen_access(const struct qemu_plugin_hw_probes *probes,
                       const struct qemu_plugin_insn *insn, TCGOp *op)
{
    qemu_plugin_meminfo_t meminfo = op->args[1];
    bool is_store = qemu_plugin_mem_is_store(meminfo);

    for (guint i = 0; insn->mem_cbs && i < insn->mem_cbs->len; i++) {
        const struct qemu_plugin_dyn_cb *cb =
            &g_array_index(insn->mem_cbs, struct qemu_plugin_dyn_cb, i);
        PluginHwGuard *guard;
        TCGv_ptr state;

        if (cb->type != PLUGIN_CB_MEM_REGULAR ||
            cb->regular.f.vcpu_mem != probes->filtered[is_store]) {
            continue;
        }
        guard = new_guard(probes,
                          is_store ? PLUGIN_HW_GUARD_STORE
                                   : PLUGIN_HW_GUARD_LOAD,
                          cb->regular.f.vcpu_mem);
        guard->meminfo = meminfo;
        guard->userdata = cb->regular.userp;
        state = gen_state();
        tcg_gen_call2(guard, &access_info, NULL, tcgv_ptr_temp(state),
                      arg_temp(op->args[0]));
        tcg_temp_free_ptr(state);
        return true;
    }
    return false;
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
            if (gen_access(probes, insn, op)) {
                tcg_op_remove(tcg_ctx, op);
            }
        }
    }
    tcg_ctx->emit_before_op = NULL;
}
