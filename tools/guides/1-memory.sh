#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Finds cache misses with perf mem and false sharing with perf c2c, and mends both.
# shellcheck source=tools/guides/common.sh
. "$(dirname "$0")/common.sh"

profile_loads() {
	show g++ -std=c++20 -O1 -g "$@" "$guides/grid.cpp" -o grid
	show softpmu run -- perf mem record -o perf.data --all-user -c 10000 ./grid
	show softpmu perf mem report -i perf.data --stdio --quiet --symbols=sum --sort=sym,mem
}

# Threads contend only while they run at once. On the model's clock two CPUs do, whatever the host has.
profile_sharing() {
	show g++ -std=c++20 -O1 -g "$@" "$guides/counters.cpp" -o counters
	show softpmu run --clock model --smp 2 -- perf c2c record --all-user -- -o perf.data -m 1024 -c 4096 ./counters
	show softpmu perf c2c report -i perf.data --stdio --full-symbols | grep -E '^\$|Load Local HITM|Offset|\] count '
}

heading "sum() walks down the columns of a grid, so its loads miss the L1"
profile_loads
heading "Along the rows, they hit"
profile_loads -DMENDED

heading "Two threads count in one cache line. Each HITM is a load that took it from the other"
profile_sharing
heading "With a line for each counter, the HITMs are gone"
profile_sharing -DMENDED
