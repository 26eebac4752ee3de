#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-kernel.sh x86_64|arm64 ours|full|debug|options-off|stock|mainline-ours|mainline-stock
# shellcheck source=scripts/kernel.sh
. "$(dirname "$0")/kernel.sh"

flavour=$2

compile() {
	lay "$staged"
	configure_kernel obj
	kbuild obj "${image##*/}"
	cp "$workspace"/tree/obj/{"$image",vmlinux} "$1"
	cp "$workspace/tree/obj/.config" "$1/config"
	echo "$source_version" >"$1/version"
}

# start_from_objects_of FLAVOUR: most of them are this flavour's too, and lay() dates what differs.
start_from_objects_of() (
	local other=$workspace
	use_workspace "linux-$arch-$1" 2000
	[[ -e $workspace/tree/obj ]] || exit 0
	rm -rf "$other/tree" "$other/source-id"
	rsync -a --link-dest="$workspace/tree" --exclude='/obj*' "$workspace/tree/" "$other/tree/"
	cp -a "$workspace/tree/obj" "$other/tree"
	# objtool's records name its directory, and every object would be rebuilt after it.
	find "$other/tree/obj" -path '*/obj/tools/*.cmd' -exec sed -i "s|$workspace|$other|g" {} +
	cp "$workspace"/{laid,source-id} "$other"
)

build_kernel() {
	use_workspace "linux-$arch-$flavour" 2000
	if [[ ! -e $workspace/source-id ]]; then
		case $flavour in
		stock | options-off) start_from_objects_of ours ;;
		mainline-stock) start_from_objects_of mainline-ours ;;
		esac
	fi
	step "linux-$arch-$flavour" "Building Linux $source_version ($arch, $flavour)" compile "$1"
}

stage_kernel "$@"
key=$({ echo "$source_id" && staged_digest "$staged" && "${cross}gcc" --version &&
	cat "$top"/scripts/{build-,}kernel.sh; } | digest)
product "linux-$arch-$key" "$libdir/$arch/$flavour" build_kernel
