#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Command lines that make no sense, and what needs a real terminal.
# These run on the host, so it is the kernel's perf that serves them.
# guests: host
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

PERF=(--backend perf -e cpu-clock:u)

# refused MESSAGE ARGUMENT...
refused() {
	expect_status 2 pmutap "${@:2}" 2>log
	expect_match "$1" "$(<log)"
}

mux() {
	tmux -u -S "$PWD/socket" -f /dev/null "$@"
}

# terminal COMMAND...: its exit status appears in the file "status".
terminal() {
	command -v tmux >/dev/null || skip "needs tmux"
	pmutap record "${PERF[@]}" -N -o /dev/null -- true 2>log || skip "needs perf_event_open"
	printf 'trap : INT\n%s\necho $? >status\nexec sleep inf\n' "$(printf '%q ' "$@")" >script
	trap 'mux kill-server; kill ${busy-} 2>/dev/null || :' EXIT
	PERF_BUILDID_DIR=$PWD/cache LC_ALL=C.UTF-8 mux new-session -d -x 100 -y 20 bash script
}

shows() {
	mux capture-pane -p >screen
	grep -qE -e "$1" screen
}

shows_or_ended() {
	shows "$1" || { [ -e status ] && fail "it ended without '$1':"$'\n'"$(<screen)"; }
}

expect_screen() {
	wait_for shows_or_ended "$1"
}

test_bad_command_lines_are_explained() {
	refused "no command 'recrod'" recrod
	refused "no event 'cylces'" record -e cylces true
	refused "no event ''" record -e cycles, true
	refused 'a group is written' stat -e '{cycles,instructions' true
	refused '-F wants a number' record -F fast true
	refused 'give one of them' record -F 10 -c 10 true
	refused '-C wants CPUs' record -C 3-1
	refused 'has no CPU 8000' record -C 8000
	refused '--duration wants a time' record --duration soon
	refused 'from 0.1% to 50%' record --budget 90 true
	refused 'are for -e wall-clock' record --light true
	refused 'is for -e nmi-clock' record --pacers 0,1 true
	refused 'wants fp' record --call-graph lrb true
	refused 'run -- perf record --call-graph lbr true' record --call-graph lbr true
	refused "modifiers .* not 'z'" record -e cycles:z true
	refused 'several files' record -o - --switch-output=1s true
	refused 'does not go with -I' stat -r 2 -I 100 true
	refused 'write --switch-output=10m' record --switch-output 10m true
	refused 'write --aggregate=100' record --aggregate 100 true
	refused 'the most precise is :ppp' stat -e cycles:pppp true
	refused '-I wants a time' stat -I 5x true
	refused "no argument, and was given 'all'" doctor all
	refused 'top runs no command' top make
	refused 'no event .\\x1b\[2J' record -e $'\e[2J' true
	expect_eq log "$(echo *)"
}

test_the_run_time_of_duration_time_is_its_value() {
	local stat=(pmutap stat --backend perf -e duration_time -o out)

	"${stat[@]}" -x, -r 2 true
	expect_eq "$(cut -d, -f1 out)" "$(cut -d, -f5 out)"
	"${stat[@]}" -j true
	expect_match "\"event-runtime\": $(cut -d'"' -f4 out)," "$(<out)"
}

test_every_command_has_help() {
	for command in record stat top list doctor; do
		expect_match "^Usage: pmutap $command" "$(pmutap $command --help)"
		expect_match "^  $command " "$(pmutap --help)"
	done
}

test_stat_json_is_json() {
	pmutap stat "${PERF[@]}" -o /dev/null -- true 2>log || skip "needs perf_event_open"
	pmutap stat --backend perf -j -r 2 -o out -- true 2>log
	expect_eq 8 "$(python3 -c 'import json; print(len([json.loads(l) for l in open("out")]))')"
}

test_record_shows_its_status_and_takes_ctrl_c() {
	terminal pmutap record "${PERF[@]}" -- deep 1 1e9
	expect_screen '^pmutap: recording 0:[0-9]{2}, [1-9][0-9,]* samples'
	mux send-keys C-c
	wait_for test -s status
	expect_eq 130 "$(<status)"
	wait_for shows 'samples taken'
	expect_eq 0 "$(grep -c recording screen)"
	expect_match '^deep;descend ' "$(our_stacks)"
}

test_top() {
	local name=$'d\e[2Jé'

	cp "$(command -v deep)" "$name"
	"./$name" 3 1e9 &
	busy=$!
	trap 'kill $busy' EXIT
	terminal pmutap top "${PERF[@]}" -g -d 0.1 -p $busy
	expect_screen "samples of cpu-clock:u from the kernel's perf"
	expect_screen '% +d\\x1b\[2Jé +descend$'
	expect_screen '^ +0\.00% +(9[0-9]|100)\.[0-9]+% .* main$'

	mux send-keys v
	expect_screen 'Total +Command$'
	mux send-keys c Space
	expect_screen 'cumulative, frozen'
	mux resize-window -x 40 -y 6
	expect_screen '^q quit.{30,34}$'
	mux send-keys q
	wait_for test -s status
	expect_eq 0 "$(<status)"
	expect_eq 0 "$(mux display-message -p '#{alternate_on}')"
}

tap_main "$@"
