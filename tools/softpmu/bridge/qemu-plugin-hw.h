/*
 * Plugin interface for models of processor hardware that QEMU lacks
 *
 * It is apart from qemu-plugin.h, on which nearly all of QEMU depends.
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef QEMU_QEMU_PLUGIN_HW_H
#define QEMU_QEMU_PLUGIN_HW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * enum qemu_plugin_hw_result - outcome of a register access
 * @QEMU_PLUGIN_HW_UNCLAIMED: not the plugin's register; QEMU handles it
 * @QEMU_PLUGIN_HW_DONE: the plugin performed the access
 * @QEMU_PLUGIN_HW_FAULT: the access raises the architecture's usual fault
 * @QEMU_PLUGIN_HW_TRAP: the access traps to the hypervisor (arm_check only)
 */
enum qemu_plugin_hw_result {
    QEMU_PLUGIN_HW_UNCLAIMED,
    QEMU_PLUGIN_HW_DONE,
    QEMU_PLUGIN_HW_FAULT,
    QEMU_PLUGIN_HW_TRAP,
};

typedef enum qemu_plugin_hw_result
(*qemu_plugin_hw_read_cb_t)(unsigned int vcpu, uint32_t reg, uint64_t *value);
typedef enum qemu_plugin_hw_result
(*qemu_plugin_hw_write_cb_t)(unsigned int vcpu, uint32_t reg, uint64_t value);

/* The first four are in the order of their vectors. */
enum qemu_plugin_hw_arm_cause {
    QEMU_PLUGIN_HW_ARM_SYNC,
    QEMU_PLUGIN_HW_ARM_IRQ,
    QEMU_PLUGIN_HW_ARM_FIQ,
    QEMU_PLUGIN_HW_ARM_SERROR,
    QEMU_PLUGIN_HW_ARM_RETURN,
};

/**
 * struct qemu_plugin_hw_arm_transfer - an exception or exception return
 * @cause: which
 * @from_el: the exception level before
 * @to_el: the exception level after
 * @target: the address of the next instruction
 * @elr: an exception's return address
 * @esr: a synchronous exception's syndrome
 */
struct qemu_plugin_hw_arm_transfer {
    enum qemu_plugin_hw_arm_cause cause;
    unsigned int from_el;
    unsigned int to_el;
    uint64_t target;
    uint64_t elr;
    uint64_t esr;
};

/**
 * struct qemu_plugin_hw_ops - what a hardware model wants to see
 * @unwind: the running block stops short; the instruction at @pc and those
 *          after it have not completed
 * @exception: on x86, an exception or interrupt is about to be taken, at @pc
 * @tlb_flush: translations from @first to @last, inclusive, are discarded
 * @choose_edition: see qemu_plugin_hw_switch_edition()
 * @clock_mhz: unless it is 0, the guest's clocks follow the model's cycles at
 *             this rate, and the vCPUs take turns. It needs -icount, and the
 *             next three.
 * @is_following: whether blocks have probes, so that @cycles will advance
 * @cycles: how many the model has counted on this vCPU
 * @begin_turn: call qemu_plugin_hw_end_turn() after this many more
 * @x86_cpuid: may edit QEMU's answer, in the order EAX, EBX, ECX, EDX
 * @x86_rdmsr: sees each RDMSR before QEMU does
 * @x86_wrmsr: sees each WRMSR before QEMU does
 * @x86_rdpmc: sees each RDPMC that passed the privilege check
 * @x86_apic_read: sees reads of APIC registers that QEMU lacks, by offset
 * @x86_apic_write: sees writes to the same
 * @x86_apic_reset: the APIC was reset, at power-on or by INIT
 * @x86_reads_registers: set it to use qemu_plugin_hw_x86_registers()
 * @arm_claims: asked once for each system register or instruction, by its
 *              encoding: op0, op1, CRn, CRm and op2, in 16 bits. One that QEMU
 *              has keeps its access checks; a new one is UNDEFINED at EL0.
 * @arm_check: decides each access from EL1 or above to a new register
 * @arm_read: reads a claimed register; *value starts as QEMU's reset value
 * @arm_write: writes a claimed register, or runs a claimed instruction
 * @arm_transfer: an exception or exception return has just happened
 * @arm_interrupt: the GIC made an interrupt active, or deactivated it
 * @arm_reset: the CPU was reset, at power-on or by PSCI
 * @arm_range: DC ZVA, a step of a FEAT_MOPS instruction, a contiguous SVE
 *             access or an element of a gather or scatter touches @size bytes
 *             from @addr upwards, or -@size from @addr downwards. @meminfo
 *             serves only for qemu_plugin_hw_data_page(). Give those
 *             instructions no memory callbacks, which would repeat some of it.
 *
 * Any may be NULL, except that @arm_claims needs the three that follow it.
 * Each runs on the thread of @vcpu, or while @vcpu is stopped.
 */
