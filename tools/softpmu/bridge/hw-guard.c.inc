/*
 * Guarded calls on an x86-64 host; see "tcg/plugin-hw.h"
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "tcg/plugin-hw.h"

/* No real access has this MemOpIdx. */
#define GUARD_OI ((MemOpIdx)-1)

#define GUARD_STATE TCG_REG_RDI
#define GUARD_ADDR  TCG_REG_RSI

typedef struct GuardLabel {
    TCGLabelQemuLdst ldst;
    const PluginHwGuard *guard;
} GuardLabel;

const char plugin_hw_guard_name[] = "plugin_hw_guard";

static tcg_insn_unit *tcg_out_guard_exit(TCGContext *s, int jcc)
{
    tcg_out_opc(s, OPC_JCC_long + jcc, 0, 0, 0);
    s->code_ptr += 4;
    return s->code_ptr - 4;
}

static void tcg_out_guard_access(TCGContext *s, const PluginHwGuard *guard,
                                 TCGLabelQemuLdst *l)
{
    const struct qemu_plugin_hw_layout *layout = guard->layout;
    const int line_mask = (1 << QEMU_PLUGIN_HW_LINE_BITS) - 1;
    const int entry_bits = ctz32(sizeof(struct qemu_plugin_hw_line));
    const bool is_store = guard->kind == PLUGIN_HW_GUARD_STORE;
    const TCGReg slot = TCG_REG_RAX, value = TCG_REG_RDX;

    tcg_out_mov(s, TCG_TYPE_I32, slot, GUARD_ADDR);
    tcg_out_shifti(s, SHIFT_SHR, slot, QEMU_PLUGIN_HW_LINE_BITS - entry_bits);
    tgen_arithi(s, ARITH_AND, slot, (QEMU_PLUGIN_HW_LINES - 1) << entry_bits,
                0);
    tcg_out_modrm_offset(s, OPC_LEA + P_REXW, value, GUARD_ADDR,
                         QEMU_PLUGIN_HW_SIZE(guard->meminfo) - 1);
    if (is_store) {
        tgen_arithi(s, ARITH_OR + P_REXW, value, line_mask, 0);
        tcg_out_modrm_sib_offset(s, OPC_CMP_GvEv + P_REXW, value, GUARD_STATE,
                                 slot, 0, layout->lines);
        l->label_ptr[0] = tcg_out_guard_exit(s, JCC_JNE);
    } else {
        tcg_out_modrm_sib_offset(s, OPC_ARITH_GvEv + (ARITH_XOR << 3) + P_REXW,
                                 value, GUARD_STATE, slot, 0, layout->lines);
        tgen_arithi(s, ARITH_CMP + P_REXW, value, line_mask, 1);
        l->label_ptr[0] = tcg_out_guard_exit(s, JCC_JA);
    }

    tcg_out_ld(s, TCG_TYPE_I64, value, GUARD_STATE, layout->count[is_store]);
    tgen_arithi(s, ARITH_ADD + P_REXW, value, 1, 0);
    tcg_out_modrm_offset(s, OPC_CMP_GvEv + P_REXW, value, GUARD_STATE,
                         layout->limit[is_store]);
    l->label_ptr[1] = tcg_out_guard_exit(s, JCC_JA);

    tcg_out_st(s, TCG_TYPE_I64, value, GUARD_STATE, layout->count[is_store]);
    tcg_out_modrm_sib_offset(s, OPC_MOVL_GvEv + P_REXW, slot, GUARD_STATE, slot,
                             0, layout->lines +
                             offsetof(struct qemu_plugin_hw_line, stamp));
    tcg_out_modrm_offset(s, OPC_ADD_GvEv + P_REXW, value, GUARD_STATE,
                         layout->count[!is_store]);
    tcg_out_st(s, TCG_TYPE_I64, value, slot, 0);
}

static void tcg_out_guard_count(TCGContext *s, const PluginHwGuard *guard,
                                TCGLabelQemuLdst *l)
{
    const int32_t counted = guard->layout->counted;
    const TCGReg value = TCG_REG_RAX;

    tcg_out_ld(s, TCG_TYPE_I64, value, GUARD_STATE, counted);
    tgen_arithi(s, ARITH_SUB + P_REXW, value, guard->cost, 1);
    l->label_ptr[0] = tcg_out_guard_exit(s, JCC_JL);

    tcg_out_st(s, TCG_TYPE_I64, value, GUARD_STATE, counted);
    tcg_out_modrm_offset(s, OPC_GRP5 + P_REXW, EXT5_INC_Ev, GUARD_STATE,
                         guard->total);
    tcg_out_movi(s, TCG_TYPE_PTR, value, (uintptr_t)guard->userdata);
    tcg_out_st(s, TCG_TYPE_PTR, value, GUARD_STATE,
               counted + offsetof(struct qemu_plugin_hw_counted, block));
    tcg_out_st(s, TCG_TYPE_I64, GUARD_ADDR, GUARD_STATE,
               counted + offsetof(struct qemu_plugin_hw_counted, pc));
}

static void tcg_out_guard(TCGContext *s, const PluginHwGuard *guard)
{
    GuardLabel *label = tcg_malloc(sizeof(*label));
    TCGLabelQemuLdst *l = &label->ldst;

    *label = (GuardLabel) { .ldst.oi = GUARD_OI, .guard = guard };
    QSIMPLEQ_INSERT_TAIL(&s->ldst_labels, l, next);

    if (guard->kind == PLUGIN_HW_GUARD_STEP) {
        tcg_out_modrm_offset(s, OPC_ARITH_EbIb, ARITH_CMP, GUARD_STATE,
                             guard->layout->mode);
        tcg_out8(s, guard->layout->stepping_mode);
        l->label_ptr[0] = tcg_out_guard_exit(s, JCC_JE);
    } else if (guard->kind == PLUGIN_HW_GUARD_COUNT) {
        tcg_out_guard_count(s, guard, l);
    } else {
        tcg_out_guard_access(s, guard, l);
    }
    l->raddr = tcg_splitwx_to_rx(s->code_ptr);
}

static bool tcg_out_guard_slow_path(TCGContext *s, TCGLabelQemuLdst *l)
{
    const PluginHwGuard *guard = container_of(l, GuardLabel, ldst)->guard;

    for (int i = 0; i < ARRAY_SIZE(l->label_ptr) && l->label_ptr[i]; i++) {
        tcg_patch32(l->label_ptr[i], s->code_ptr - l->label_ptr[i] - 4);
    }
    if (guard->kind == PLUGIN_HW_GUARD_COUNT) {
        tcg_out_movi(s, TCG_TYPE_PTR, TCG_REG_RDX, (uintptr_t)guard->userdata);
    } else if (guard->kind != PLUGIN_HW_GUARD_STEP) {
        tcg_out_mov(s, TCG_TYPE_I64, TCG_REG_RDX, GUARD_ADDR);
        tcg_out_movi(s, TCG_TYPE_PTR, TCG_REG_RCX, (uintptr_t)guard->userdata);
        tcg_out_movi(s, TCG_TYPE_I32, TCG_REG_RSI, guard->meminfo);
        tcg_out_ld(s, TCG_TYPE_I32, TCG_REG_RDI, TCG_AREG0,
                   offsetof(CPUState, cpu_index) - sizeof(CPUState));
    }
    tcg_out_branch(s, 1, guard->callback);
    tcg_out_jmp(s, l->raddr);
    return true;
}
