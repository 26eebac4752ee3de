# SPDX-License-Identifier: GPL-2.0-only
obj-y						+= decode.o event.o probe.o sample.o sysfs.o unit.o
obj-$(CONFIG_PERF_EVENTS_AMD_IBS_KUNIT_TEST)	+= decode_test.o guest_test.o
