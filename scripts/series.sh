#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# series.sh [DIRECTORY]: exports MANIFEST and patches/linux/ as mail for git am.
# shellcheck source=scripts/mail.sh
. "$(dirname "$0")/mail.sh"

output=$(realpath -m "${1:-$build/series}")
cd "$top"

# The Kconfig file, with only the entries that the arguments name.
kconfig_with() {
	awk -v wanted=" $* " '
		/^[^\t]/ { hidden = $1 == "config" && !index(wanted, " " $2 " ") }
		!hidden && NF { printf "%s%s\n", gap, $0 }
		!hidden { gap = NF ? "" : "\n" }' Kconfig
}

# Our Makefiles, with only the lines whose source files have come.
install_makefiles_so_far() {
	local path line
	for path in "$@"; do
		while IFS= read -r line; do
			[[ $line =~ ([a-z_]+)\.o$ && ! -e $staged/${path%Makefile}${BASH_REMATCH[1]}.c ]] || echo "$line"
		done <"$path" >"$staged/$path"
	done
}

commit_each_patch() {
	local patch name file path options=() makefiles=()
	for patch in patches/linux/*.patch; do
		name=${patch##*/}
		while read -r file path; do
			install -D -m 644 "$file" "$staged/$path"
			[[ $path != */Makefile ]] || makefiles+=("$path")
		done < <(manifest_pairs MANIFEST "${name%%-*}")
		install_makefiles_so_far "${makefiles[@]}"
		read -ra options -d '' < <(echo "${options[*]}" && sed -nE "s/^\[${name%%-*} (.*)\]/\1/p" MANIFEST) || true
		((${#options[@]} == 0)) || kconfig_with "${options[@]}" >"$staged/kernel/events/Kconfig.sampling"
		commit_patch "$patch"
	done
}

# Prints a sed script for the cover letter. @1@ and so on become the numbers of each part, which a
# patch's hundreds name, and @upstream@ those of the patches that mainline has.
number_the_patches() {
	grep -c '^Upstream: ' patches/linux/*.patch | awk -F '[/:]' '
		{ part = substr($3, 2, 1); if (!first[part]) first[part] = NR; last[part] = NR }
		$4 { upstream = upstream (upstream ? ", " : "") NR }
		END {
			for (part in first) print "s/@" part "@/" first[part] "-" last[part] "/"
			print "s/@upstream@/" upstream "/"
		}'
}

use_source linux
new_repository "$staged" patches/linux/*.patch
commit_each_patch
write_mail "$output" base 'PATCH 6.12' "$(sed -f <(number_the_patches) patches/linux/cover-letter.txt)"
say SERIES "$output, for Linux $source_version"
