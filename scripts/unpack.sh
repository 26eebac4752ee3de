# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Turns downloaded packages into a tree.

# No maintainer script runs, so this does the little of their work that matters.
unpack_root() {
	local package link
	mkdir -p "$1"/{usr/{bin,sbin,lib,share/doc},dev,etc,proc,run,sys,tmp,var/lib/dpkg}
	ln -s usr/{bin,sbin,lib} "$1"
	for package in ./*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --no-same-owner --keep-directory-symlink -C "$1" \
			--exclude=./usr/share/{info,locale,man}
		# shellcheck disable=SC2016 # dpkg expands it
		dpkg-deb --show --showformat='${source:Package} ${source:Version}\n' "$package" >>"$1/usr/share/doc/SOURCES"
		# So that apt knows what the root has, when a user adds to it.
		printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb --field "$package")" >>"$1/var/lib/dpkg/status"
	done
	find "$1/usr/share/doc" -mindepth 2 ! -name copyright -delete
	ln -s mawk "$1/usr/bin/awk"
	ln -sf which.debianutils "$1/usr/bin/which"
	echo root:x:0:0:root:/root:/bin/sh >"$1/etc/passwd"
	echo root:x:0: >"$1/etc/group"
	host_release >"$1/etc/softpmu-release"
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
