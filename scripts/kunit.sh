#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# kunit.sh [SOFTPMU_OPTION...]: boots our kernel with its suites on; kunit.py judges the log.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

use_source linux
mkdir -p "$build/logs"
cd "$build/logs"
log=$PWD/kunit$(tr -cs '[:alnum:]' - <<<"$*" | sed 's/-$//').log
status=0
"$build/bin/softpmu" run "$@" --timeout 300 --append kunit.enable=1 -- dmesg --notime </dev/null >"$log" || status=$?
/usr/bin/python3 "$source_dir/tools/testing/kunit/kunit.py" parse "$log"
exit "$status"