struct qemu_plugin_hw_ops {
    void (*unwind)(unsigned int vcpu, uint64_t pc);
    void (*exception)(unsigned int vcpu, unsigned int number, uint64_t pc);
    void (*tlb_flush)(unsigned int vcpu, uint64_t first, uint64_t last);
    unsigned int (*choose_edition)(void);

    uint32_t clock_mhz;
    bool (*is_following)(void);
    uint64_t (*cycles)(unsigned int vcpu);
    void (*begin_turn)(unsigned int vcpu, uint64_t cycles);

    void (*x86_cpuid)(unsigned int vcpu, uint32_t leaf, uint32_t subleaf,
                      uint32_t regs[4]);
    qemu_plugin_hw_read_cb_t x86_rdmsr;
    qemu_plugin_hw_write_cb_t x86_wrmsr;
    qemu_plugin_hw_read_cb_t x86_rdpmc;
    qemu_plugin_hw_read_cb_t x86_apic_read;
    qemu_plugin_hw_write_cb_t x86_apic_write;
    void (*x86_apic_reset)(unsigned int vcpu);
    bool x86_reads_registers;

    bool (*arm_claims)(uint32_t reg);
    enum qemu_plugin_hw_result (*arm_check)(unsigned int vcpu, uint32_t reg,
                                            bool is_read);
    void (*arm_read)(unsigned int vcpu, uint32_t reg, uint64_t *value);
    void (*arm_write)(unsigned int vcpu, uint32_t reg, uint64_t value);
    void (*arm_transfer)(unsigned int vcpu,
                         const struct qemu_plugin_hw_arm_transfer *transfer);
    void (*arm_interrupt)(unsigned int vcpu, unsigned int intid, bool active);
    void (*arm_reset)(unsigned int vcpu);
    void (*arm_range)(unsigned int vcpu, uint32_t meminfo, uint64_t addr,
                      int64_t size, bool is_store);
};

/**
 * qemu_plugin_hw_register() - become the machine's hardware model
 * @ops: the callbacks, which are copied
 * @size: sizeof(*ops), which catches a plugin built for another QEMU
 *
 * Call it from qemu_plugin_install(). The plugin must never uninstall itself.
 *
 * Returns: false if @size is wrong or the machine already has a model.
 */
bool qemu_plugin_hw_register(const struct qemu_plugin_hw_ops *ops, size_t size);

/*
 * The remaining functions act on the vCPU whose callback is running.
 */

/**
 * struct qemu_plugin_hw_page - a translation
 * @phys_addr: the physical address of the byte that was asked for
 * @size_shift: log2 of the size of the guest's page
 * @is_io: the page is a device's, not RAM
 */
struct qemu_plugin_hw_page {
    uint64_t phys_addr;
    uint8_t size_shift;
    bool is_io;
};

/**
 * qemu_plugin_hw_data_page() - translate an address in a memory callback
 * @meminfo: the callback's qemu_plugin_meminfo_t
 * @addr: any address
 * @page: receives the translation
 *
 * Returns: false, without a fault, if there is no translation.
 */
