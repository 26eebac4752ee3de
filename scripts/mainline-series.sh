#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mainline-series.sh [DIRECTORY]: exports each set of patches/mainline/ as mail for git am.
# shellcheck source=scripts/mail.sh
. "$(dirname "$0")/mail.sh"

output=$(realpath -m "${1:-$build/series-mainline}")
cd "$top/patches/mainline"

use_source mainline-source
new_repository "$staged" ./*/*.patch
rm -f "$output"/[0-9]-*/[0-9][0-9][0-9][0-9]-*.patch
for set in [0-9]-*; do
	# Each set after the first stands on the first alone.
	git -C "$staged" checkout --quiet --detach "${core:-base}"
	for patch in "$set"/*.patch; do
		commit_patch "$patch" "$(<end-of-message.txt)"
	done
	write_mail "$output/$set" "${core:-base}" PATCH \
		"$(cat "$set/cover-letter.txt" && echo && sed "s/@version@/${source_version%%-*}/" end-of-letter.txt)"
	core=${core:-$(git -C "$staged" rev-parse HEAD)}
done
say SERIES "$output, for Linux $source_version"
