#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tries Debian's newest packages in a copy of the checkout. Only if all of them build does it move
# the pins, and the cache's choice of the sources that have no pin.
# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
# shellcheck source=scripts/debian.sh
. "$top/scripts/debian.sh"

# It is Debian's trees that are on trial.
unset LINUX_SRC QEMU_SRC
trial=$entries/update/checkout
export SOFTPMU_TRIAL_CHOICES=$entries/update/choices
# What must build before each source may move.
declare -A goals=(
	[linux]='kernel kernel-arm64 perf perf-arm64' [qemu]='qemu qemu-arm64'
	[root]='root-arm64 perf-arm64' [mainline-x86_64]=mainline-x86_64 [mainline-arm64]=mainline-arm64
	[mainline-source]='mainline-ours-x86_64 mainline-ours-arm64 mainline-perf'
)

# Writes "PIN VERSION" for each pin. The version is empty if the mirror has none.
list_newest() {
	local name
	for name in $(pin_names); do
		use_suite_of "$name"
		find_newest "$name"
		echo "$name $newest_version" >>"$entries/update/newest"
	done
	grep -q ' .' "$entries/update/newest" || die "apt finds none of the pinned packages on the mirror"
}

# shellcheck disable=SC2086 # a list of make's targets
build_trial() { [[ ! $1 ]] || make --no-print-directory -C "$trial" $1; }

tree_of() { head -n 1 "$trial/build/sources/$1"; }

# try_pin PIN: this machine's Linux has the name "linux", as in a build.
try_pin() {
	local name=$1
	[[ $1 != "$(pin_of linux)" ]] || name=linux
	"$trial/scripts/fetch.sh" --newest "$name"
	pins=$trial/configs/pins.txt move_pin "$1" "$(<"$SOFTPMU_TRIAL_CHOICES/$name")"
	changed+=("$name")
}

try_unpinned() {
	"$trial/scripts/fetch.sh" --newest "$1"
	cmp -s {"$choices","$SOFTPMU_TRIAL_CHOICES"}/"$1" || changed+=("$1")
}

# Another release's Linux is often the very same tree as this one's, and then needs no second build.
build_other_linux() {
	"$trial/scripts/fetch.sh" linux
	if diff --recursive --brief --no-dereference "$(tree_of linux)" "$(tree_of "$1")" >/dev/null; then
		build_trial "${goals[linux]}"
	else
		LINUX_SRC=$(tree_of "$1") build_trial "${goals[linux]}"
	fi
}

[[ $'\n'$(pin_names) == *$'\n'"${HOLD:-}"* ]] || die "HOLD is '$HOLD', and no pin's name starts so"
lock --exclusive update
remove_entry update
mkdir -p "$trial"
rsync -a --exclude={/build,/.git} "$top/" "$trial"
cp -r "$choices" "$SOFTPMU_TRIAL_CHOICES"
cp "$pins" "$entries/update/pins-before"
trap 'say KEPT "every pin and source is as it was; HOLD=NAME tries all but the pins that start so"' EXIT

changed=()
build=$trial/build step update "Looking for newer packages" list_newest
mapfile -t offers <"$entries/update/newest"
for offer in "${offers[@]}"; do
	use_pin "${offer% *}"
	version=${offer#* }
	if [[ ${HOLD:-} && $pin == "$HOLD"* ]]; then
		say KEEP "$pin $pin_version, as HOLD asks"
	elif dpkg --compare-versions "$version" gt "$pin_version"; then
		say TRY "$pin $version, in place of $pin_version"
		try_pin "$pin"
	else
		say KEEP "$pin $pin_version; the mirror's newest is ${version:-none}"
	fi
done
unpinned=()
for choice in "$choices"/*; do
	[[ ! -s $choice || $(pin_of "${choice##*/}") ]] || unpinned+=("${choice##*/}")
done
for name in "${unpinned[@]}"; do
	try_unpinned "$name"
done

for name in "${changed[@]}"; do
	if [[ $name == linux-* ]]; then
		build_other_linux "$name"
	else
		build_trial "${goals[$name]:-}"
	fi
done

cmp -s "$pins" "$entries/update/pins-before" || die "$pins was edited meanwhile; run 'make update' again"
trap - EXIT
cmp -s "$trial/configs/pins.txt" "$pins" || cp "$trial/configs/pins.txt" "$pins"
for name in "${unpinned[@]}"; do
	(lock --exclusive "download-$name" && cp "$SOFTPMU_TRIAL_CHOICES/$name" "$choices")
done
remove_entry update
say MOVED "${changed[*]:-nothing}"
