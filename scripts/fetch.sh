#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch.sh [--update] linux[-SUITE]|qemu|meson|root|newest-perf|mainline-source|mainline-ARCH|
# config-ARCH: chooses a tree, and records its directory, identity and version in build/sources/.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
# shellcheck source=scripts/debian.sh
. "$top/scripts/debian.sh"

update=false
[[ $1 != --update ]] || { update=true && shift; }
name=$1

fetch_and_pin() {
	local entry
	remove_entry "download-$name"
	mkdir "$entries/download-$name"
	cd "$entries/download-$name"
	(download "$name")
	entry=source-$name-$(cat ./* | digest)
	if [[ ! -e $entries/$entry/.done ]]; then
		lock --exclusive "$entry"
		remove_entry "$entry"
		mkdir "$entries/$entry"
		unpack "$name" "$entries/$entry/tree"
		find . -name '*.deb' -o -name '*.dsc' | sort | sed -nE '1s/^[^_]*_(.*)(_.*deb|\.dsc)$/\1/p' \
			>"$entries/$entry/version"
		touch "$entries/$entry/.done"
	fi
	[[ $name != root ]] || cp "$top/configs/packages-root.txt" "$entries/$entry/list"
	echo "$entry" >"$cache/pins/$name"
	remove_entry "download-$name"
}

describe_debian_source() {
	local entry
	lock --exclusive "download-$name"
	touch "$cache/pins/$name"
	# A changed list of packages needs a new tree.
	[[ $name != root ]] || cmp -s {"$top/configs/packages-root.txt","$entries/$(<"$cache/pins/root")/list"} ||
		update=true
	if $update || [[ ! -e $entries/$(<"$cache/pins/$name")/.done ]]; then
		# Linux's figure covers a whole first build, so that a small disk fails at once.
		make_room "$([[ $name == linux ]] && echo 5000 || echo 600)"
		step "fetch-$name" "Fetching $name from Debian" fetch_and_pin
	fi
	entry=$(<"$cache/pins/$name")
	printf '%s\n' "$entries/$entry/tree" "$entry" "$(<"$entries/$entry/version")"
}

# describe_own_source VARIABLE WANTED_RELEASE
describe_own_source() {
	local dir version
	dir=$(realpath -e "${!1}" 2>/dev/null) || die "$1: '${!1}' does not exist"
	if [[ $name == linux && -f $dir/Kbuild ]]; then
		version=$(sed -nE 's/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' "$dir/Makefile" | paste -sd.)
	elif [[ $name == qemu && -f $dir/qemu-options.hx ]]; then
		version=$(<"$dir/VERSION")
	else
		die "$1: '$dir' is not an unpacked $name source tree"
	fi
	[[ $version == "$2".* ]] || die "$1: '$dir' is version $version, and softpmu needs $2"
	# Reading a whole tree on every make would be slow, so sizes and dates stand for content.
	printf '%s\n' "$dir" \
		"$(find "$dir" -name .git -prune -o ! -type d -printf '%p %s %T@\n' | sort | digest)" \
		"$version from $1"
}

if [[ $name == linux && ${LINUX_SRC:-} ]]; then
	description=$(describe_own_source LINUX_SRC 6.12)
elif [[ $name == qemu && ${QEMU_SRC:-} ]]; then
	description=$(describe_own_source QEMU_SRC 10.0)
else
	description=$(describe_debian_source)
fi
mkdir -p "$build/sources"
# For the runner, which builds the stock kernel on first use.
[[ $name != linux ]] || echo "${LINUX_SRC:-}" >"$build/sources/linux.own"
echo "$description" >"$build/sources/$name.$$"
mv "$build/sources/$name.$$" "$build/sources/$name"
