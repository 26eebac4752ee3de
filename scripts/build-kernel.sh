#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-kernel.sh ours|stock
# shellcheck source=scripts/kernel.sh
. "$(dirname "$0")/kernel.sh"

flavour=$1

compile() {
	lay "$staged"
	configure_kernel obj
	kbuild obj bzImage
	cp "$workspace"/tree/obj/{arch/x86/boot/bzImage,vmlinux} "$1"
	cp "$workspace/tree/obj/.config" "$1/config"
	echo "$source_version" >"$1/version"
}

# Most of our kernel's objects are the stock kernel's too, and lay() dates what differs.
start_from_our_objects() (
	local stock=$workspace
	use_workspace linux-x86_64-ours 2000
	[[ -e $workspace/tree/obj ]] || exit 0
	rm -rf "$stock/tree" "$stock/source-id"
	rsync -a --link-dest="$workspace/tree" --exclude='/obj*' "$workspace/tree/" "$stock/tree/"
	cp -a "$workspace/tree/obj" "$stock/tree"
	# objtool's records name its directory, and every object would be rebuilt after it.
	find "$stock/tree/obj/tools" -name '.*.cmd' -exec sed -i "s|$workspace|$stock|g" {} +
	cp "$workspace"/{laid,source-id} "$stock"
)

build_kernel() {
	use_workspace "linux-x86_64-$flavour" 2000
	[[ $flavour == ours || -e $workspace/source-id ]] || start_from_our_objects
	step "linux-$flavour" "Building Linux $source_version ($flavour)" compile "$1"
}

stage_kernel "$flavour"
key=$({ echo "$source_id" && staged_digest "$staged" && gcc --version &&
	cat "$top"/scripts/{build-,}kernel.sh; } | digest)
product "linux-x86_64-$key" "$libdir/x86_64/$flavour" build_kernel
