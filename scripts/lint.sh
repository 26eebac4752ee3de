#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# lint.sh checkpatch|sparse-ARCHITECTURE|clang-format|clang-tidy|shellcheck|layout|docs
# shellcheck source=scripts/kernel.sh
. "$(dirname "$0")/kernel.sh"

cd "$top"
shopt -s globstar

lint_checkpatch() {
	local sources patch
	mapfile -t sources < <(manifest_pairs MANIFEST | cut -d' ' -f1 | grep -vE 'Documentation/|kunitconfig')
	use_source linux
	"$source_dir/scripts/checkpatch.pl" --quiet --no-tree --file "${sources[@]}"
	# On standard input, because checkpatch takes any file that git tracks for source code.
	for patch in patches/perf/*.patch; do
		# perf has no MAINTAINERS entry for each file.
		"$source_dir/scripts/checkpatch.pl" --quiet --no-tree --no-signoff --ignore FILE_PATH_CHANGES - <"$patch" ||
			die "in $patch"
	done
	use_source qemu
	# Not --strict: QEMU would prefer another licence than ours, and warns of that in each file.
	perl "$source_dir/scripts/checkpatch.pl" --quiet --no-tree --file tools/softpmu/bridge/*.{c,h,inc}
	for patch in patches/qemu/*.patch; do
		perl "$source_dir/scripts/checkpatch.pl" --quiet --no-tree --no-signoff - <"$patch" || die "in $patch"
	done
}

# In an object directory of its own, because W=1 would make the real one rebuild everything.
check_with_sparse() {
	local objects output
	mapfile -t objects < <(sed -nE "s/^((kernel|arch\/${1%_64})\/.*)\.c$/\1.o/p" MANIFEST)
	stage_kernel "$1" ours
	use_workspace "linux-$arch-ours" 2000
	lay "$staged"
	configure_kernel obj-lint >/dev/null
	kbuild obj-lint --silent W=1 prepare >/dev/null 2>&1
	(cd "$workspace/tree/obj-lint" && rm -f "${objects[@]}")
	output=$(kbuild obj-lint --silent W=1 C=1 "${objects[@]}" 2>&1) || die "$output"
	[[ ! $output ]] || die "$output"
}

lint_sparse-x86_64() { check_with_sparse x86_64; }

lint_sparse-arm64() { check_with_sparse arm64; }

lint_clang-format() { clang-format-19 --dry-run --Werror tools/**/*.cpp "${headers[@]}"; }

# Clang cannot read GCC's precompiled headers, and takes one of its own that lies beside them.
precompile_headers_for_clang() {
	local header
	for header in "$build"/cmake/testing/CMakeFiles/*.dir/cmake_pch.hxx; do
		[[ $header.pch -nt $header.gch ]] ||
			clang++-22 -w -std=c++20 -fPIE -fvisibility=hidden -DGTEST_HAS_PTHREAD=1 \
				-fpch-instantiate-templates -x c++-header "$header" -o "$header.pch"
	done
}

# A file is checked again only if its object was rebuilt, so a warm run takes no time.
lint_clang-tidy() {
	local object source
	precompile_headers_for_clang
	# The analyser's heap is large, and with huge pages it takes a tenth less time.
	export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
	# shellcheck disable=SC2016 # the inner shell expands them
	for source in tools/**/*.cpp; do
		object=$(find "$build"/cmake{,-arm64,-sanitized} -path "*.dir/${source#tools/*/}.o" -print -quit)
		[[ $object.tidy -nt $object && $object.tidy -nt .clang-tidy ]] ||
			printf '%s\0' "${object%%/"$(cut -d/ -f2 <<<"$source")"/CMakeFiles/*}" "$source" "$object.tidy"
	done | xargs -0r -n 3 -P "$jobs" sh -c 'clang-tidy-22 --quiet -p "$0" "$1" && touch "$2"'
}

lint_shellcheck() { shellcheck --external-sources scripts/*.sh .ci/run tools/guides/*.sh tools/softpmu/share/*.bash; }

lint_layout() { scripts/check-layout.sh tools; }

lint_docs() {
	local page
	for page in Documentation/**/*.rst; do
		/usr/bin/rst2html --strict "$page" >/dev/null
	done
}

mapfile -t headers < <(find tools -name '*.h' ! -path '*/bridge/*')
"lint_$1"
