#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-perf.sh x86_64|arm64: the unmodified perf of the kernel's source, with symbols and tests.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

# Features are named, so that what else the machine has installed changes little.
options=(
	WERROR=0 PYTHON=/usr/bin/python3 BUILD_BPF_SKEL=0
	NO_{LIBPERL,LIBPYTHON,LIBBPF,LIBUNWIND,LIBAUDIT,LIBCRYPTO,LIBBABELTRACE,LIBPFM4}"=1"
	NO_{LIBLLVM,LIBDEBUGINFOD,CAPSTONE,JVMTI,SDT,SHELLCHECK,PERF_READ_VDSO32,PERF_READ_VDSOX32}"=1"
)

use_architecture "$1"
root_id=''
if [[ $arch == arm64 ]]; then
	use_source root
	root_id=$source_id
	export PKG_CONFIG_SYSROOT_DIR=$source_dir PKG_CONFIG_LIBDIR=$source_dir/usr/lib/aarch64-linux-gnu/pkgconfig
	options+=(
		ARCH=arm64 "CROSS_COMPILE=$cross" JEVENTS_MODEL=arm/neoverse-n2-v2 PKG_CONFIG=pkg-config
		"EXTRA_CFLAGS=--sysroot=$source_dir" "LDFLAGS=--sysroot=$source_dir"
	)
else
	options+=("JEVENTS_MODEL=amdzen2,amdzen3,amdzen4,amdzen5,haswell,skylake,skylakex,sapphirerapids")
fi

compile() {
	make -C "$source_dir/tools/perf" -f Makefile.perf -j"$jobs" O="$workspace/" "${options[@]}" \
		tipdir="$source_dir/tools/perf/Documentation" "$workspace/perf"
	install -D "$workspace/perf" "$1/bin/perf"
	mkdir -p "$1/libexec/tests"
	cp -r "$source_dir"/tools/perf/tests/{shell,attr,attr.py} "$1/libexec/tests"
}

build_perf() {
	use_workspace "perf-$arch${root_id:+-$root_id}" 500
	step "perf-$arch" "Building perf $source_version ($arch)" compile "$1"
}

use_source linux
key=$({ echo "$source_id $root_id" && "${cross}gcc" --version && cat "$0"; } | digest)
product "perf-$arch-$key" "$libdir/$arch/perf" build_perf
