# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Lays our files and patches over a copy of a pristine tree.
# shellcheck disable=SC2154 # workspace and the source_ variables come from cache.sh

# Prints "FILE PATH-IN-TREE" for each line of a manifest, or for each under one heading.
manifest_pairs() {
	local file path
	awk -v only="[${2:-}" '/^\[/ { heading = $0 } /^[^#[]/ && (only == "[" || index(heading, only) == 1)' "$1" | while read -r file path; do
		echo "$(dirname "$1")/$file ${path:-$file}"
	done
}

# copy_stock_files DIRECTORY PATCH...: those that the patches change and DIRECTORY lacks.
copy_stock_files() {
	local path
	while read -r path; do
		[[ -e $1/$path || ! -e $source_dir/$path ]] || install -D -m 644 "$source_dir/$path" "$1/$path"
	done < <(sed -n 's|^--- a/||p' "${@:2}")
}

apply_patch() {
	patch --quiet --force --fuzz=0 --no-backup-if-mismatch -p1 -d "$2" <"$1" >&2 ||
		die "$1 does not apply to version $source_version${source_advice:+$'\n'$source_advice}"
}

# stage DIRECTORY MANIFEST PATCH_DIRECTORY [PART]: collects each file that differs from the
# pristine tree, or from one part of it. The manifest and the patches are relative to the checkout.
stage() (
	local into=$1 part=${4:-} file path patch
	cd "$top" || exit
	while read -r file path; do
		[[ $path == "$part"* ]] || continue
		[[ ! -e $source_dir/$path ]] || die "$2 would overwrite $path, which $source_dir already has"
		install -D -m 644 "$file" "$into/$path"
	done < <(manifest_pairs "$2")
	while read -r patch; do
		copy_stock_files "$into" "$patch"
		apply_patch "$patch" "$into"
	done < <(grep -rl --include='*.patch' "^--- a/$part" "$3" | sort)
)

files_in() { find "$1" -type f -printf '%P\n' | sort; }

staged_digest() { (cd "$1" && files_in . | xargs -r sha256sum | digest); }

# lay STAGED: makes $workspace/tree the pristine tree plus STAGED. Only files whose
# content changes get a new date, and none is written in place: most are hard links.
lay() {
	local tree=$workspace/tree laid=$workspace/laid path link=()
	touch "$laid" "$workspace/source-id"
	if [[ $(<"$workspace/source-id") != "$source_id" ]]; then
		: >"$workspace/source-id"
		[[ $source_dir != "$entries"/* ]] || link=("--link-dest=$source_dir")
		# The exclusions are our objects, and what a user's own builds left in their tree.
		rsync -rlp --checksum --delete "${link[@]}" --exclude={.git,/.pc,'/obj*',/build} \
			--exclude={/.config,/include/config,/include/generated,'/arch/*/include/generated'} \
			--exclude={'*.o','*.a','*.ko','.*.cmd','/vmlinux*','/.tmp_*'} "$source_dir/" "$tree/"
		echo "$source_id" >"$workspace/source-id"
	fi
	# Listed before they change, so that the run after an interruption undoes them.
	files_in "$1" | sort -u -o "$laid" - "$laid"
	while read -r path; do
		if [[ -e $1/$path ]]; then
			replace_if_different "$1/$path" "$tree/$path"
		elif [[ -e $source_dir/$path ]]; then
			replace_if_different "$source_dir/$path" "$tree/$path"
		else
			rm -f "$tree/$path"
		fi
	done <"$laid"
}

replace_if_different() { cmp -s "$1" "$2" || install -D -m 644 "$1" "$2"; }
