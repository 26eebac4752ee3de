# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What building and checking a kernel have in common.

# shellcheck source=scripts/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/cache.sh"
# shellcheck source=scripts/lay.sh
. "$top/scripts/lay.sh"

staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT

# stage_kernel x86_64|arm64 ours|full|debug|options-off|stock|mainline-ours|mainline-stock
stage_kernel() {
	use_architecture "$1"
	local fragments=("$top"/configs/{required,"required-$arch",guest,"$arch"}.config)
	if [[ $2 == mainline-* ]]; then
		use_source mainline-source
		[[ $2 == mainline-stock ]] || stage "$staged" /dev/null patches/mainline
		fragments+=("$top/configs/mainline-$arch.config")
	else
		use_source linux
		[[ $2 == stock ]] || stage "$staged" MANIFEST patches/linux
		fragments+=("$top/configs/programs.config")
		[[ $arch != x86_64 ]] || fragments+=("$top/configs/programs-$arch.config")
	fi
	[[ $2 != @(ours|full|debug) ]] || fragments+=("$top"/configs/{series,"series-$arch"}.config)
	[[ $2 != @(full|debug) ]] || fragments+=("$top/configs/$2.config")
	cat "${fragments[@]}" >"$staged/softpmu.config"
	# Mainline has merged this option into CONFIG_SYSCTL.
	[[ $2 != mainline-* ]] || sed -i /^CONFIG_PROC_SYSCTL=/d "$staged/softpmu.config"
}

# kbuild OBJECT_DIRECTORY ARGUMENT...
kbuild() {
	KBUILD_BUILD_USER=softpmu KBUILD_BUILD_HOST=softpmu \
		make -C "$workspace/tree" -j"$jobs" ARCH="$arch" CROSS_COMPILE="$cross" O="$1" "${@:2}"
}

configure_kernel() {
	local tree=$workspace/tree
	kbuild "$1" KCONFIG_ALLCONFIG="$tree/softpmu.config" allnoconfig
	# Kconfig silently drops an option whose dependencies are not met.
	if grep ^CONFIG_ "$tree/softpmu.config" | grep -vxFf "$tree/$1/.config"; then
		die "Linux $source_version did not accept the options above"
	fi
}
