#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test.sh [--resume] [CTEST_OPTION...]: runs the tests, and ends with a count of their results.
# With --resume, a test that has passed under --resume on the same tree is not run again.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

results=$build/logs/tests.xml
mkdir -p "$build/logs" "$build/passed"
: >"$results"

# Of the checkout's files, and of the Debian sources and packages that were built with them.
# Tests of the series fetch other kernels and configurations, which must not make it a new tree.
tree_digest() (
	cd "$top"
	shopt -s nullglob
	find . build/sources/* \( -path ./build -o -path ./.git -o -path 'build/sources/linux-*' \
		-o -path 'build/sources/config-*' \) -prune -o -type f -print0 |
		sort -z | xargs -0 sha256sum | digest
)

# Turns ctest's lines about tests, if they end as the pattern says, into their names.
# Their numbers depend on the options.
tests_in_output() { sed -nE "s/^[ 0-9\/]*Test +#[0-9]+: ([^ ]+)$1$/\1/p"; }

# Each pass is recorded at once, so that an interruption loses only the tests under way.
record_passes() {
	local line
	while IFS= read -r line; do
		[[ $line != *Passed* ]] || tests_in_output ' \.* +Passed .*' <<<"$line" >>"$record"
		printf '%s\n' "$line"
	done
}

passed_before=0 record=/dev/null
if [[ ${1:-} == --resume ]]; then
	shift
	record=$build/passed/$(tree_digest)
	touch "$record"
	chosen=$(ctest --test-dir "$build/cmake" --show-only "$@" | tests_in_output '')
	passed_before=$(grep -cxFf "$record" <<<"$chosen" || true)
	# By their places among the chosen tests, which is how ctest counts them.
	remaining=$({ grep -nvxFf "$record" <<<"$chosen" || true; } | cut -d: -f1 | paste -sd,)
	if ((passed_before > 0)); then
		say RESUME "$passed_before tests have passed on this tree; remove build/passed to run them again"
		set -- "$@" --tests-information "0,0,0,$remaining"
	fi
fi

status=0
if ((passed_before == 0)) || [[ $remaining ]]; then
	ctest --test-dir "$build/cmake" --parallel "$jobs" --timeout 1500 --output-on-failure \
		--no-tests=error --output-junit "$results" "$@" </dev/null |
		record_passes || status=$?
fi

count() { grep -cE "$1" "$results" || true; }
passed=$(count '<testcase .*status="run"')
skipped=$(count '<skipped message="SKIP_')
echo "$((passed_before + passed)) passed, $(($(count '<testcase ') - passed - skipped)) failed, $skipped skipped"
((status == 0 && skipped == 0))
