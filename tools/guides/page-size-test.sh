#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in a guest, and prints KTAP: do IBS samples have a page size, with and without an address?
status=0

# expect_sizes NUMBER NAME PERF_OPTION...
expect_sizes() {
	local sized
	# Without GH, perf 6.12 excludes guests, which mainline's IBS refuses.
	perf record --quiet -o /tmp/perf.data -e ibs_op//GH -c 4096 --data-page-size "${@:3}" ls /proc >/dev/null
	sized=$(perf script -i /tmp/perf.data -F data_page_size | grep -cE '4K|2M')
	echo "# $sized samples have a page size"
	if ((sized > 0)); then
		echo "ok $1 $2"
	else
		echo "not ok $1 $2"
		status=1
	fi
}

echo "KTAP version 1"
echo "1..2"
expect_sizes 1 page_size_with_address --data
expect_sizes 2 page_size_alone
exit $status
