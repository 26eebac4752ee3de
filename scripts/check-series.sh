#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-series.sh CHECK [ARGUMENT]: tries the exported series as its users would.
# shellcheck source=scripts/mail.sh
. "$(dirname "$0")/mail.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$staged" "$scratch"' EXIT
"$top/scripts/series.sh" "$scratch/series"
mapfile -t mails < <(mails_in "$scratch/series")
use_source linux

# check_applies linux|linux-SUITE
check_applies() {
	local part
	[[ $1 == linux ]] || "$top/scripts/fetch.sh" "$1"
	use_source "$1"
	start_tree "${mails[@]}"
	take "${mails[@]}"
	stage "$scratch/booted" MANIFEST patches/linux
	diff -ru --exclude=.git "$scratch/booted" "$staged"

	for part in 'x86/amd' 'x86/intel' 'arm'; do
		start_tree "${mails[@]}"
		# shellcheck disable=SC2046 # git makes the names, without spaces
		take $(grep -lE "^Subject: .*\] (perf/core|(perf/|perf: )?$part)" "${mails[@]}")
		(($(git -C "$staged" rev-list --count base..) > $(grep -l '^Subject: .*perf/core' "${mails[@]}" | wc -l)))
	done
}

check_sizes() {
	start_tree "${mails[@]}"
	refuse_longer_than 400 "${mails[@]}"
}

check_checkpatch() {
	"$source_dir/scripts/checkpatch.pl" --quiet --no-tree --no-signoff --ignore FILE_PATH_CHANGES \
		"$scratch"/series/*.patch
}

use_tree() {
	use_workspace "linux-series${1:-}" 1500
	start_tree "${mails[@]}"
}

# build_touched OBJECT_DIRECTORY OPTION...: enables each option, or disables it if it starts with "-".
build_touched() {
	local objects=$1 option config=$workspace/tree/$1/.config targets=(kernel/events/)
	shift
	for option in WERROR -GCC_PLUGINS "$@"; do
		"$source_dir/scripts/config" --file "$config" "$([[ $option == -* ]] && echo --disable || echo --enable)" "${option#-}"
	done
	kbuild "$objects" --silent "${compiler[@]}" olddefconfig
	for option in "$@"; do
		[[ $option != -* ]] || ! grep -x "CONFIG_${option#-}=y" "$config" || die "${option#-} stayed on"
	done
	case $arch in
	x86_64 | i386) targets+=(arch/x86/events/) ;;
	arm) targets+=(drivers/perf/) ;;
	arm64) targets+=(drivers/perf/ arch/arm64/kvm/ arch/arm64/kernel/head.o) ;;
	esac
	! grep -qx CONFIG_ARM64_BRBE=y "$config" || targets+=(arch/arm64/events/)
	kbuild "$objects" --silent "${compiler[@]}" "${targets[@]}"
}

configure_as_guest() {
	cat "$top"/configs/{required,"required-$arch",guest,"$arch"}.config >"$scratch/config"
	kbuild "$1" --silent "${compiler[@]}" KCONFIG_ALLCONFIG="$scratch/config" allnoconfig
}

compiler=()
mapfile -t options < <(sed -n 's/^config //p' "$top/Kconfig")

check_each-patch() {
	local mail
	use_architecture "$1"
	use_tree
	lay_tree "$scratch"
	configure_as_guest "obj-$arch"
	for mail in "${mails[@]}"; do
		take "$mail"
		grep -qE "^\+\+\+ b/(kernel/events/.*\.[ch]|include/linux/perf_|drivers/perf/|arch/${arch%_64}/)" "$mail" || continue
		say BUILD "${mail##*/}"
		lay_tree "$scratch"
		build_touched "obj-$arch" "${options[@]}"
	done
}

use_whole_series() {
	use_tree "$@"
	take "${mails[@]}"
	lay_tree "$scratch"
}

check_each-option-off() {
	local option
	use_architecture "$1"
	use_whole_series
	configure_as_guest "obj-$arch"
	while read -r option; do
		say BUILD "without $option"
		if [[ $option == PERF_EARLY_FILL ]]; then # which each driver selects
			build_touched "obj-$arch" "${options[@]/#/-}"
		else
			build_touched "obj-$arch" "${options[@]}" "-$option"
		fi
	done < <(sed -nE 's/^CONFIG_(.*)=y/\1/p' "$top"/configs/series{,"-$arch"}.config)
}

check_32-bit() {
	use_whole_series
	arch=$1 cross=''
	[[ $arch == i386 ]] || cross=arm-linux-gnueabihf-
	kbuild "obj-$arch" --silent defconfig
	build_touched "obj-$arch" PERF_EVENTS ARM_PMUV3 KUNIT "${options[@]}"
}

check_clang() {
	use_architecture "$1"
	use_whole_series
	compiler=(CC=clang)
	configure_as_guest "obj-clang-$arch"
	build_touched "obj-clang-$arch" "${options[@]}"
}

check_debian-config() {
	use_architecture "$1"
	use_whole_series
	"$top/scripts/fetch.sh" "config-$arch"
	mkdir -p "$workspace/tree/obj-debian-$arch"
	(
		use_source "config-$arch"
		xz -dc "$source_dir/usr/src/linux-config-6.12/config.${debian_arch}_none_$debian_arch.xz"
	) >"$workspace/tree/obj-debian-$arch/.config"
	# shellcheck disable=SC2046 # the names have no spaces
	build_touched "obj-debian-$arch" $(printf '%s\n' "${options[@]}" | grep -v KUNIT)
}

check_kunit() {
	local configs
	use_architecture "$1"
	use_whole_series "-kunit-$arch"
	mapfile -t configs < <(sed -nE "s/^((kernel|arch\/${arch%_64})\/.*\.kunitconfig)$/--kunitconfig=\1/p" "$top/MANIFEST")
	cd "$workspace/tree"
	/usr/bin/python3 tools/testing/kunit/kunit.py run --arch="$arch" ${cross:+"--cross_compile=$cross"} \
		--build_dir=obj-kunit --jobs="$jobs" "${configs[@]}"
}

"check_$1" "${@:2}"