bool qemu_plugin_hw_data_page(uint32_t meminfo, uint64_t addr,
                              struct qemu_plugin_hw_page *page);

/**
 * qemu_plugin_hw_plain_meminfo() - for an access that QEMU does not make
 *
 * Returns: what qemu_plugin_hw_data_page() needs to translate as a plain load
 * by the running code would.
 */
uint32_t qemu_plugin_hw_plain_meminfo(void);

/**
 * qemu_plugin_hw_general_register() - read a register in a callback that may
 * @number: as instructions encode it; on Arm, 31 is the stack pointer
 */
uint64_t qemu_plugin_hw_general_register(unsigned int number);

/*
 * The size of an access in bytes. qemu_plugin_mem_size_shift() knows only the
 * first piece of one that was joined; the top byte has the size of the others.
 */
#define QEMU_PLUGIN_HW_JOINED_SHIFT 24
#define QEMU_PLUGIN_HW_SIZE(meminfo) \
    ((1U << ((meminfo) >> 4 & 7)) + ((meminfo) >> QEMU_PLUGIN_HW_JOINED_SHIFT))

/**
 * qemu_plugin_hw_code_page() - translate an address in a block callback
 * @addr: any byte of the block
 * @page: receives the translation
 *
 * Returns: false, without a fault, if there is no translation.
 */
bool qemu_plugin_hw_code_page(uint64_t addr, struct qemu_plugin_hw_page *page);

/**
 * qemu_plugin_hw_block_pc() - where to find the running block's address
 *
 * QEMU reuses a block wherever its page is mapped, so the address seen during
 * translation is right only in its offset within the page.
 *
 * Returns: the vCPU's program counter, which is exact in a block callback. On
 * x86 it lacks the code segment's base.
 */
const uint64_t *qemu_plugin_hw_block_pc(void);

#define QEMU_PLUGIN_HW_LINE_BITS 6
#define QEMU_PLUGIN_HW_LINES 4096
#define QEMU_PLUGIN_HW_MAX_INSNS 512

/**
 * struct qemu_plugin_hw_line - lets accesses to a line skip their callback
 * @tag: a virtual address in the line. Stores skip only if it is the last.
 * @stamp: receives the sum of the two counts, after each access that skips
 *
 * A line's entry is its number modulo QEMU_PLUGIN_HW_LINES.
 */
struct qemu_plugin_hw_line {
    uint64_t tag;
    uint64_t *stamp;
};

/**
 * struct qemu_plugin_hw_counted - lets blocks with a counter skip their call
 * @credit: each block that skips takes its cost from this, down to 0
 * @block: receives the @block of each counter that skips its call
 * @pc: receives that block's address
 */
struct qemu_plugin_hw_counted {
    int64_t credit;
    const void *block;
    uint64_t pc;
};

/**
 * struct qemu_plugin_hw_layout - offsets from the start of a vCPU's state
 * @lines: of its table of struct qemu_plugin_hw_line
 * @count: of the 64-bit counts that a load and a store add 1 to if they skip
 * @limit: of the value that each count may reach by skipping
 * @addresses: of two 64-bit words for each instruction of a block, which
 *             receive the address of each load and store that might skip
 * @mode: of a byte
 * @stepping_mode: the value of that byte for which on_step is called
 * @counted: of its struct qemu_plugin_hw_counted
 */
struct qemu_plugin_hw_layout {
    int32_t lines;
    int32_t count[2];
    int32_t limit[2];
    int32_t addresses;
    int32_t mode;
    uint8_t stepping_mode;
    int32_t counted;
};

enum qemu_plugin_hw_steps {
    QEMU_PLUGIN_HW_STEP_NONE,
    QEMU_PLUGIN_HW_STEP_ACCESSES,
    QEMU_PLUGIN_HW_STEP_ALL,
};

