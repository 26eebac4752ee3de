#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Builds an x86-64 kernel without and with a patch, and runs a KTAP test on each. The status is
# the patched kernel's, so this script is a whole CI job. The tree is left as it was.
# shellcheck source=tools/guides/common.sh
. "$(dirname "$0")/common.sh"

[[ -f ${1:-}/Kbuild && -f ${2:-$0} && -f ${3:-$0} ]] || usage 'LINUX_TREE [PATCH [TEST_SCRIPT]]'
tree=$(realpath "$1")
patch=$(realpath "${2:-$guides/ibs-page-size.patch}")
patch_options=(--directory="$tree" --strip=1 --input="$patch" --batch --no-backup-if-mismatch)
patch "${patch_options[@]}" --forward --dry-run --quiet
# A guest cannot see the host's /tmp, but always sees the current directory.
mkdir -p linux-objects
cp "${3:-$guides/page-size-test.sh}" linux-objects/test.sh

kbuild() { show make --silent -C "$tree" -j"$(nproc)" O="$PWD/linux-objects" "$@"; }

test_kernel() {
	softpmu run --cpu zen4 --kernel linux-objects --timeout 600 -- bash linux-objects/test.sh </dev/null |
		tee "$1"
}

heading "Build the smallest kernel that a guest can use"
kbuild KCONFIG_ALLCONFIG="$libdir/x86_64/required.config" allnoconfig
show softpmu doctor --config linux-objects/.config
kbuild bzImage

heading "Without the patch, the test should fail"
test_kernel before.ktap || true

heading "With it, the test should pass"
show patch "${patch_options[@]}" --forward
trap 'patch "${patch_options[@]}" --reverse --quiet' EXIT
kbuild bzImage
test_kernel after.ktap
