#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-tools.sh TITLE TARGET...: builds C++ targets, and says nothing if they are up to date.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

title=$1
shift

compile() {
	[[ -e $build/cmake/build.ninja ]] || cmake -S "$top/tools" -B "$build/cmake" -G Ninja
	ninja -C "$build/cmake" -k 0 -j"$jobs" "$@"
}

# Two ninjas in one directory would corrupt its state.
mkdir -p "$build/cmake"
exec 9>"$build/cmake/lock"
flock 9
[[ $(ninja -C "$build/cmake" -n "$@" 2>&1) == *"no work to do"* ]] || step tools "$title" compile "$@"
