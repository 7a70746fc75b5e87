# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for pmutap. Commands, options and events come from the program, so they never go stale.

_pmutap_words() {
	local program=$1 previous=$2 current=$3

	if ((COMP_CWORD == 1)); then
		"$program" --help | sed -n '/^Usage/,$s/^  *\([a-z]\+\) .*/\1/p'
		return
	fi
	case $previous in
	-e | --event) "$program" list -- "$current" | sed -n 's/^  *\([^ ]\+\).*/\1/p' ;;
	-u | --uid) compgen -u ;;
	-G | --cgroup | --for-each-cgroup) (cd /sys/fs/cgroup && compgen -d -- "$current") ;;
	-s | --sort) echo function file thread command process cpu cgroup time state address source line ;;
	--clockid) echo monotonic monotonic_raw realtime boottime tai ;;
	--fields) echo comm pid tid cpu time period event trace addr state cgroup ip sym symoff dso srcline ;;
	--disassembler-style) echo att intel ;;
	--python) echo mixed only all ;;
	-p | --pid) (cd /proc && printf '%s\n' [0-9]*) ;;
	--format) echo folded svg pprof speedscope firefox ;;
	--times) echo relative monotonic realtime ;;
	--by) echo length place lock ;;
	--clock) echo timer nmi wall ;;
	--counters) echo auto direct shared ;;
	--backend) echo auto module perf ;;
	--call-graph) echo table fp dwarf ;;
	*) [[ $current != -* ]] ||
		"$program" "${COMP_WORDS[1]}" --help | grep -E '^ +-' | grep -oE -e '--[a-z][a-z_-]*' ;;
	esac
}

_pmutap() {
	local index

	for ((index = 2; index < COMP_CWORD; index++)); do
		if [ "${COMP_WORDS[index]}" = -- ]; then
			_command_offset $((index + 1))
			return
		fi
	done
	mapfile -t COMPREPLY < <(_pmutap_words "$1" "$3" "$2" 2>/dev/null | tr ' ' '\n' |
		awk -v prefix="$2" 'index($0, prefix) == 1 || prefix == ""' | sort -u)
}

complete -o default -F _pmutap pmutap
