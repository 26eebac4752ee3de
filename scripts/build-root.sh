#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The arm64 guest's root: Debian's tree without the parts that only perf's build needs.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

collect() {
	rsync -rlp --link-dest="$source_dir" --exclude={/usr/include,'*.a'} "$source_dir/" "$1/"
	# No package has this file: Debian's installer writes it.
	echo '127.0.0.1 localhost' >"$1/etc/hosts"
}

use_source root
product "root-arm64-$({ echo "$source_id" && cat "$0"; } | digest)" "$libdir/arm64/root" collect
