# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Which of Debian's packages each source is. Downloads go into the current directory.
# shellcheck disable=SC2154 # top comes from lib.sh

# shellcheck source=scripts/apt.sh
. "$top/scripts/apt.sh"
# shellcheck source=scripts/pins.sh
. "$top/scripts/pins.sh"

# use_suite_of PIN
use_suite_of() {
	case $1 in
	linux-*) use_suite "${1#linux-}-security" amd64 deb ;;
	qemu) use_suite trixie amd64 deb deb-src ;;
	mainline-arm64) use_suite trixie-backports arm64 deb ;;
	mainline-*) use_suite trixie-backports amd64 deb ;;
	esac
}

last_package_matching() { private_apt apt-cache pkgnames linux- | sed -nE "/^$1$/p" | sort -V | tail -n 1; }

# find_newest PIN: sets newest_packages, and newest_version, which is empty if the suite has none.
find_newest() {
	local kernel
	case $1 in
	linux-*) newest_packages=(linux-source-6.12) ;;
	qemu) newest_packages=(qemu) ;;
	mainline-source) newest_packages=("$(last_package_matching 'linux-source-.*')") ;;
	mainline-*)
		kernel=$(last_package_matching "linux-binary-unsigned-[^-]+-$suite_arch")
		newest_packages=(linux-{base,binary-unsigned,modules}-"${kernel#linux-binary-unsigned-}")
		;;
	esac
	newest_version=$(offered_versions "${newest_packages[0]:-none}" | tail -n 1)
	newest_version=${newest_version#*:}
}

# download_version VERSION PACKAGE...: does nothing if the suite lacks that version. As in a
# file's name, the version has no epoch.
download_version() {
	local version packages=("${@:2}") command=(download)
	[[ $2 != qemu ]] || command=(source --download-only)
	for version in $(offered_versions "$2" | uniq); do
		[[ ${version#*:} != "$1" ]] || private_apt apt-get "${command[@]}" "${packages[@]/%/=$version}" || return
	done
}

# download_newest SOURCE: if it has a pin, this is for when the pinned version will not do.
download_newest() {
	case $1 in
	meson)
		use_suite trixie amd64 deb deb-src
		private_apt apt-get download meson
		;;
	config-*)
		use_architecture "${1#config-}"
		use_suite trixie "$debian_arch" deb
		private_apt apt-get download linux-config-6.12
		;;
	root) # of the machine's own release, because its cross compiler links against that C library
		use_suite "$(host_release)" arm64 deb
		download_with_dependencies "$(sed 's/#.*//' "$top/configs/packages-root.txt")"
		;;
	newest-perf) # with the libraries that it needs, which are Debian 13's
		use_suite trixie-backports amd64 deb
		private_apt apt-get download linux-perf
		use_suite trixie amd64 deb deb-src
		download_with_dependencies \
			"$(dpkg-deb --field linux-perf_*.deb Depends | tr , '\n' | awk '/^ *z?lib/ { print $1 }')"
		;;
	newest-rr)
		use_suite trixie amd64 deb deb-src
		download_with_dependencies rr
		;;
	*)
		use_pin "$(pin_of "$1")"
		newest_version=''
		! use_suite_of "$pin" || find_newest "$pin"
		[[ $newest_version && $newest_version != "$pin_version" ]] ||
			die "apt finds no other version of $pin."$'\n'"$(pin_advice)"
		download_version "$newest_version" "${newest_packages[@]}"
		;;
	esac
}
