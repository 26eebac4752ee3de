# SPDX-License-Identifier: GPL-2.0-only
obj-y += brbe_decode.o
obj-y += brbe.o
obj-y += brbe_snapshot.o
obj-y += brbe_pmu.o
obj-y += brbe_sysfs.o
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST) += brbe_decode_test.o
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST) += brbe_test.o
