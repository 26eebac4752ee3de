# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for softpmu. Options and presets come from the program itself.

_softpmu() {
	local program=${1/#\~/$HOME} word=$2 option=$3 choices='' index
	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return 0
		fi
	done

	# Bash makes a word of the sign in --cpu=zen4.
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=''
	case $COMP_CWORD:${COMP_WORDS[1]}:$option in
	1:*) choices='run perf cpus doctor --help --version' ;;
	*:run:--cpu) choices=$("$program" cpus | sed -nE 's/^([a-z][^ ]*)  .*/\1/p') ;;
	*:run:--kernel) choices='ours stock mainline debug' ;;
	*:run:--boot) choices='el1 vhe nvhe' ;;
	*:run:--inject) choices=$("$program" run --help | sed -n 's/.*Provoke IBS faults://p' | tr -d ,) ;;
	*:run:* | *:doctor:*)
		[[ $word != -* ]] || choices=$("$program" "${COMP_WORDS[1]}" --help | grep -oE -- '--[a-z-]+')
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _softpmu softpmu
