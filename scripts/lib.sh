# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sourced by every build script: locations, errors and logged steps.

set -euo pipefail
shopt -s inherit_errexit

# The builds below are other projects' and must not inherit our make's options.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES
export LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$top/build
# shellcheck disable=SC2034 # for the scripts that source this file
libdir=$build/lib/softpmu jobs=${JOBS:-$(nproc)}

say() { printf '  %-7s %s\n' "$1" "$2" >&2; }

die() {
	printf 'error: %s\n' "$1" >&2
	exit 1
}

# use_architecture x86_64|arm64: sets arch, and its names in other projects' terms.
# shellcheck disable=SC2034 # for the caller
use_architecture() {
	arch=$1
	case $arch in
	x86_64) machine=x86_64 debian_arch=amd64 cross='' image=arch/x86/boot/bzImage ;;
	arm64) machine=aarch64 debian_arch=arm64 cross=aarch64-linux-gnu- image=arch/arm64/boot/Image ;;
	esac
}

digest() { sha256sum | cut -c1-16; }

# Prints a line every 20 seconds until its standard input closes.
show_progress() {
	local title=$1 log=$2 start=$SECONDS
	while read -rt 20 || (($? > 128)); do
		say ... "$title, $((SECONDS - start)) s: $(tail -n 1 "$log" | tr -s ' ' | cut -c1-60)"
	done
}

# step NAME TITLE COMMAND...: runs COMMAND with its output in build/logs/NAME.log.
step() {
	local log=$build/logs/$1.log title=$2 start=$SECONDS progress status
	shift 2
	mkdir -p "$build/logs"
	: >"$log"
	say START "$title"
	exec {progress}> >(show_progress "$title" "$log")
	# Inside "if" or "||", bash would ignore set -e throughout COMMAND.
	set +e
	(
		set -e
		"$@"
	) </dev/null >>"$log" 2>&1 {progress}>&-
	status=$?
	set -e
	exec {progress}>&-
	if ((status != 0)); then
		tail -n 30 "$log" >&2
		die "$title failed; the whole log is $log"
	fi
	say DONE "$title, $((SECONDS - start)) s"
}
