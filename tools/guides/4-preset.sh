#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Adds a processor to a copy of softpmu's sources: Zen 4c, which has half the L3 of Zen 4.
# shellcheck source=tools/guides/common.sh
. "$(dirname "$0")/common.sh"

[[ -f ${1:-}/tools/softpmu/model/preset.cpp ]] || usage SOFTPMU_SOURCES
[[ ! -e with-zen4c ]] || { echo "remove with-zen4c, or run this in another directory" >&2 && exit 1; }

heading "A preset is one row of a table"
show rsync -a --exclude=/build --exclude=/.git --exclude=with-zen4c "$1/" with-zen4c
show cat "$guides/zen4c.patch"
show patch --directory=with-zen4c --strip=1 --input="$guides/zen4c.patch"

heading "Build. The kernel, QEMU and perf come from the cache"
show make -C with-zen4c x86_64
PATH=$PWD/with-zen4c/build/bin:$PATH
show softpmu cpus

heading "The driver binds, since it works from CPUID"
show softpmu run --cpu zen4c -- dmesg | grep -E '^\$|CPU0:|IBS'

heading "24M of data fits the L3 of one, and not that of the other"
for cpu in zen4 zen4c; do
	show softpmu run --cpu $cpu --no-prefetch --stats $cpu.json -- perf stat -e instructions -o /dev/null \
		dd if=/dev/zero of=/dev/null bs=24M count=8 status=none
	echo "$cpu: $(grep -m1 -o '"l3_data_misses": [0-9]*' $cpu.json)"
done
