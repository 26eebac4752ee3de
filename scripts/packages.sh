#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# packages.sh LIST...: installs the Debian packages that the lists name.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

command -v dpkg-query >/dev/null || die "softpmu builds on Debian 12 or 13, and this machine has no dpkg"

mapfile -t missing < <(comm -23 \
	<(sed 's/#.*//' "$@" | xargs -n 1 | sort -u) \
	<(dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
((${#missing[@]} > 0)) || exit 0

((EUID == 0)) || die "packages are missing. Install them, then run make again:
  sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}"

install_missing() {
	# One unreachable third-party repository must not stop us: install fails if it matters.
	apt-get update || true
	DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
		install --yes --no-install-recommends "${missing[@]}"
}
step packages "Installing ${#missing[@]} Debian packages" install_missing
