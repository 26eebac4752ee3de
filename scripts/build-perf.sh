#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-perf.sh x86_64|arm64 [mainline-ours|mainline-stock]: a kernel's perf, with symbols and tests.
# By default it is ours, with the series and patches/perf/. Mainline's is only for our tests.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
# shellcheck source=scripts/lay.sh
. "$top/scripts/lay.sh"

# Features are named, so that what else the machine has installed changes little.
options=(
	WERROR=0 PYTHON=/usr/bin/python3 BUILD_BPF_SKEL=0
	NO_{LIBPERL,LIBPYTHON,LIBBPF,LIBUNWIND,LIBAUDIT,LIBCRYPTO,LIBBABELTRACE,LIBPFM4}"=1"
	NO_{LIBLLVM,LIBDEBUGINFOD,CAPSTONE,JVMTI,SDT,SHELLCHECK,PERF_READ_VDSO32,PERF_READ_VDSOX32}"=1"
)

use_architecture "$1"
flavour=${2:-ours}
root_id=''
if [[ $arch == arm64 ]]; then
	use_source root
	root_id=$source_id
	export PKG_CONFIG_SYSROOT_DIR=$source_dir PKG_CONFIG_LIBDIR=$source_dir/usr/lib/aarch64-linux-gnu/pkgconfig
	options+=(
		ARCH=arm64 "CROSS_COMPILE=$cross" "JEVENTS_MODEL=arm/neoverse-n2-v2,arm/neoverse-v3" PKG_CONFIG=pkg-config
		"EXTRA_CFLAGS=--sysroot=$source_dir" "LDFLAGS=--sysroot=$source_dir"
	)
else
	options+=("JEVENTS_MODEL=amdzen2,amdzen3,amdzen4,amdzen5,haswell,skylake,skylakex,icelakex,sapphirerapids")
fi

# copy_event_tables FROM TO: for the runner, which calls events by perf's names.
copy_event_tables() {
	if [[ $arch == arm64 ]]; then
		install -Dm644 -t "$2/arm64" "$1"/arm64/{common-and-microarch,recommended}.json
	else
		rsync -r --exclude={'uncore*','*metric*'} "$1"/x86/{amdzen*,haswell,skylake,skylakex,icelakex,sapphirerapids} "$2"
	fi
}

compile() {
	local perf=$workspace/tree/tools/perf objects=$workspace/tree/obj
	lay "$staged"
	mkdir -p "$objects"
	# perf's own rules would keep the event tables of another list of models.
	[[ $(cat "$objects/configured" 2>/dev/null) == "${options[*]}" ]] || rm -f "$objects/pmu-events/pmu-events.c"
	echo "${options[*]}" >"$objects/configured"
	make -C "$perf" -f Makefile.perf -j"$jobs" O="$objects/" "${options[@]}" "$objects/perf"
	install -D "$objects/perf" "$1/bin/perf"
	if [[ $flavour != ours ]]; then
		# Under --perf, a guest sees only the program's own directory.
		mkdir "$1/bin/tests"
		cp -r "$perf/tests/shell" "$1/bin/tests"
		return
	fi
	install -Dm644 -t "$1/libexec" "$perf/Documentation/tips.txt"
	mkdir -p "$1/libexec/tests"
	cp -r "$perf"/tests/{shell,attr,attr.py} "$1/libexec/tests"
	# A patched file has lost its mode, and perf passes over a script that it cannot run.
	chmod +x "$1"/libexec/tests/shell/test_arm_spe_fork.sh
	copy_event_tables "$perf/pmu-events/arch" "$1/pmu-events"
}

build_perf() {
	use_workspace "perf-$arch${root_id:+-$root_id}" 500
	step "perf-$arch${suffix:-}" "Building perf $source_version ($arch)" compile "$1"
}

staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT
if [[ $flavour == ours ]]; then
	use_source linux
	stage "$staged" MANIFEST patches/linux tools/perf/
	stage "$staged" /dev/null patches/perf
	destination=$libdir/$arch/perf
else
	use_source mainline-source
	[[ $flavour == mainline-stock ]] || stage "$staged" /dev/null patches/mainline tools/perf/
	options+=(NO_BABELTRACE2=1 NO_RUST=1)
	suffix=-$flavour destination=$build/tests/$arch/perf-$flavour
fi
key=$({ echo "$source_id $root_id" && staged_digest "$staged" && "${cross}gcc" --version && cat "$0"; } | digest)
product "perf-$arch-$key" "$destination" build_perf
