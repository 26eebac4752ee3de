#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch.sh [--newest] linux[-SUITE]|qemu|meson|root|newest-{perf,rr}|mainline-source|
# mainline-ARCH|config-ARCH: chooses a tree, and records its directory, identity and version in
# build/sources/.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
# shellcheck source=scripts/choose.sh
. "$top/scripts/choose.sh"

# perf's patches change code that came with this release. The drivers' register_syscore() is older.
oldest_linux=6.12.119

newest=false
[[ $1 != --newest ]] || { newest=true && shift; }
name=$1

describe_debian_source() {
	local entry advice=''
	lock --exclusive "download-$name"
	if $newest; then
		choose_newest
	elif [[ $(pin_of "$name") ]]; then
		choose_pinned
	else
		choose_unpinned
	fi
	entry=$(<"$choices/$name")
	printf '%s\n' "$entries/$entry/tree" "$entry" "$(<"$entries/$entry/version")" "$advice"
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
	[[ $name != linux ]] || dpkg --compare-versions "$version" ge "$oldest_linux" ||
		die "$1: '$dir' is version $version, which is too old: the patches need $oldest_linux or later"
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
