# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The cache that all clones share. Documentation/softpmu/building.rst describes it.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

cache=$(realpath -m "${SOFTPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/softpmu}")
cache_limit_mb=${SOFTPMU_CACHE_MB:-14000}
entries=$cache/entries
# For each source, the entry that was last chosen. "make update" tries others in a directory of its own.
choices=${SOFTPMU_TRIAL_CHOICES:-$cache/pins}

[[ $cache != *[[:space:]:,\#\$\'\"]* ]] ||
	die "Linux cannot be built under '$cache'; set SOFTPMU_CACHE to a path without spaces or punctuation"
mkdir -p "$entries" "$cache/locks" "$cache/pins" || die "cannot create the cache; set SOFTPMU_CACHE"

# lock --shared|--exclusive ENTRY: holds the entry until this shell exits.
# The lock file's date is the entry's last use.
lock() {
	local fd
	exec {fd}>>"$cache/locks/$2"
	if ! flock --nonblock "$1" "$fd"; then
		say WAIT "another build is using $2"
		flock "$1" "$fd"
	fi
	touch "$cache/locks/$2"
}

# The marker goes first, so that an interrupted removal leaves nothing that looks whole.
remove_entry() { rm -rf "${entries:?}/$1/.done" "${entries:?}/$1"; }

# make_room MB: evicts the least recently used entries until MB more fit the limit.
make_room() {
	local need=$1 entry free
	while read -r entry; do
		[[ -d $entries/$entry ]] || continue
		# du complains about files that a concurrent build removes under it.
		(($(du -sm "$cache" 2>/dev/null | cut -f1) + need > cache_limit_mb)) || break
		grep -qrxF "$entry" "$cache/pins" "$choices" ||
			(flock --nonblock 9 && say EVICT "$entry" && remove_entry "$entry") \
				9>>"$cache/locks/$entry" || true
	done < <(ls -tr "$cache/locks")
	free=$(df --output=avail -m "$cache" | tail -n 1)
	((free >= need)) ||
		die "$cache has $((free)) MB free and this step needs $need MB; free some space, or set SOFTPMU_CACHE"
}

# product ENTRY DESTINATION COMMAND...: copies the entry into this checkout, after
# running "COMMAND DIRECTORY" to fill it if need be. A copy outlives eviction.
product() {
	local entry=$1 destination=$2
	shift 2
	if [[ $(cat "$destination/.entry" 2>/dev/null) == "$entry" ]]; then
		# Having a copy counts as a use, since the next clone will want the same.
		touch "$cache/locks/$entry"
		return
	fi
	lock --exclusive "$entry"
	if [[ ! -e $entries/$entry/.done ]]; then
		remove_entry "$entry"
		mkdir "$entries/$entry"
		"$@" "$entries/$entry"
		touch "$entries/$entry/.done"
	fi
	mkdir -p "$destination"
	rm -f "$destination/.entry"
	# By checksum, so that a file's date changes exactly when its content does.
	rsync -rlp --checksum --delete --exclude=/.done "$entries/$entry/" "$destination/"
	echo "$entry" >"$destination/.entry"
}

# use_source NAME: sets source_dir, source_id and source_version as fetch.sh left them, and
# source_advice, which is empty unless the tree stands in for a pinned one.
use_source() {
	# shellcheck disable=SC2034 # for the caller
	{ read -r source_dir && read -r source_id && read -r source_version && source_advice=$(cat); } \
		<"$build/sources/$1"
	[[ $source_dir != "$entries"/* ]] || lock --shared "$source_id"
}

# use_workspace NAME COLD_MB: locks a build tree for the current source and sets
# workspace. Clones take turns in it, which keeps everyone's builds incremental.
use_workspace() {
	local entry
	entry=work-$1-$(digest <<<"$source_dir")
	workspace=$entries/$entry
	lock --exclusive "$entry"
	if [[ -e $workspace/.done ]]; then
		make_room 300
	else
		remove_entry "$entry"
		make_room "$2"
		mkdir "$workspace"
		touch "$workspace/.done"
	fi
}
