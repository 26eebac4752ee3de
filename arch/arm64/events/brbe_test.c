// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a real buffer, in the states that user space cannot arrange.
 */
#include <kunit/test.h>
#include <linux/cpu_pm.h>
#include <linux/irqflags.h>
#include <linux/static_call.h>

#include "brbe.h"

struct brbe_fixture {
	struct perf_event *event;
	struct perf_branch_entry entries[BRBE_MAX_RECORDS];
};

static noinline void brbe_landmark(void)
{
	barrier();
}

static bool snapshot_has_landmark(struct brbe_fixture *fixture)
{
	int nr = static_call(perf_snapshot_branch_stack)(fixture->entries, BRBE_MAX_RECORDS);

	while (nr--) {
		if (fixture->entries[nr].to == (unsigned long)brbe_landmark)
			return true;
	}
	return false;
}

static bool paused(void)
{
	return read_sysreg_s(SYS_BRBFCR_EL1) & BRBFCR_PAUSED;
}

static void set_paused(void)
{
	write_sysreg_s(read_sysreg_s(SYS_BRBFCR_EL1) | BRBFCR_PAUSED, SYS_BRBFCR_EL1);
	isb();
}

static struct brbe_fixture *record_kernel_calls(struct kunit *test)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_KERNEL,
	};
	struct brbe_fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, fixture);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id())), 0);
	if (!SYS_FIELD_GET(ID_AA64DFR0_EL1, BRBE, read_sysreg(id_aa64dfr0_el1)))
		kunit_skip(test, "this CPU has no BRBE");

	fixture->event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fixture->event);
	test->priv = fixture;
	return fixture;
}

static void a_snapshot_leaves_a_running_buffer_running_and_without_a_gap(struct kunit *test)
{
	struct brbe_fixture *fixture = record_kernel_calls(test);

	guard(irqsave)();
	brbe_landmark();
	KUNIT_EXPECT_TRUE(test, snapshot_has_landmark(fixture));
	KUNIT_EXPECT_FALSE(test, paused());
	KUNIT_EXPECT_FALSE(test, snapshot_has_landmark(fixture));
}

static void a_snapshot_leaves_a_frozen_buffer_whole(struct kunit *test)
{
	struct brbe_fixture *fixture = record_kernel_calls(test);

	guard(irqsave)();
	brbe_landmark();
	set_paused();
	KUNIT_EXPECT_TRUE(test, snapshot_has_landmark(fixture));
	KUNIT_EXPECT_TRUE(test, paused());
	KUNIT_EXPECT_TRUE(test, snapshot_has_landmark(fixture));
}

static void a_freeze_whose_interrupt_was_cancelled_is_undone(struct kunit *test)
{
	struct brbe_fixture *fixture = record_kernel_calls(test);

	guard(irqsave)();
	brbe_landmark();
	set_paused();
	perf_pmu_disable(fixture->event->pmu);
	perf_pmu_enable(fixture->event->pmu);
	KUNIT_EXPECT_FALSE(test, paused());
	KUNIT_EXPECT_FALSE(test, snapshot_has_landmark(fixture));
}

static void recording_resumes_after_a_power_down(struct kunit *test)
{
	struct brbe_fixture *fixture = record_kernel_calls(test);

	if (!IS_ENABLED(CONFIG_CPU_PM))
		kunit_skip(test, "needs CONFIG_CPU_PM");

	guard(irqsave)();
	KUNIT_ASSERT_EQ(test, cpu_pm_enter(), 0);
	/* What the loss of power would do. */
	write_sysreg_s(BRBCR_TS_VIRTUAL, SYS_BRBCR_EL1);
	write_sysreg_s(0, SYS_BRBFCR_EL1);
	cpu_pm_exit();
	brbe_landmark();
	KUNIT_EXPECT_TRUE(test, snapshot_has_landmark(fixture));
}

static void release_event(struct kunit *test)
{
	struct brbe_fixture *fixture = test->priv;

	if (fixture)
		perf_event_release_kernel(fixture->event);
}

static struct kunit_case brbe_cases[] = {
	KUNIT_CASE(a_snapshot_leaves_a_running_buffer_running_and_without_a_gap),
	KUNIT_CASE(a_snapshot_leaves_a_frozen_buffer_whole),
	KUNIT_CASE(a_freeze_whose_interrupt_was_cancelled_is_undone),
	KUNIT_CASE(recording_resumes_after_a_power_down),
	{}
};

static struct kunit_suite brbe_suite = {
	.name = "brbe",
	.exit = release_event,
	.test_cases = brbe_cases,
};
kunit_test_suite(brbe_suite);
