#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-mainline.sh x86_64|arm64: collects Debian's prebuilt kernel, and the modules that
# the runner may want from it, which it finds through modules.order.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

collect() {
	local module name
	cp "$source_dir"/usr/lib/modules/*/vmlinuz.unsigned "$1/${image##*/}"
	find "$source_dir" -regextype posix-extended -regex '.*/(virtio[a-z_]*|msr|arm_spe_pmu|netfs|overlay|9p[a-z_]*)\.ko\.xz' |
		while read -r module; do
			name=$(basename "$module" .xz)
			xz -dc "$module" >"$1/$name"
			echo "$name"
		done >"$1/modules.order"
	echo "$source_version" >"$1/version"
}

use_architecture "$1"
use_source "mainline-$arch"
product "mainline-$arch-$({ echo "$source_id" && cat "$0"; } | digest)" "$libdir/$arch/mainline" collect
