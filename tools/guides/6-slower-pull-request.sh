#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fails if the new command takes over 1% more cycles than the old, and writes slower.md for the pull
# request. So this script is a whole CI job. Each argument is a command for sh.
# shellcheck source=tools/guides/common.sh
. "$(dirname "$0")/common.sh"

options=()
if (($# == 0)); then
	heading "Build both sides on the host. The pull request sums its grid down the columns"
	show g++ -std=c++20 -O1 -DMENDED "$guides/grid.cpp" -o main
	show g++ -std=c++20 -O1 "$guides/grid.cpp" -o pull-request
	set -- ./main ./pull-request
	options=(--runs 3)
fi
(($# == 2)) || usage '[OLD_COMMAND NEW_COMMAND]'

heading "Compare them"
show softpmu compare "${options[@]}" --fail-above 1% --markdown slower.md -- "$1" "$2"
