/*
 * A virtual clock that follows a hardware model's cycles
 *
 * Each vCPU has a time of its own, and the one that is furthest behind runs
 * next, for a short turn. Timers fire between turns, on the same thread, so
 * nothing that the guest sees depends on the host's speed.
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "qemu/main-loop.h"
#include "qemu/plugin-hw-clock.h"
#include "qemu/timer.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "exec/cpu-common.h"
#include "system/accel-ops.h"
#include "system/runstate.h"
#include "tcg-accel-ops.h"

/* In cycles. A line can move between two cores' caches once in each turn. */
#define FOLLOWED_TURN 256
#define UNFOLLOWED_TURN 16384
#define LONE_TURN (UINT16_MAX - QEMU_PLUGIN_HW_MAX_INSNS)

/* Each pause of a spinning vCPU ends its turn, which is slow for the host. */
#define LEAST_UNFOLLOWED_TURN 1024

/* A guest that waits for input should not spin, so skipping takes some time. */
#define IDLE_MS_PER_HOST_MS 100

#define NS_PER_US 1000

typedef struct VCPUClock {
    uint64_t time;
    bool awake;
} VCPUClock;

static VCPUClock *clocks;

/* The latest time that anything has read. No vCPU may see an earlier one. */
static uint64_t shown;

static struct {
    CPUState *cpu;
    /* Whether the model counts its cycles. If not, an instruction takes one. */
    bool followed;
    uint64_t cycles_before;
    unsigned int budget;
} turn;

static uint64_t time_in_turn(void)
{
    if (turn.followed) {
        return plugin_hw.cycles(turn.cpu->cpu_index) - turn.cycles_before;
    }
    return turn.budget - turn.cpu->neg.icount_decr.u16.low;
}

static void show(uint64_t time)
{
    qatomic_set(&shown, MAX(shown, time));
}

static int64_t read_cycles(void)
{
    if (current_cpu && current_cpu == turn.cpu) {
        show(clocks[current_cpu->cpu_index].time + time_in_turn());
    }
    return qatomic_read(&shown);
}

static int64_t read_ns(void)
{
    return muldiv64(read_cycles(), NS_PER_US, plugin_hw.clock_mhz);
}

static uint64_t cycles_in(uint64_t ns)
{
    return muldiv64_round_up(ns, plugin_hw.clock_mhz, NS_PER_US);
}

/* When the next timer is due, or else after the longest wait for one. */
static uint64_t next_deadline(void)
{
    uint64_t wait = qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL,
                                               QEMU_TIMER_ATTR_ALL);

    return cycles_in(read_ns() + MIN(wait, IDLE_MS_PER_HOST_MS * SCALE_MS));
}

static void raise_interrupt(CPUState *cpu, int mask)
{
    tcg_handle_interrupt(cpu, mask);
    if (current_cpu && current_cpu == turn.cpu && cpu->halted) {
        /* The running vCPU may have been given a long turn, for being alone. */
        cpu_exit(current_cpu);
    }
}

void plugin_hw_clock_take_over(AccelOpsClass *ops)
{
    ops->handle_interrupt = raise_interrupt;
    ops->get_virtual_clock = read_ns;
    ops->get_elapsed_ticks = read_cycles;
}

void qemu_plugin_hw_end_turn(void)
{
    cpu_exit(current_cpu);
}

/* Returns the vCPU's time afterwards. */
static uint64_t take_turn(CPUState *cpu, uint64_t deadline, bool alone)
{
    VCPUClock *clock = &clocks[cpu->cpu_index];
    uint64_t length, taken;
    int reason;

    turn.followed = plugin_hw.is_following();
    length = turn.followed ? FOLLOWED_TURN : UNFOLLOWED_TURN;
    length = MIN(alone ? LONE_TURN : length, deadline - clock->time);
    turn.cycles_before = plugin_hw.cycles(cpu->cpu_index);
    plugin_hw.begin_turn(cpu->cpu_index, length);

    /* A block runs only if all of it fits in the budget. */
    turn.budget = (turn.followed ? LONE_TURN : length) +
                  QEMU_PLUGIN_HW_MAX_INSNS;
    cpu->icount_budget = cpu->neg.icount_decr.u16.low = turn.budget;

    turn.cpu = current_cpu = cpu;
    bql_unlock();
    reason = tcg_cpu_exec(cpu);
    bql_lock();
    taken = time_in_turn();
    turn.cpu = NULL;

    if (reason == EXCP_DEBUG) {
        cpu_handle_guest_debug(cpu);
    }
    if (taken && !turn.followed) {
        taken = MAX(taken, LEAST_UNFOLLOWED_TURN);
    }
    clock->time += taken;
    return clock->time;
}

static void skip_idle_time(void)
{
    static uint64_t unpaced;
    uint64_t pace = cycles_in(IDLE_MS_PER_HOST_MS * SCALE_MS);
    uint64_t deadline = next_deadline();

    if (!runstate_is_running() || first_cpu->stopped) {
        qemu_cond_wait_bql(first_cpu->halt_cond);
    } else if (unpaced >= pace) {
        unpaced -= pace;
        qemu_cond_timedwait_bql(first_cpu->halt_cond, 1);
    } else {
        unpaced += MAX(deadline, shown) - shown;
        show(deadline);
        qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
    }
}

/* Finds the vCPU that is furthest behind. Those that woke start at @now. */
static CPUState *choose(uint64_t now, bool *alone)
{
    CPUState *cpu, *chosen = NULL;

    CPU_FOREACH(cpu) {
        VCPUClock *clock = &clocks[cpu->cpu_index];

        if (!clock->awake) {
            clock->time = MAX(clock->time, now);
        }
        clock->awake = !cpu_thread_is_idle(cpu);
        if (clock->awake) {
            *alone = !chosen;
            if (!chosen || clock->time < clocks[chosen->cpu_index].time) {
                chosen = cpu;
            }
        }
    }
    return chosen;
}

void plugin_hw_clock_run(void)
{
    uint64_t end_of_last_turn = 0;

    clocks = g_new0(VCPUClock, current_machine->smp.max_cpus);
    for (;;) {
        CPUState *cpu;
        uint64_t deadline;
        bool alone = true;

        CPU_FOREACH(cpu) {
            if (cpu->stop || !cpu_work_list_empty(cpu)) {
                current_cpu = cpu;
                qemu_wait_io_event_common(cpu);
            }
        }
        cpu = choose(MAX(end_of_last_turn, shown), &alone);
        if (!cpu) {
            skip_idle_time();
            continue;
        }
        show(clocks[cpu->cpu_index].time);
        deadline = next_deadline();
        if (deadline <= shown) {
            qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
        } else if (cpu_can_run(cpu)) {
            end_of_last_turn = take_turn(cpu, deadline, alone);
        }
    }
}
