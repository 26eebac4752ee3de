/*
 * AArch64 services for a hardware model
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/plugin-hw.h"
#include "exec/memory.h"
#include "hw/irq.h"
#include "cpu.h"
#include "internals.h"
#include "cpregs.h"
#include "plugin-hw.h"

FIELD(ENCODING, OP2, 0, 3)
FIELD(ENCODING, CRM, 3, 4)
FIELD(ENCODING, CRN, 7, 4)
FIELD(ENCODING, OP1, 11, 3)
FIELD(ENCODING, OP0, 14, 2)

/* The level that the exception or return in progress started from. */
static __thread unsigned int from_el;

/* A qemu_irq for each CPU that has SPE. Complete before any of them runs. */
static GHashTable *spe_lines;

static ARMCPRegInfo *find_register(ARMCPU *cpu, uint32_t reg)
{
    uint32_t key = ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 0, 0, 0, 0, 0);

    return g_hash_table_lookup(cpu->cp_regs, GUINT_TO_POINTER(key | reg));
}

static uint32_t encoding_of(const ARMCPRegInfo *ri)
{
    return (uint16_t)ENCODE_AA64_CP_REG(0, ri->crn, ri->crm,
                                        ri->opc0, ri->opc1, ri->opc2);
}

static CPAccessResult model_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                   bool isread)
{
    switch (plugin_hw.arm_check(env_cpu(env)->cpu_index, encoding_of(ri),
                                isread)) {
    case QEMU_PLUGIN_HW_DONE:
        return CP_ACCESS_OK;
    case QEMU_PLUGIN_HW_TRAP:
        return CP_ACCESS_TRAP_EL2;
    default:
        return CP_ACCESS_UNDEFINED;
    }
}

static uint64_t model_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    uint64_t value = ri->resetvalue;

    plugin_hw.arm_read(env_cpu(env)->cpu_index, encoding_of(ri), &value);
    return value;
}

static void model_write(CPUARMState *env, const ARMCPRegInfo *ri,
                        uint64_t value)
{
    plugin_hw.arm_write(env_cpu(env)->cpu_index, encoding_of(ri), value);
}

static void hand_over(ARMCPU *cpu, uint32_t reg)
{
    ARMCPRegInfo *ri = find_register(cpu, reg);

    if (!ri) {
        ARMCPRegInfo new = {
            .name = "MODEL", .state = ARM_CP_STATE_AA64,
            .opc0 = FIELD_EX32(reg, ENCODING, OP0),
            .opc1 = FIELD_EX32(reg, ENCODING, OP1),
            .crn = FIELD_EX32(reg, ENCODING, CRN),
            .crm = FIELD_EX32(reg, ENCODING, CRM),
            .opc2 = FIELD_EX32(reg, ENCODING, OP2),
            .access = FIELD_EX32(reg, ENCODING, OP1) < 4 ? PL1_RW : PL2_RW,
            .type = ARM_CP_NO_RAW, .accessfn = model_access,
            .readfn = model_read, .writefn = model_write,
        };

        define_one_arm_cp_reg(cpu, &new);
        return;
    }
    ri->type = (ri->type & ~ARM_CP_CONST) | ARM_CP_NO_RAW;
    ri->readfn = model_read;
    ri->writefn = model_write;
}

static void before_transfer(ARMCPU *cpu, void *unused)
{
    from_el = arm_current_el(&cpu->env);
}

static void after_transfer(ARMCPU *cpu, void *unused)
{
    CPUARMState *env = &cpu->env;
    unsigned int el = arm_current_el(env);
    /* A return is an instruction, and none runs with an exception pending. */
    bool is_return = CPU(cpu)->exception_index < 0;
    struct qemu_plugin_hw_arm_transfer transfer = {
        .cause = is_return ? QEMU_PLUGIN_HW_ARM_RETURN
                           : extract64(env->pc, 7, 2),
        .from_el = from_el,
        .to_el = el,
        .target = CPU(cpu)->cc->get_pc(CPU(cpu)),
        .elr = env->elr_el[el],
        .esr = env->cp15.esr_el[el],
    };

    plugin_hw_notify(arm_transfer, CPU(cpu), &transfer);
}

