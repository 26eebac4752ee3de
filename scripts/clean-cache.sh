#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Empties the cache, waiting for any build that is using it.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

shopt -s nullglob
for path in "$entries"/*; do
	(
		lock --exclusive "${path##*/}"
		remove_entry "${path##*/}"
	)
done
rm -f "$cache"/pins/*
say CLEAN "$cache"
