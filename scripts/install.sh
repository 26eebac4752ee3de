#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# install.sh install|dist|deb: copies what has been built to DESTDIR and PREFIX, or packs it.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

umask 022
version=$("$build/bin/softpmu" --version | sed -E 's/^softpmu ([^,]*),.*/\1/')
staged=$(mktemp -d -p "$build")
trap 'rm -rf "$staged"' EXIT

# credit DOCUMENTS FILE...: records the Debian packages that own the files.
credit() {
	local package
	# With a merged /usr, dpkg knows a file by only one of its two names.
	for package in $(realpath "${@:2}" | sed 'p;s|^/usr||' | { xargs dpkg-query --search 2>/dev/null || true; } |
		cut -d: -f1 | sort -u); do
		dpkg-query --show --showformat='${source:Package} ${source:Version}\n' "$package:"{amd64,all} 2>/dev/null >>"$1/SOURCES" || true
		cp "/usr/share/doc/$package/copyright" "$1/licences/$package"
	done
}

# assemble PREFIX
assemble() {
	local documents=$1/share/doc/softpmu file report
	# Under sudo nothing is built, and the last build may have been cut short. To doctor, a
	# build without arm64 is whole.
	if ! report=$("$build/bin/softpmu" doctor) || [[ ! -e $libdir/arm64/qemu/version ]]; then
		die "the build is unfinished or broken; run 'make' first"$'\n'"$(grep -v '^ok ' <<<"$report")"
	fi
	mkdir -p "$1/lib" "$documents/licences"
	install -Dt "$1/bin" "$build/bin/softpmu"
	install -Dm644 -t "$1/share/man/man1" "$top/tools/softpmu/share/softpmu.1"
	install -Dm644 "$top/tools/softpmu/share/softpmu.bash" "$1/share/bash-completion/completions/softpmu"
	# The arm64 root has setuid programs, which a host with binfmt_misc could run.
	rsync -rlp --chmod=ug-s,go+rX,go-w --exclude={.entry,options-off,qemu/include} "$libdir" "$1/lib"
	rsync -rlp --chmod=go+rX,go-w --exclude=CMakeLists.txt "$top"/{README.md,COPYING,Documentation,tools/guides} "$documents"

	{
		echo "softpmu $version $(git -C "$top" describe --always --dirty 2>/dev/null)"
		echo "linux-source-6.12 $(<"$libdir/x86_64/ours/version")"
		echo "qemu $(<"$libdir/x86_64/qemu/version")"
		for file in "$libdir"/*/mainline*/version; do
			[[ ! -e $file ]] || echo "linux $(<"$file")"
		done
		cat "$libdir/arm64/root/usr/share/doc/SOURCES"
	} >"$documents/SOURCES"
	cp "$(head -n 1 "$build/sources/linux")/COPYING" "$documents/licences/linux"
	cp "$(head -n 1 "$build/sources/qemu")/LICENSE" "$documents/licences/qemu"
	ln -s ../../../../lib/softpmu/arm64/root/usr/share/doc "$documents/licences/arm64-root"
	# The firmware, and what is compiled into our programs.
	credit "$documents" /usr/share/seabios/bios-256k.bin /usr/share/qemu/kvmvapic.bin \
		/usr/include/{CLI/CLI.hpp,fmt/core.h,nlohmann/json.hpp} \
		"$(g++ -print-file-name=libc.a)" "$(g++ -print-file-name=libstdc++.a)"
}

# bring_python PREFIX: the standard library that goes with perf's libpython.
bring_python() {
	local library home=$1/lib/softpmu/x86_64/perf/libexec/python
	library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
	mkdir -p "$home/lib"
	# With the files' dates, by which Python knows that its compiled copies are good.
	rsync -rLpt --exclude={'config-*',test,tests,idlelib,lib2to3,tkinter,ensurepip,'_tkinter*','sitecustomize*'} \
		"$library" "$home/lib"
	credit "$1/share/doc/softpmu" "$library"/{os.py,json/decoder.py}
}

# bring_libraries PREFIX: all but the C library's, which must match the host's loader.
bring_libraries() {
	local bundle=$1/lib/softpmu/x86_64/lib file libraries
	bring_python "$1"
	local programs=("$1"/bin/softpmu "$1"/lib/softpmu/{*/qemu/qemu-system-*,*/softpmu-plugin.so})
	programs+=("$1"/lib/softpmu/x86_64/perf/{bin/perf,libexec/{scripts/python,python/lib/*/lib-dynload}/*.so})
	mapfile -t libraries < <(ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }' | sort -u |
		grep -vE '/lib(c|m|dl|rt|pthread|util)\.so')
	install -Dm644 -t "$bundle" "${libraries[@]}"
	credit "$1/share/doc/softpmu" "${libraries[@]}"
	for file in "${programs[@]}" "$bundle"/*; do
		patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$bundle")" "$file"
	done
}

# prepare PREFIX [bring_libraries]
prepare() {
	assemble "$1"
	"${2:-true}" "$1"
	sort -uo "$1/share/doc/softpmu/SOURCES"{,}
}

pack_dist() {
	prepare "$staged/softpmu-$version" bring_libraries
	tar -C "$staged" --owner=0 --group=0 -I "zstd -T$jobs" -cf "$1" "softpmu-$version"
}

# With its own libraries, one package serves releases whose libraries have other names.
pack_deb() {
	prepare "$staged/root/usr" bring_libraries
	ln -s COPYING "$staged/root/usr/share/doc/softpmu/copyright"
	install -Dm644 /dev/stdin "$staged/root/DEBIAN/control" <<-END
		Package: softpmu
		Version: $version
		Architecture: amd64
		Maintainer: softpmu <softpmu@softpmu.invalid>
		Installed-Size: $(du -sk "$staged/root/usr" | cut -f1)
		Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2))
		Section: devel
		Priority: optional
		Description: hardware-assisted sampling for perf, on a machine with no PMU
		 Runs a command in QEMU on a model of AMD IBS, Intel PEBS and LBR, or Arm BRBE,
		 so that perf mem, perf c2c and perf record -b work.
	END
	dpkg-deb --root-owner-group -Zzstd --build "$staged/root" "$1"
}

case $1 in
install)
	prefix=${PREFIX:-/usr/local}
	# No shell has expanded it, if it came after "make".
	product=${DESTDIR:-}${prefix/#\~/$HOME}
	{ mkdir -p "$product" && [[ -w $product ]]; } || die "cannot write to '$product'; choose another PREFIX, or use sudo after make"
	[[ ! -e $product/lib/softpmu || (-e $product/lib/softpmu/x86_64/required.config && ! $product -ef $build) ]] ||
		die "'$product/lib/softpmu' is not an installation, and would be replaced; choose another PREFIX"
	prepare "$staged"
	mkdir -p "$product/lib"
	# An earlier version's kernels must not outlive it.
	rsync -rlp --delete "$staged/lib/softpmu" "$product/lib"
	rsync -rl --executability --keep-dirlinks "$staged"/{bin,share} "$product"
	;;
dist)
	product=$build/softpmu-$version-x86_64.tar.zst
	step dist "Packing the tarball" pack_dist "$staged/archive"
	mv "$staged/archive" "$product"
	;;
deb)
	product=$build/softpmu_${version}_amd64.deb
	step deb "Packing the Debian package" pack_deb "$staged/archive"
	mv "$staged/archive" "$product"
	;;
esac
say MADE "$product"
