#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-mainline-series.sh applies|checkpatch|each-patch ARCHITECTURE: tries the exported sets as
# a maintainer would.
# shellcheck source=scripts/mail.sh
. "$(dirname "$0")/mail.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$staged" "$scratch"' EXIT
"$top/scripts/mainline-series.sh" "$scratch/series"
sets=("$scratch"/series/*)
mapfile -t mails < <(mails_in "$scratch/series")
use_source mainline-source

# start_set SET: gives the tree all that the set may count on, which is the core's set.
start_set() {
	start_tree "${mails[@]}"
	# shellcheck disable=SC2046 # git makes the names, without spaces
	[[ $1 == "${sets[0]}" ]] || take $(mails_in "${sets[0]}")
}

check_applies() {
	local set
	start_tree "${mails[@]}"
	take "${mails[@]}"
	stage "$scratch/booted" /dev/null patches/mainline
	diff -ru --exclude=.git "$scratch/booted" "$staged"
	refuse_longer_than 300 "${mails[@]}"

	for set in "${sets[@]:1}"; do
		start_set "$set"
		# shellcheck disable=SC2046 # as above
		take $(mails_in "$set")
	done
}

check_checkpatch() {
	"$source_dir/scripts/checkpatch.pl" --quiet --no-tree --no-signoff "$scratch"/series/*/*.patch
}

# objects_of MAIL...: those that this architecture builds from the files that they change.
objects_of() {
	local own=arch/x86
	[[ $arch == x86_64 ]] || own='arch/arm64|drivers/perf'
	sed -nE "s#^\+\+\+ b/((kernel|$own)/.*)\.c\$#\1.o#p" "$@" | sort -u
}

# What the compiler and sparse say of some objects, without the line numbers that a patch moves.
# Debian's sparse predates __typeof_unqual__, and Linux would skip it.
complaints_about() {
	local output
	(cd "$workspace/tree/obj" && rm -f "$@")
	output=$(kbuild obj --silent W=1 C=1 CHECK='sparse -D__typeof_unqual__=__typeof__' "$@" 2>&1) || die "$output"
	[[ $output != *'not up to date'* ]] || die "$output"
	sed -E 's/:[0-9]+(:[0-9]+)?//g' <<<"$output" | sort -u
}

# Mainline's files have warnings of their own, so a patch must only add none.
check_each-patch() {
	local set mail all objects new
	stage_kernel "$1" mainline-stock
	use_workspace "linux-mainline-series-$arch" 1500
	lay "$staged"
	configure_kernel obj >/dev/null
	kbuild obj --silent W=1 prepare >/dev/null
	mapfile -t all < <(objects_of "${mails[@]}")
	complaints_about "${all[@]}" >"$scratch/before"

	for set in "${sets[@]}"; do
		start_set "$set"
		for mail in $(mails_in "$set"); do
			take "$mail"
			mapfile -t objects < <(objects_of "$mail")
			((${#objects[@]} > 0)) || continue
			# A header's other users must build too.
			! grep -q '^+++ .*\.h$' "$mail" || objects=("${all[@]}")
			say BUILD "${mail#"$scratch"/series/}"
			lay_tree "$scratch"
			complaints_about "${objects[@]}" >"$scratch/after"
			new=$(comm -13 "$scratch/before" "$scratch/after")
			[[ ! $new ]] || die "$new"
		done
	done
}

"check_$1" "${@:2}"
