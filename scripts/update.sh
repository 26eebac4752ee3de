#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fetches anew each tree that the cache has.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

shopt -s nullglob
for pin in "$cache"/pins/*; do
	"$top/scripts/fetch.sh" --update "${pin##*/}"
done
