/*
 * Where an Arm CPU meets a hardware model
 *
 * SPDX-License-Identifier: GPL-2.0-only
 */
#ifndef TARGET_ARM_PLUGIN_HW_H
#define TARGET_ARM_PLUGIN_HW_H

#if defined(CONFIG_PLUGIN) && !defined(CONFIG_USER_ONLY)
void plugin_hw_arm_realize(ARMCPU *cpu);
void plugin_hw_arm_reset(ARMCPU *cpu);
#else
static inline void plugin_hw_arm_realize(ARMCPU *cpu)
{
}

static inline void plugin_hw_arm_reset(ARMCPU *cpu)
{
}
#endif

#endif
