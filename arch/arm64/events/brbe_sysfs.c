// SPDX-License-Identifier: GPL-2.0-only
/*
 * caps/branches, which a PMU has if any of its CPUs has BRBE.
 */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "brbe.h"

static unsigned int brbe_device_depth(struct device *dev)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	return brbe_pmu_depth(to_arm_pmu(pmu));
}

static ssize_t branches_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", brbe_device_depth(dev));
}
static DEVICE_ATTR_RO(branches);

static umode_t brbe_caps_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	return brbe_device_depth(kobj_to_dev(kobj)) ? attr->mode : 0;
}

static struct attribute *brbe_caps[] = {
	&dev_attr_branches.attr,
	NULL
};

static const struct attribute_group brbe_caps_group = {
	.name		= "caps",
	.attrs		= brbe_caps,
	.is_visible	= brbe_caps_mode,
};

const struct attribute_group *brbe_attr_groups[] = {
	&brbe_caps_group,
	NULL
};
