# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sourced by each guide. A guide needs softpmu on the PATH, and writes to the current directory.
set -euo pipefail

guides=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
command -v softpmu >/dev/null || { echo "put softpmu on your PATH first" >&2 && exit 1; }
# shellcheck disable=SC2034 # for the guides
libdir=$(dirname "$(realpath "$(command -v softpmu)")")/../lib/softpmu

heading() { printf '\n== %s\n' "$1"; }

# Prints a command as you would type it, and runs it.
show() {
	printf '$ %s\n' "${*//$guides\//}"
	"$@" </dev/null
}

usage() {
	echo "usage: ${0##*/} $1" >&2
	exit 2
}
