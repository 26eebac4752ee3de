#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs a project's counter tests on AMD, Intel and Arm, as an ordinary user. It fails if any of
# them does, so this script is a whole CI job. Each argument is a command for sh.
# shellcheck source=tools/guides/common.sh
. "$(dirname "$0")/common.sh"

if (($# == 0)); then
	heading "Build the tests on the host, for both architectures"
	show g++ -O2 -o self_count-x86_64 "$guides/self_count.cpp"
	show aarch64-linux-gnu-g++ -O2 -o self_count-arm64 "$guides/self_count.cpp"
	set -- ./self_count-x86_64 ./self_count-arm64
fi
(($# == 2)) || usage '[X86_64_COMMAND ARM64_COMMAND]'

failed=()

# test_on PRESET COMMAND [OPTION...]
test_on() {
	heading "On $1"
	show softpmu run --cpu "$1" --user 1000 --timeout 3600 "${@:3}" -- sh -c "$2" || failed+=("$1")
}

test_on zen4 "$1"
test_on sapphire-rapids "$1"
# As on real machines, an arm64 program needs this to read a counter without a system call.
test_on neoverse-v3 "$2" --append sysctl.kernel.perf_user_access=1

heading "Failed on: ${failed[*]:-none}"
((${#failed[@]} == 0))
