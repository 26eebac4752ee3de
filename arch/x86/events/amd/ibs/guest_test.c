// SPDX-License-Identifier: GPL-2.0-only
/*
 * exclude_guest on a real op unit, with this file standing in for KVM.
 */
#include <kunit/test.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

#include "ibs.h"

static DEFINE_PER_CPU(unsigned int, guest_state);

static unsigned int get_guest_state(void)
{
	return this_cpu_read(guest_state);
}

static unsigned long get_guest_ip(void)
{
	return 0;
}

static struct perf_guest_info_callbacks pretend_kvm = {
	.state	= get_guest_state,
	.get_ip	= get_guest_ip,
};

struct sample_counts {
	unsigned int host;
	unsigned int guest;
};

static void count_sample(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	struct sample_counts *counts = event->overflow_handler_context;

	if (get_guest_state())
		counts->guest++;
	else
		counts->host++;
}

static void spin_as(unsigned int state)
{
	guard(preempt)();
	this_cpu_write(guest_state, state);
	for (int turn = 0; turn < 1000000; turn++)
		barrier();
	this_cpu_write(guest_state, 0);
}

static struct sample_counts sample_guest_then_host(struct kunit *test, bool exclude_guest)
{
	struct perf_event_attr attr = {
		.type = ibs_units[IBS_OP].pmu.type,
		.size = sizeof(attr),
		.sample_period = 0x10000,
		.exclude_guest = exclude_guest,
	};
	struct sample_counts counts = {};
	struct perf_event *event;

	if (!ibs_hw.caps || rcu_access_pointer(perf_guest_cbs))
		kunit_skip(test, "needs this driver, and KVM not to be loaded");

	event = perf_event_create_kernel_counter(&attr, -1, current, count_sample, &counts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	perf_register_guest_info_callbacks(&pretend_kvm);
	spin_as(PERF_GUEST_ACTIVE);
	spin_as(0);
	perf_unregister_guest_info_callbacks(&pretend_kvm);
	perf_event_release_kernel(event);
	return counts;
}

static void a_guest_is_sampled_by_default(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, sample_guest_then_host(test, false).guest, 0);
}

static void exclude_guest_drops_its_samples_and_carries_on(struct kunit *test)
{
	struct sample_counts counts = sample_guest_then_host(test, true);

	KUNIT_EXPECT_EQ(test, counts.guest, 0);
	KUNIT_EXPECT_GT(test, counts.host, 0);
}

static struct kunit_case ibs_guest_cases[] = {
	KUNIT_CASE(a_guest_is_sampled_by_default),
	KUNIT_CASE(exclude_guest_drops_its_samples_and_carries_on),
	{}
};

static struct kunit_suite ibs_guest_suite = {
	.name = "amd_ibs_guest",
	.test_cases = ibs_guest_cases,
};
kunit_test_suite(ibs_guest_suite);