/* The board finds the line by its name, as it does the PMU's. */
static void add_spe_line(ARMCPU *cpu)
{
    uint32_t id_aa64dfr0 = (uint16_t)ENCODE_AA64_CP_REG(0, 0, 5, 3, 0, 0);
    uint64_t features = 0;
    qemu_irq *line;

    if (plugin_hw.arm_claims(id_aa64dfr0)) {
        plugin_hw.arm_read(CPU(cpu)->cpu_index, id_aa64dfr0, &features);
    }
    if (!FIELD_EX64(features, ID_AA64DFR0, PMSVER)) {
        return;
    }
    line = g_new0(qemu_irq, 1);
    qdev_init_gpio_out_named(DEVICE(cpu), line, "spe-interrupt", 1);
    spe_lines = spe_lines ?: g_hash_table_new(NULL, NULL);
    g_hash_table_insert(spe_lines, cpu, line);
}

static void set_spe_line(ARMCPU *cpu, bool level)
{
    qemu_irq *line = spe_lines ? g_hash_table_lookup(spe_lines, cpu) : NULL;

    if (line) {
        qemu_set_irq(*line, level);
    }
}

void plugin_hw_arm_realize(ARMCPU *cpu)
{
    if (!plugin_hw.arm_claims || !arm_feature(&cpu->env, ARM_FEATURE_AARCH64)) {
        return;
    }
    for (uint32_t reg = 0; reg <= UINT16_MAX; reg++) {
        if (plugin_hw.arm_claims(reg)) {
            hand_over(cpu, reg);
        }
    }
    add_spe_line(cpu);
    arm_register_pre_el_change_hook(cpu, before_transfer, NULL);
    arm_register_el_change_hook(cpu, after_transfer, NULL);
}

void plugin_hw_arm_reset(ARMCPU *cpu)
{
    if (plugin_hw.arm_reset) {
        plugin_hw.arm_reset(CPU(cpu)->cpu_index);
        qemu_irq_lower(cpu->pmu_interrupt);
        set_spe_line(cpu, false);
    }
}

const uint64_t *qemu_plugin_hw_block_pc(void)
{
    /* System emulation uses CF_PCREL, which keeps it exact on entry. */
    return &cpu_env(current_cpu)->pc;
}

uint64_t qemu_plugin_hw_general_register(unsigned int number)
{
    CPUARMState *env = cpu_env(current_cpu);

    return env->xregs[number % ARRAY_SIZE(env->xregs)];
}

unsigned int qemu_plugin_hw_privilege(void)
{
    return arm_current_el(cpu_env(current_cpu));
}

uint64_t qemu_plugin_hw_arm_sysreg(uint32_t reg)
{
    const ARMCPRegInfo *ri = find_register(ARM_CPU(current_cpu), reg);

    return ri ? read_raw_cp_reg(cpu_env(current_cpu), ri) : 0;
}

void qemu_plugin_hw_arm_pmu_interrupt(bool level)
{
    BQL_LOCK_GUARD();
    qemu_set_irq(ARM_CPU(current_cpu)->pmu_interrupt, level);
}

void qemu_plugin_hw_arm_spe_interrupt(bool level)
{
    BQL_LOCK_GUARD();
    set_spe_line(ARM_CPU(current_cpu), level);
}

static ARMMMUIdx privileged_regime(CPUARMState *env, unsigned int el)
{
    if (el < 2) {
        return ARMMMUIdx_E10_1;
    }
    return arm_hcr_el2_eff(env) & HCR_E2H ? ARMMMUIdx_E20_2 : ARMMMUIdx_E2;
}

static bool store_in_page(unsigned int el, uint64_t addr, const void *bytes,
                          size_t size, ARMMMUFaultInfo *fi)
{
    CPUARMState *env = cpu_env(current_cpu);
    GetPhysAddrResult page = {};

    if (get_phys_addr(env, addr, MMU_DATA_STORE, 0, privileged_regime(env, el),
                      &page, fi)) {
        return false;
    }
    /* This refuses a device's registers. */
    page.f.attrs.memory = true;
    *fi = (ARMMMUFaultInfo) { .type = ARMFault_SyncExternal };
    return address_space_write(arm_addressspace(current_cpu, page.f.attrs),
                               page.f.phys_addr, page.f.attrs,
                               bytes, size) == MEMTX_OK;
}

bool qemu_plugin_hw_arm_store(unsigned int el, uint64_t addr,
                              const void *bytes, size_t size,
                              struct qemu_plugin_hw_arm_fault *fault)
{
    for (size_t done = 0, part; done < size; done += part) {
        ARMMMUFaultInfo fi = {};

        part = MIN(size - done, -((addr + done) | TARGET_PAGE_MASK));
        if (!store_in_page(el, addr + done, bytes + done, part, &fi)) {
            fault->done = done;
            fault->fsc = arm_fi_to_lfsc(&fi) & 0x3f;
            fault->stage2 = fi.stage2;
            return false;
        }
    }
    return true;
}