/**
 * enum qemu_plugin_hw_insn_probe - what one instruction needs besides
 * @QEMU_PLUGIN_HW_INSN_PLAIN: nothing
 * @QEMU_PLUGIN_HW_INSN_JOIN: its translated code loads or stores one operand
 *                            in adjacent pieces, from the lowest up. Report
 *                            them as one access, of at most a line's size.
 * @QEMU_PLUGIN_HW_INSN_END: call on_end once it has completed
 */
enum qemu_plugin_hw_insn_probe {
    QEMU_PLUGIN_HW_INSN_PLAIN,
    QEMU_PLUGIN_HW_INSN_JOIN,
    QEMU_PLUGIN_HW_INSN_END,
};

/**
 * struct qemu_plugin_hw_probes - how to instrument one block
 * @layout: the same for every vCPU; it must outlive the translation
 * @on_block: called as the block begins, with its address, @block and @word
 * @block: for the model's use
 * @word: likewise
 * @filtered: the memory callbacks, for loads and for stores, that an access
 *            skips if it lies within a line of the table. One that a helper
 *            makes never skips, and nor does any other callback.
 * @insns: an entry for each instruction
 * @on_end: may be called more than once for an instruction
 * @steps: the instructions after which on_step can be called, the last aside
 * @on_step: may read the registers
 */
struct qemu_plugin_hw_probes {
    const struct qemu_plugin_hw_layout *layout;
    void (*on_block)(void *state, uint64_t pc, void *block, uint64_t word);
    void *block;
    uint64_t word;
    void (*filtered[2])(unsigned int vcpu, uint32_t meminfo, uint64_t addr,
                        void *userdata);
    const enum qemu_plugin_hw_insn_probe *insns;
    void (*on_end)(void *state);
    enum qemu_plugin_hw_steps steps;
    void (*on_step)(void *state);
};

/**
 * qemu_plugin_hw_set_state() - say where the probes find this vCPU's state
 * @state: it must outlive the vCPU
 */
void qemu_plugin_hw_set_state(void *state);

/**
 * qemu_plugin_hw_add_probes() - instrument the block that is being translated
 * @probes: NULL for none
 *
 * Call it last in a translation callback. Either way, the block stops saving
 * values for qemu_plugin_mem_get_value().
 *
 * With probes, the memory callbacks for an instruction's translated code wait
 * until the last of its accesses, or of one turn of its loop, has been made.
 * So an instruction that faults and runs again reports each access once.
 */
void qemu_plugin_hw_add_probes(const struct qemu_plugin_hw_probes *probes);

/**
 * struct qemu_plugin_hw_counter - how to count one block, and no more
 * @layout: as for probes
 * @on_block: called as the block begins, unless the credit covers its cost
 * @block: for the model's use
 * @cost: it must be positive
 * @total: the offset of a 64-bit count that it adds 1 to, if it skips the call
 */
struct qemu_plugin_hw_counter {
    const struct qemu_plugin_hw_layout *layout;
    void (*on_block)(void *state, uint64_t pc, void *block);
    void *block;
    int32_t cost;
    int32_t total;
};

/**
 * qemu_plugin_hw_add_counter() - in place of qemu_plugin_hw_add_probes()
 * @counter: it is copied
 */
void qemu_plugin_hw_add_counter(const struct qemu_plugin_hw_counter *counter);

/**
 * qemu_plugin_hw_privilege() - the current privilege level (CPL or EL)
 *
 * During translation, it is the only level at which the block will run.
 */
unsigned int qemu_plugin_hw_privilege(void);

#define QEMU_PLUGIN_HW_EDITIONS 16

/**
 * qemu_plugin_hw_switch_edition() - go on with other translations of the code
 *
 * Once the running block ends, every vCPU stops, and choose_edition returns a
 * number below QEMU_PLUGIN_HW_EDITIONS. From then on, only blocks that were
 * translated under that number run. The others are kept. The first is 0.
 */
void qemu_plugin_hw_switch_edition(void);

/**
 * qemu_plugin_hw_hold_clocks() - stop or restart the machine's clocks
 * @hold: true adds a hold, and false takes one away
 *
 * While there is any hold, the guest's time stands still on every vCPU,
 * unless it follows the model's cycles.
 */
