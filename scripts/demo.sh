#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Profiles the host's Python in a guest, and reads the recording on the host.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

mkdir -p "$build/demo"
cd "$build/demo"
PATH=$build/bin:$PATH

# A shuffled list is larger than the caches nearest the core, so every level shows.
cat >shuffle.py <<'END'
import random
numbers = list(range(50_000))
random.shuffle(numbers)
print(sum(sorted(numbers)))
END

show softpmu run -- perf mem record -c 10000 -o perf.data /usr/bin/python3 shuffle.py </dev/null
show softpmu perf mem report -i perf.data --stdio --quiet --sort=mem
show softpmu perf mem report -i perf.data --stdio --quiet --sort=dso,mem,tlb --percent-limit 1
printf '\nThe recording is build/demo/perf.data. Its latencies are modelled, not measured.\n'
