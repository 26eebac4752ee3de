# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What building and checking a kernel have in common.

# shellcheck source=scripts/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/cache.sh"
# shellcheck source=scripts/lay.sh
. "$top/scripts/lay.sh"

staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT

# stage_kernel x86_64|arm64 ours|debug|options-off|stock
stage_kernel() {
	use_architecture "$1"
	local fragments=("$top"/configs/{required,"required-$arch",guest,"$arch"}.config)
	use_source linux
	[[ $2 == stock ]] || stage "$staged" MANIFEST patches/linux
	[[ $2 != @(ours|debug) ]] || fragments+=("$top"/configs/{series,"series-$arch"}.config)
	[[ $2 != debug ]] || fragments+=("$top/configs/debug.config")
	cat "${fragments[@]}" >"$staged/softpmu.config"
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

# new_repository DIRECTORY PATCH...: commits the stock files that the patches change, as "base".
new_repository() {
	# The user's own settings could redirect, sign, ignore or reformat what we export.
	# shellcheck disable=SC2046 # names of variables
	unset $(git rev-parse --local-env-vars)
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 XDG_CONFIG_HOME=/dev/null
	copy_stock_files "$@"
	git -C "$1" init --quiet
	git -C "$1" config user.name "${GIT_AUTHOR_NAME:-softpmu}"
	git -C "$1" config user.email "${GIT_AUTHOR_EMAIL:-softpmu@softpmu.invalid}"
	git -C "$1" add --all
	git -C "$1" commit --quiet --message "Linux $source_version"
	git -C "$1" tag base
}
