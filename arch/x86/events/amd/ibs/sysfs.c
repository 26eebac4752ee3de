// SPDX-License-Identifier: GPL-2.0-only
/*
 * The format and caps directories of the two PMUs.
 */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "ibs.h"

/* A file with fixed contents, which exists if the processor has @cap. */
struct ibs_file {
	struct dev_ext_attribute ext;
	u32 cap;
};

#define IBS_FILE(file, text, needed_cap)					\
	(&(&(struct ibs_file) {							\
		.ext.attr = __ATTR(file, 0444, device_show_string, NULL),	\
		.ext.var = text,						\
		.cap = needed_cap,						\
	})->ext.attr.attr)

static struct attribute *ibs_fetch_formats[] = {
	IBS_FILE(rand_en, "config:57", IBS_CAPS_AVAIL),
	IBS_FILE(l3missonly, "config:59", IBS_CAPS_ZEN4),
	IBS_FILE(swfilt, "config2:0", IBS_CAPS_AVAIL),
	NULL
};

static struct attribute *ibs_op_formats[] = {
	IBS_FILE(cnt_ctl, "config:19", IBS_CAPS_OPCNT),
	IBS_FILE(l3missonly, "config:16", IBS_CAPS_ZEN4),
	IBS_FILE(ldlat, "config1:0-11", IBS_CAPS_LOAD_LATENCY),
	IBS_FILE(swfilt, "config2:0", IBS_CAPS_AVAIL),
	NULL
};

static struct attribute *ibs_fetch_caps[] = {
	IBS_FILE(zen4_ibs_extensions, "1", IBS_CAPS_ZEN4),
	NULL
};

static struct attribute *ibs_op_caps[] = {
	IBS_FILE(ldlat, "1", IBS_CAPS_LOAD_LATENCY),
	IBS_FILE(dtlb_pgsize, "1", IBS_CAPS_DTLB_PAGE_SIZE),
	IBS_FILE(zen4_ibs_extensions, "1", IBS_CAPS_ZEN4),
	NULL
};

static umode_t ibs_file_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct ibs_file *file = container_of(attr, struct ibs_file, ext.attr.attr);

	return ibs_hw.caps & file->cap ? attr->mode : 0;
}

#define IBS_GROUP(directory, files) \
	(&(const struct attribute_group) { \
		.name = directory, .attrs = files, .is_visible = ibs_file_mode \
	})

const struct attribute_group *ibs_fetch_groups[] = {
	IBS_GROUP("format", ibs_fetch_formats),
	IBS_GROUP("caps", ibs_fetch_caps),
	NULL
};

const struct attribute_group *ibs_op_groups[] = {
	IBS_GROUP("format", ibs_op_formats),
	IBS_GROUP("caps", ibs_op_caps),
	NULL
};
