# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for softpmu. Options and presets come from the program itself.

_softpmu() {
	local program=${1/#\~/$HOME} word=$2 option=$3 choices='' files=() index
	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return 0
		fi
	done

	# Bash makes a word of the sign in --cpu=zen4.
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=''
	# compare takes all that run does.
	case $COMP_CWORD:${COMP_WORDS[1]/#compare/run}:$option in
	1:*) choices='run compare perf cpus events root doctor --help --version' ;;
	*:run:--cpu | *:events:--cpu | 2:cpus:*)
		choices=$("$program" cpus | sed -nE 's/^([a-z][^ ]*)  .*/\1/p')
		mapfile -t files < <(compgen -f -X '!*.json' -- "$word")
		;;
	*:run:--kernel) choices='ours stock full mainline debug mainline-ours mainline-stock' ;;
	2:root:*) choices=add ;;
	*:root:*) [[ $word != -* ]] || choices='--root --mirror --help' ;;
	*:run:--clock) choices='host model' ;;
	*:run:--metric) choices='cycles instructions cache-misses mispredicts' ;;
	*:run:--boot) choices='el1 vhe nvhe' ;;
	*:run:--inject) choices=$("$program" run --help | sed -n 's/.*Provoke IBS faults://p' | tr -d ,) ;;
	*:run:* | *:events:* | *:doctor:*)
		[[ $word != -* ]] || choices=$("$program" "${COMP_WORDS[1]}" --help | grep -oE -- '--[a-z-]+')
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
	((${#files[@]} == 0)) || compopt -o filenames -o plusdirs 2>/dev/null
	COMPREPLY+=("${files[@]}")
}

complete -o default -F _softpmu softpmu
