# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Downloads and unpacks Debian's packages, through the machine's own mirror.
# shellcheck disable=SC2154 # top and entries come from cache.sh

# private_apt TOOL SUITE ARCHITECTURE ARGUMENT...: apt with lists of its own, so that it
# needs no root and leaves the machine's alone. The suite "host" is the machine's sources.
private_apt() {
	local tool=$1 state=$entries/apt/$2-$3 options=(-o "APT::Architecture=$3" -o "APT::Architectures=$3")
	[[ $2 == host ]] || options+=(-o "Dir::Etc::SourceList=$state.list" -o Dir::Etc::SourceParts=-)
	shift 3
	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	"$tool" -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Debug::NoLocking=1 \
		-o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)" \
		-o Acquire::Retries=3 "${options[@]}" "$@"
}

# use_suite SUITE ARCHITECTURE TYPE...
use_suite() {
	local mirror type keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(private_apt apt-get host amd64 indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt reaches no Debian mirror, and the cache lacks what this step needs"
	[[ $1 != *-security ]] || mirror=${mirror%/}-security
	for type in "${@:3}"; do
		echo "$type [signed-by=$keyring] $mirror $1 main"
	done >"$entries/apt/$1-$2.list"
	private_apt apt-get "$1" "$2" update
}

# download_with_dependencies SUITE ARCHITECTURE LIST
download_with_dependencies() {
	local packages
	mapfile -t packages < <(xargs -n 1 <<<"$3")
	mkdir partial
	private_apt apt-get "$1" "$2" -o "Dir::Cache::Archives=$PWD" install --download-only \
		--yes --no-install-recommends "${packages[@]}"
	rm -rf partial lock
}

host_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# Debian 12 has it only among its security updates, which a minimal machine does not follow.
suite_with_linux() {
	if [[ $(private_apt apt-cache host amd64 pkgnames linux-source-6.12) ]]; then
		echo host
	else
		echo "$(host_release)-security"
	fi
}

# download_linux SUITE
download_linux() {
	[[ $1 == host ]] || use_suite "$1" amd64 deb
	private_apt apt-get "$1" amd64 download linux-source-6.12
}

# The machine's own release, because its cross compiler links against that C library.
download_root() {
	local release
	release=$(host_release)
	use_suite "$release" arm64 deb
	download_with_dependencies "$release" arm64 "$(sed 's/#.*//' "$top/configs/packages-root.txt")"
}

download_mainline() {
	local release
	use_suite trixie-backports "$debian_arch" deb
	release=$(private_apt apt-cache trixie-backports "$debian_arch" pkgnames linux-binary-unsigned- |
		sed -nE "s/^linux-binary-unsigned-([^-]+-$debian_arch)$/\\1/p" | sort -V | tail -n 1)
	[[ $release ]] || die "Debian's backports have no unsigned kernel for $debian_arch"
	private_apt apt-get trixie-backports "$debian_arch" download linux-{base,binary-unsigned,modules}-"$release"
}

# With the libraries that it needs, which are Debian 13's.
download_newest_perf() {
	use_suite trixie amd64 deb deb-src
	use_suite trixie-backports amd64 deb
	private_apt apt-get trixie-backports amd64 download linux-perf
	download_with_dependencies trixie amd64 \
		"$(dpkg-deb --field linux-perf_*.deb Depends | tr , '\n' | awk '/^ *z?lib/ { print $1 }')"
}

# download NAME: into the current directory.
download() {
	lock --exclusive apt
	private_apt apt-get host amd64 update || true # as in packages.sh
	case $1 in
	linux) download_linux "$(suite_with_linux)" ;;
	linux-*) download_linux "${1#linux-}" ;;
	qemu)
		use_suite trixie amd64 deb deb-src
		private_apt apt-get trixie amd64 source --download-only qemu
		;;
	meson)
		use_suite trixie amd64 deb deb-src
		private_apt apt-get trixie amd64 download meson
		;;
	config-*)
		use_architecture "${1#config-}"
		use_suite trixie "$debian_arch" deb
		private_apt apt-get trixie "$debian_arch" download linux-config-6.12
		;;
	root) download_root ;;
	newest-perf) download_newest_perf ;;
	mainline-source)
		use_suite trixie-backports amd64 deb
		private_apt apt-get trixie-backports amd64 download \
			"$(private_apt apt-cache trixie-backports amd64 pkgnames linux-source- | sort -V | tail -n 1)"
		;;
	mainline-*)
		use_architecture "${1#mainline-}"
		download_mainline
		;;
	esac
}

# No maintainer script runs, so this does the little of their work that matters.
unpack_root() {
	local package link
	mkdir -p "$1"/{usr/{bin,sbin,lib,share/doc},dev,etc,proc,run,sys,tmp}
	ln -s usr/{bin,sbin,lib} "$1"
	for package in ./*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --no-same-owner --keep-directory-symlink -C "$1" \
			--exclude=./usr/share/{info,locale,man}
		# shellcheck disable=SC2016 # dpkg expands it
		dpkg-deb --show --showformat='${source:Package} ${source:Version}\n' "$package" >>"$1/usr/share/doc/SOURCES"
	done
	find "$1/usr/share/doc" -mindepth 2 ! -name copyright -delete
	ln -s mawk "$1/usr/bin/awk"
	ln -sf which.debianutils "$1/usr/bin/which"
	echo root:x:0:0:root:/root:/bin/sh >"$1/etc/passwd"
	echo root:x:0: >"$1/etc/group"
	# The cross linker would follow an absolute link into the machine's own libraries.
	find "$1/usr/lib" -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}

# unpack NAME DIRECTORY: from the current directory.
unpack() {
	case $1 in
	linux | linux-* | mainline-source)
		mkdir "$2"
		dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
			xz -dT0 | tar -x --no-same-owner --strip-components=1 -C "$2"
		;;
	qemu) dpkg-source --no-check --no-copy -x ./*.dsc "$2" ;;
	root) unpack_root "$2" ;;
	*) find . -name '*.deb' -print0 | xargs -0 -I{} dpkg-deb -x {} "$2" ;;
	esac
}
