#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test.sh [CTEST_OPTION...]: runs the tests, and ends with a count of their results.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

results=$build/logs/tests.xml
mkdir -p "$build/logs"
rm -f "$results"
status=0
ctest --test-dir "$build/cmake" --parallel "$jobs" --timeout 1500 --output-on-failure \
	--no-tests=error --output-junit "$results" "$@" </dev/null || status=$?

count() { grep -cE "$1" "$results" || true; }
passed=$(count '<testcase .*status="run"')
skipped=$(count '<skipped message="SKIP_')
echo "$passed passed, $(($(count '<testcase ') - passed - skipped)) failed, $skipped skipped"
((status == 0 && skipped == 0))
