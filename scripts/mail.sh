# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# From our patch files to commits in $staged, from those to mail, and back.

# shellcheck source=scripts/kernel.sh
. "$(dirname "${BASH_SOURCE[0]}")/kernel.sh"

# new_repository DIRECTORY PATCH...: commits the stock files that the patches change, as "base".
new_repository() {
	# The user's own settings could redirect, sign, ignore or reformat what we export.
	# shellcheck disable=SC2046 # names of variables
	unset $(git rev-parse --local-env-vars)
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 XDG_CONFIG_HOME=/dev/null
	copy_stock_files "$@"
	git -C "$1" init --quiet
	git -C "$1" config user.name "${GIT_AUTHOR_NAME:-softpmu}"
	git -C "$1" config user.email "${GIT_AUTHOR_EMAIL:-softpmu@softpmu.invalid}"
	git -C "$1" add --all
	git -C "$1" commit --quiet --message "Linux $source_version"
	git -C "$1" tag base
}

# commit_patch PATCH [LAST_PARAGRAPHS]: with whatever else has changed in the tree.
commit_patch() {
	! grep -q '^--- a/' "$1" || apply_patch "$1" "$staged"
	git -C "$staged" add --all
	{ sed -e '1s/^Subject: //' -e '/^---$/,$d' "$1" && printf '\n%s\n' "${2:-}"; } |
		git -C "$staged" commit --quiet --file -
}

# write_mail DIRECTORY SINCE SUBJECT_PREFIX LETTER: the letter's first line is its subject.
write_mail() {
	local file=$1/0000-cover-letter.patch cover
	rm -f "$1"/[0-9][0-9][0-9][0-9]-*.patch
	git -C "$staged" format-patch --quiet --cover-letter --no-signature --subject-prefix="$3" \
		--output-directory "$1" "$2"
	cover=$(grep -v '^ create mode ' "$file")
	cover=${cover/'*** SUBJECT HERE ***'/"${4%%$'\n'*}"}
	printf '%s\n' "${cover/'*** BLURB HERE ***'/"${4#*$'\n\n'}"}" >"$file"
}

mails_in() { find "$@" -name '*.patch' ! -name '0000-*' | sort; }

# start_tree MAIL...: makes $staged a repository of the stock files that they change.
start_tree() {
	find "$staged" -mindepth 1 -delete
	new_repository "$staged" "$@"
}

take() { git -C "$staged" am --quiet --whitespace=error "$@"; }

# lay_tree SCRATCH_DIRECTORY: makes the workspace's tree what the mail taken so far makes it.
lay_tree() {
	rsync -a --delete --exclude=/.git "$staged/" "$1/files/"
	lay "$1/files"
}

# refuse_longer_than LINES MAIL...: counts the lines that each adds or removes, apart from tests.
refuse_longer_than() {
	local mail lines
	for mail in "${@:2}"; do
		lines=$(git -C "$staged" apply --numstat "$mail" | awk '!/_test\.c$|\/tests\// { n += $1 + $2 } END { print n + 0 }')
		((lines <= $1)) || die "${mail##*/} changes $lines lines, and the limit is $1"
	done
}
