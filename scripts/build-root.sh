#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The arm64 guest's root: Debian's tree without the parts that only perf's build needs.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

collect() {
	rsync -rlp --link-dest="$source_dir" --exclude={/usr/include,'*.a'} "$source_dir/" "$1/"
	# apt must not think that the root has the packages whose headers were just left out.
	rm "$1/var/lib/dpkg/status"
	awk -v RS= -v 'ORS=\n\n' '$2 !~ /-dev$|^rpcsvc-proto$/' "$source_dir/var/lib/dpkg/status" >"$1/var/lib/dpkg/status"
	# No package has this file: Debian's installer writes it.
	echo '127.0.0.1 localhost' >"$1/etc/hosts"
	# The root is read-only, so Python would compile its library anew at each start. The machine's
	# Python is of the same release, and the files' dates do not survive a copy.
	/usr/bin/python3 -m compileall -q -j "$jobs" --invalidation-mode checked-hash -s "$1" -p / "$1"/usr/lib/python3.*
}

use_source root
product "root-arm64-$({ echo "$source_id" && cat "$0"; } | digest)" "$libdir/arm64/root" collect
