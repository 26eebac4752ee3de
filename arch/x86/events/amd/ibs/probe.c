// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting the driver, and keeping its interrupt routed across hotplug and suspend.
 */
#define pr_fmt(fmt) "perf: AMD IBS " fmt

#include <linux/cpuhotplug.h>
#include <linux/init.h>
#include <linux/string.h>
#include <linux/syscore_ops.h>

#include <asm/apic.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>
#include <asm/nmi.h>

#include "hooks.h"
#include "unit.h"

bool ibs_default_forced __ro_after_init;

static int __init ibs_parse_choice(char *choice)
{
	ibs_default_forced = !strcmp(choice, "default");
	if (!ibs_default_forced)
		pr_warn("ignores amd_ibs=%s; the only value is \"default\"\n", choice);
	return 1;
}
__setup("amd_ibs=", ibs_parse_choice);

/* Firmware chooses which extended LVT entry IBS interrupts through. */
static int ibs_route_nmi(bool enable)
{
	u64 control;

	if (rdmsrl_safe(MSR_AMD64_IBSCTL, &control) || !(control & IBSCTL_LVT_OFFSET_VALID))
		return -ENODEV;

	return setup_APIC_eilvt(control & IBSCTL_LVT_OFFSET_MASK, 0,
				enable ? APIC_EILVT_MSG_NMI : APIC_EILVT_MSG_FIX, !enable);
}

static int ibs_cpu_starting(unsigned int cpu)
{
	/* A CPU without IBS samples is better than no CPU. */
	if (ibs_route_nmi(true))
		pr_warn("has no interrupt on CPU %u\n", cpu);
	return 0;
}

static int ibs_cpu_dying(unsigned int cpu)
{
	ibs_route_nmi(false);
	return 0;
}

static int ibs_suspend(void *unused)
{
	ibs_suspend_units();
	return ibs_cpu_dying(smp_processor_id());
}

static void ibs_resume(void *unused)
{
	ibs_cpu_starting(smp_processor_id());
	ibs_resume_units();
}

static const struct syscore_ops ibs_syscore_ops = {
	.suspend	= ibs_suspend,
	.resume		= ibs_resume,
};

static struct syscore ibs_syscore = {
	.ops = &ibs_syscore_ops,
};

/* From the default driver's initcall, in its place. */
int __init ibs_zen_init(u32 caps)
{
	int err;

	scoped_guard(preempt)
		err = ibs_route_nmi(true);
	if (err) {
		pr_err("is off: firmware gave it no usable interrupt (%d)\n", err);
		return err;
	}

	ibs_hw = ibs_describe_hw(caps, boot_cpu_data.x86, boot_cpu_data.x86_model,
				 boot_cpu_has(X86_FEATURE_HYPERVISOR));

	err = cpuhp_setup_state(CPUHP_AP_PERF_X86_AMD_IBS_STARTING, "perf/x86/amd/ibs:starting",
				ibs_cpu_starting, ibs_cpu_dying);
	if (err)
		goto forget_caps;

	err = register_nmi_handler(NMI_LOCAL, ibs_handle_nmi, 0, "perf_ibs");
	if (err)
		goto remove_hotplug;

	err = ibs_register_pmus();
	if (err)
		goto remove_nmi;

	register_syscore(&ibs_syscore);
	pr_info("detected (%#010x), with early fill\n", ibs_hw.caps);
	return 0;

remove_nmi:
	unregister_nmi_handler(NMI_LOCAL, "perf_ibs");
remove_hotplug:
	cpuhp_remove_state(CPUHP_AP_PERF_X86_AMD_IBS_STARTING);
forget_caps:
	ibs_hw.caps = 0;
	return err;
}