void qemu_plugin_hw_hold_clocks(bool hold);

/**
 * qemu_plugin_hw_end_turn() - let another vCPU run once the running block ends
 */
void qemu_plugin_hw_end_turn(void);

/*
 * Each of these exists only in its own target's QEMU.
 */

/**
 * qemu_plugin_hw_arm_sysreg() - read one of QEMU's own system registers
 * @reg: its encoding, as for arm_claims
 *
 * Returns: the value, without any access check, or 0 if there is none.
 */
uint64_t qemu_plugin_hw_arm_sysreg(uint32_t reg);

/**
 * qemu_plugin_hw_arm_pmu_interrupt() - drive the PMU's interrupt line
 * @level: whether it is asserted; a reset of the CPU lowers it
 */
void qemu_plugin_hw_arm_pmu_interrupt(bool level);

/**
 * qemu_plugin_hw_arm_spe_interrupt() - drive the profiling buffer's line
 * @level: whether it is asserted; a reset of the CPU lowers it
 *
 * A CPU has this line if arm_read gives it SPE in ID_AA64DFR0_EL1.
 */
void qemu_plugin_hw_arm_spe_interrupt(bool level);

/**
 * struct qemu_plugin_hw_arm_fault - why a store stopped short
 * @done: how many bytes came before the faulting address
 * @fsc: the fault status code, as in the syndrome of a data abort
 * @stage2: the fault is in the second stage of translation
 */
struct qemu_plugin_hw_arm_fault {
    size_t done;
    uint8_t fsc;
    bool stage2;
};

/**
 * qemu_plugin_hw_arm_store() - write to RAM as an exception level would
 * @el: 1 or 2, whichever level is running
 * @addr: a virtual address in that level's translation regime
 * @bytes: the data
 * @size: how much
 * @fault: receives the reason for a failure
 *
 * Returns: false, without an exception, on reaching a page that the level may
 * not write. One that is not RAM gives an external abort.
 */
bool qemu_plugin_hw_arm_store(unsigned int el, uint64_t addr,
                              const void *bytes, size_t size,
                              struct qemu_plugin_hw_arm_fault *fault);

/**
 * qemu_plugin_hw_x86_perf_lvt() - read the APIC's performance counter LVT
 */
uint32_t qemu_plugin_hw_x86_perf_lvt(void);

/**
 * qemu_plugin_hw_x86_mask_perf_lvt() - set that LVT entry's mask bit
 */
void qemu_plugin_hw_x86_mask_perf_lvt(void);

/**
 * struct qemu_plugin_hw_x86_registers - the state between two instructions
 * @general: RAX to R15, in the order of their encodings
 * @flags: RFLAGS
 * @tsc: what RDTSC would return
 * @xmm: XMM0 to XMM15, each with its low half first
 */
struct qemu_plugin_hw_x86_registers {
    uint64_t general[16];
    uint64_t flags;
    uint64_t tsc;
    uint64_t xmm[32];
};

/**
 * qemu_plugin_hw_x86_registers() - read the registers
 * @regs: receives them
 *
 * They are exact in an exception callback, on_block and on_step.
 */
void qemu_plugin_hw_x86_registers(struct qemu_plugin_hw_x86_registers *regs);

/**
 * qemu_plugin_hw_x86_access() - read or write RAM, whatever the privilege level
 * @addr: a linear address
 * @bytes: the data
 * @size: how much
 * @is_write: which way
 *
 * Returns: false, without a fault, on reaching a page that is not mapped RAM.
 */
bool qemu_plugin_hw_x86_access(uint64_t addr, void *bytes, size_t size,
                               bool is_write);

/**
 * qemu_plugin_hw_x86_interrupt() - raise a local interrupt
 * @lvt: the LVT entry that gives its mask, delivery mode and vector
 *
 * The vCPU can take the interrupt as soon as the running block ends.
 */
void qemu_plugin_hw_x86_interrupt(uint32_t lvt);

#endif
