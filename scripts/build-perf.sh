#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Builds the unmodified perf of the kernel's source, with its symbols and its tests.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

# Features are named, so that what else the machine has installed changes little.
options=(
	WERROR=0 PYTHON=/usr/bin/python3 JEVENTS_MODEL=amdzen4 BUILD_BPF_SKEL=0
	NO_{LIBPERL,LIBPYTHON,LIBBPF,LIBUNWIND,LIBAUDIT,LIBCRYPTO,LIBBABELTRACE,LIBPFM4}"=1"
	NO_{LIBLLVM,LIBDEBUGINFOD,CAPSTONE,JVMTI,SDT,SHELLCHECK,PERF_READ_VDSO32,PERF_READ_VDSOX32}"=1"
)

compile() {
	make -C "$source_dir/tools/perf" -f Makefile.perf -j"$jobs" O="$workspace/" "${options[@]}" \
		tipdir="$source_dir/tools/perf/Documentation" "$workspace/perf"
	install -D "$workspace/perf" "$1/bin/perf"
	mkdir -p "$1/libexec/tests"
	cp -r "$source_dir"/tools/perf/tests/{shell,attr,attr.py} "$1/libexec/tests"
}

build_perf() {
	use_workspace perf-x86_64 500
	step perf "Building perf $source_version" compile "$1"
}

use_source linux
key=$({ echo "$source_id" && gcc --version && cat "$0"; } | digest)
product "perf-x86_64-$key" "$libdir/x86_64/perf" build_perf
