#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-qemu.sh x86_64|arm64 [stock]: builds QEMU with the bridge, and collects its firmware and
# headers. The benchmark compares it with the stock one, which has nothing of ours but the devices.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
# shellcheck source=scripts/lay.sh
. "$top/scripts/lay.sh"

use_architecture "$1"
stock=${2:-}
name=${stock:+stock-}qemu

# Both targets are configured together, so that they share their common objects.
options=(
	--python=/usr/bin/python3 --disable-download --disable-docs --disable-werror
	--disable-debug-info --disable-qom-cast-debug --disable-stack-protector
	# QEMU's emulation is no security boundary, so it does without hardening.
	--disable-pie --extra-ldflags=-no-pie
	"--extra-cflags=-ftrivial-auto-var-init=uninitialized -fzero-call-used-regs=skip"
	"--target-list=x86_64-softmmu,aarch64-softmmu" --with-devices-{x86_64,aarch64}"=softpmu"
	--without-default-features --without-default-devices
	--enable-tcg --enable-plugins --enable-virtfs --enable-attr --enable-fdt=system
	--disable-install-blobs --enable-trace-backends=nop
)
firmware=(/usr/share/seabios/bios-256k.bin /usr/share/qemu/{linuxboot_dma,kvmvapic}.bin)

compile() {
	local tree=$workspace/tree
	lay "$staged"
	mkdir -p "$tree/obj" "$1"/{firmware,include}
	cd "$tree/obj"
	if [[ $(cat configured 2>/dev/null) != "${options[*]} $PYTHONPATH" ]]; then
		find . -mindepth 1 -delete
		../configure "${options[@]}"
		echo "${options[*]} $PYTHONPATH" >configured
	fi
	ninja -j"$jobs" "qemu-system-$machine"
	cp "qemu-system-$machine" "$1"
	[[ $arch != x86_64 ]] || cp "${firmware[@]}" "$1/firmware"
	[[ $name != qemu ]] || cp "$tree"/include/qemu/qemu-plugin{,-hw}.h "$1/include"
	echo "$source_version" >"$1/version"
}

build_qemu() {
	use_workspace "$name" 1000
	step "$name-$arch" "Building ${stock:+stock }QEMU $source_version ($arch)" compile "$1"
}

# Debian 12's meson is too old for QEMU 10.0.
use_source meson
export PYTHONPATH=$source_dir/usr/lib/python3/dist-packages

use_source qemu
staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT
if [[ $name == qemu ]]; then
	destination=$libdir/$arch/qemu
	stage "$staged" tools/softpmu/bridge/MANIFEST patches/qemu
else
	destination=$build/tests/$arch/$name
	stage "$staged" tools/softpmu/bridge/MANIFEST patches/qemu configs/devices
fi
key=$({ echo "$source_id" && staged_digest "$staged" && gcc --version && cat "$0" "${firmware[@]}"; } | digest)
product "$name-$arch-$key" "$destination" build_qemu
