#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-tools.sh x86_64|arm64|sanitized TITLE TARGET...: builds C++ targets, and says nothing
# if they are up to date.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

kind=$1 title=$2
shift 2
objects=$build/cmake-$kind options=()
case $kind in
x86_64) objects=$build/cmake ;;
arm64) options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++) ;;
sanitized) options=(-DSANITIZED=ON -DCMAKE_CXX_COMPILER=clang++-19) ;;
esac

compile() {
	[[ -e $objects/build.ninja ]] || cmake -S "$top/tools" -B "$objects" -G Ninja "${options[@]}"
	ninja -C "$objects" -k 0 -j"$jobs" "$@"
}

# Two ninjas in one directory would corrupt its state.
mkdir -p "$objects"
exec 9>"$objects/lock"
flock 9
[[ $(ninja -C "$objects" -n "$@" 2>&1) == *"no work to do"* ]] || step "tools-$kind" "$title" compile "$@"
