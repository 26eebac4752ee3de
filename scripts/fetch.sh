#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch.sh [--update] linux|qemu|meson: chooses a source tree and records its
# directory, identity and version in build/sources/.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

update=false
[[ $1 != --update ]] || { update=true && shift; }
name=$1

# apt with lists of its own, so that it needs no root and leaves the machine's alone.
private_apt() {
	local state=$entries/apt/$1 options=()
	[[ $1 == host ]] || options=(-o "Dir::Etc::SourceList=$state.list" -o Dir::Etc::SourceParts=-)
	shift
	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	apt-get -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" \
		-o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)" \
		-o Acquire::Retries=3 "${options[@]}" "$@"
}

download() {
	local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	lock --exclusive apt
	private_apt host update || true # as in packages.sh
	if [[ $name == linux ]]; then
		private_apt host download linux-source-6.12
		return
	fi
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(private_apt host indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt reaches no Debian mirror, and the cache has no $name yet"
	printf '%s [signed-by=%s] %s trixie main\n' deb "$keyring" "$mirror" deb-src "$keyring" "$mirror" \
		>"$entries/apt/trixie.list"
	private_apt trixie update
	case $name in
	qemu) private_apt trixie source --download-only qemu ;;
	meson) private_apt trixie download meson ;;
	esac
}

unpack() {
	case $name in
	linux)
		mkdir "$1"
		dpkg-deb --fsys-tarfile ./*.deb | tar -xO ./usr/src/linux-source-6.12.tar.xz |
			xz -dT0 | tar -x --no-same-owner --strip-components=1 -C "$1"
		;;
	qemu) dpkg-source --no-check --no-copy -x ./*.dsc "$1" ;;
	meson) dpkg-deb -x ./*.deb "$1" ;;
	esac
}

fetch_and_pin() {
	local entry
	remove_entry "download-$name"
	mkdir "$entries/download-$name"
	cd "$entries/download-$name"
	(download)
	entry=source-$name-$(cat ./* | digest)
	if [[ ! -e $entries/$entry/.done ]]; then
		lock --exclusive "$entry"
		remove_entry "$entry"
		mkdir "$entries/$entry"
		unpack "$entries/$entry/tree"
		find . -name '*.deb' -o -name '*.dsc' | sed -E 's/^[^_]*_//; s/(_all\.deb|\.dsc)$//' \
			>"$entries/$entry/version"
		touch "$entries/$entry/.done"
	fi
	echo "$entry" >"$cache/pins/$name"
	remove_entry "download-$name"
}

describe_debian_source() {
	local entry
	lock --exclusive "download-$name"
	touch "$cache/pins/$name"
	if $update || [[ ! -e $entries/$(<"$cache/pins/$name")/.done ]]; then
		# Linux's figure covers a whole first build, so that a small disk fails at once.
		make_room "$([[ $name == linux ]] && echo 5000 || echo 600)"
		step "fetch-$name" "Fetching Debian's $name source" fetch_and_pin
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
