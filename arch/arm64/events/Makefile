# SPDX-License-Identifier: GPL-2.0-only
obj-y					+= brbe.o brbe_decode.o brbe_sysfs.o
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST)	+= brbe_decode_test.o brbe_test.o
