#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-tools.sh x86_64|arm64 TITLE TARGET...: builds C++ targets, and says nothing if they are up to date.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

use_architecture "$1"
title=$2
shift 2
objects=$build/cmake${cross:+-$arch}

compile() {
	[[ -e $objects/build.ninja ]] || cmake -S "$top/tools" -B "$objects" -G Ninja \
		${cross:+-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_CXX_COMPILER=${cross}g++"}
	ninja -C "$objects" -k 0 -j"$jobs" "$@"
}

# Two ninjas in one directory would corrupt its state.
mkdir -p "$objects"
exec 9>"$objects/lock"
flock 9
[[ $(ninja -C "$objects" -n "$@" 2>&1) == *"no work to do"* ]] || step "tools-$arch" "$title" compile "$@"
