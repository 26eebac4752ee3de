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
	WERROR=0 PYTHON=/usr/bin/python3 CLANG=clang-19
	NO_{LIBPERL,LIBUNWIND,LIBAUDIT,LIBCRYPTO,LIBBABELTRACE,LIBLLVM,LIBDEBUGINFOD,CAPSTONE}"=1"
	NO_{JVMTI,SHELLCHECK,PERF_READ_VDSO32,PERF_READ_VDSOX32}"=1"
)
dlfilters=(dlfilter-{test-api-v0,test-api-v2,show-cycles}.so)

use_architecture "$1"
flavour=${2:-ours}
root_id=''
if [[ $arch == arm64 ]]; then
	use_source root
	root_id=$source_id root_dir=$source_dir
	export PKG_CONFIG_SYSROOT_DIR=$source_dir PKG_CONFIG_LIBDIR=$source_dir/usr/lib/aarch64-linux-gnu/pkgconfig
	options+=(
		ARCH=arm64 "CROSS_COMPILE=$cross" "JEVENTS_MODEL=arm/neoverse-n2-v2,arm/neoverse-v3" PKG_CONFIG=pkg-config
		# Flags of their own would reach the tools that perf builds for this machine too.
		"CC=${cross}gcc --sysroot=$source_dir" "CXX=${cross}g++ --sysroot=$source_dir"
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

# link_libraries PRODUCT: a user's own arm64 root may lack perf's libraries, so perf takes them
# from ours. The C library's must match the root's loader.
link_libraries() {
	local wanted=("$1/bin/perf") index name
	mkdir "$1/lib"
	for ((index = 0; index < ${#wanted[@]}; index++)); do
		for name in $(patchelf --print-needed "${wanted[index]}"); do
			[[ ! -L $1/lib/$name && $name != @(ld-linux*|lib[cm].so*) ]] || continue
			ln -s "../../root/usr/lib/aarch64-linux-gnu/$name" "$1/lib"
			wanted+=("$root_dir/usr/lib/aarch64-linux-gnu/$name")
		done
	done
	# shellcheck disable=SC2016 # the loader expands it
	patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$1/bin/perf"
}

# copy_scripting OBJECTS SOURCES LIBEXEC
copy_scripting() {
	install -Dt "$3/dlfilters" "${dlfilters[@]/#/$1/dlfilters/}"
	mkdir "$3/scripts"
	cp -r "$2/scripts/python" "$3/scripts"
	chmod +x "$3"/scripts/python/bin/*
	install "$1"/python/perf*.so "$3/scripts/python/perf.so"
	"${cross}strip" --strip-debug "$3/scripts/python/perf.so"
}

compile() {
	local perf=$workspace/tree/tools/perf objects=$workspace/tree/obj
	lay "$staged"
	# perf's own rules would keep the features and event tables of other options.
	[[ $(cat "$objects/configured" 2>/dev/null) == "${options[*]}" ]] || rm -rf "$objects"
	mkdir -p "$objects"
	echo "${options[*]}" >"$objects/configured"
	make -C "$perf" -f Makefile.perf -j"$jobs" O="$objects/" "${options[@]}" all
	install -D "$objects/perf" "$1/bin/perf"
	if [[ $flavour != ours ]]; then
		# Under --perf, a guest sees only the program's own directory.
		mkdir "$1/bin/tests"
		cp -r "$perf/tests/shell" "$1/bin/tests"
		# A patched file has lost its mode, and perf passes over a script that it cannot run.
		chmod +x "$1/bin/tests/shell/stat.sh"
		return
	fi
	install -Dm644 -t "$1/libexec" "$perf/Documentation/tips.txt"
	mkdir -p "$1/libexec/tests"
	cp -r "$perf"/tests/{shell,attr,attr.py} "$1/libexec/tests"
	chmod +x "$1"/libexec/tests/shell/test_arm_spe*.sh # patched, as above
	copy_scripting "$objects" "$perf" "$1/libexec"
	[[ $arch != arm64 ]] || link_libraries "$1"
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
	options+=(BUILD_BPF_SKEL=0 NO_{LIBPYTHON,LIBBPF,LIBPFM4,SDT,BABELTRACE2,RUST}"=1")
	suffix=-$flavour destination=$build/tests/$arch/perf-$flavour
fi
key=$({ echo "$source_id $root_id" && staged_digest "$staged" && "${cross}gcc" --version && cat "$0"; } | digest)
product "perf-$arch-$key" "$destination" build_perf
