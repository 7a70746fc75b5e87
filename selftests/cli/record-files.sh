#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How a recording starts and ends, and where it goes. One kernel is enough for this.
# guests: icount arch=arm64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

CYCLES=(-e cycles:u -c 100000)

samples_in() {
	weight '' <(our_stacks --samples -i "$1")
}

has_samples() {
	[ "$(samples_in "$1")" -gt 0 ]
}

test_exit_status_is_the_commands() {
	expect_status 7 "${RECORD[@]}" "${CYCLES[@]}" -- sh -c 'exit 7' 2>log
	# shellcheck disable=SC2016
	expect_status 137 "${RECORD[@]}" "${CYCLES[@]}" -- sh -c 'kill -KILL $$' 2>log
}

test_command_gets_our_limits_and_no_descriptors() {
	# shellcheck disable=SC2016
	local show='ulimit -n; ls /proc/$$/fd; exec grep -E "Sig(Blk|Ign)" /proc/self/status'

	ulimit -S -n 100
	sh -c "$show" >plain
	record "${CYCLES[@]}" -- sh -c "$show" >recorded
	diff plain recorded
}

test_old_file_is_kept_and_a_failed_start_costs_nothing() {
	echo first >perf.data
	expect_status 127 "${RECORD[@]}" -- no-such-command 2>log
	expect_match "cannot run 'no-such-command'" "$(<log)"
	expect_status 1 "${RECORD[@]}" -e cache-misses -- touch ran 2>log
	expect_status 1 "${RECORD[@]}" -o no/such/dir -- touch ran 2>log
	expect_match 'cannot write no/such/dir' "$(<log)"
	expect_eq 'log perf.data' "$(echo *)"

	record "${CYCLES[@]}" -- true
	expect_eq first "$(<perf.data.old)"
	expect_eq 600 "$(stat -c %a perf.data)"
}

test_interrupt_gives_a_whole_file() {
	# shellcheck disable=SC2016
	expect_status 143 "${RECORD[@]}" "${CYCLES[@]}" -- \
		sh -c 'shares 10; kill -INT $PPID; exec sleep inf' 2>log
	expect_match '/shares$' "$(perf buildid-list)"
	expect_eq "$(closing kept)" "$(samples_in perf.data)"
}

test_duration_ends_the_command() {
	shares 1
	# Long beside the recorder's own work at the start, which takes the same CPU.
	record -e cycles:u -c 1000000 --no-jitter --duration 300ms -- shares 1000000
	expect_between 250 310 "$(closing kept)"
}

test_pipe() {
	record "${CYCLES[@]}" -o - -- sh -c 'echo noise; exec shares 50' | cat >stream
	expect_match '^noise$' "$(<log)"
	our_stacks -i - < <(cat stream) | grep '^shares;' >ours
	perf_stacks -i - < <(cat stream) | grep '^shares;' >perfs
	expect_shares ours perfs
}

test_pipe_whose_reader_leaves() {
	{ expect_status 1 "${RECORD[@]}" "${CYCLES[@]}" -m 1 -o - -- shares 200 2>log; } | head -c 1 >/dev/null
	expect_match 'cannot write standard output: Broken pipe' "$(<log)"
}

is_blocked_on_a_pipe() {
	[[ $(<"/proc/$1/wchan") =~ pipe_write|wait_for_partner|fifo_open ]]
}

# interrupt_when_blocked COMMAND...: sets $status; what it says goes to the file "log".
interrupt_when_blocked() {
	"$@" 2>log &
	wait_for is_blocked_on_a_pipe $!
	kill -INT $!
	status=0
	wait $! || status=$?
}

test_interrupt_while_nothing_opens_the_fifo() {
	local status

	mkfifo fifo
	interrupt_when_blocked "${RECORD[@]}" "${CYCLES[@]}" -o fifo -- touch ran
	expect_eq 1 "$status"
	expect_match 'cannot write fifo: interrupted' "$(<log)"
	interrupt_when_blocked pmutap stat -o fifo -- touch ran
	expect_eq 1 "$status"
	expect_eq 'fifo log' "$(echo *)"
}

test_interrupt_while_the_pipe_is_full() {
	local status

	mkfifo fifo
	exec 3<>fifo
	interrupt_when_blocked "${RECORD[@]}" -e cycles:u -c 20000 -o - -- \
		sh -c 'shares 40; exec sleep inf' >fifo
	# The command was told to end.
	expect_eq 143 "$status"
	expect_match 'cannot write standard output: interrupted' "$(<log)"
	expect_balance

	interrupt_when_blocked pmutap stat -a -I 1 -o - >fifo
	expect_eq 1 "$status"
	interrupt_when_blocked pmutap top -e cycles:u -d 10ms -p $$ >fifo
	expect_eq 1 "$status"
}

test_a_slow_reader_loses_nothing() {
	mkfifo fifo
	exec 3<>fifo
	"${RECORD[@]}" -e cycles:u -c 20000 -o - -- shares 40 >fifo 2>log 3>&- &
	wait_for is_blocked_on_a_pipe $!
	exec 4<fifo 3>&-
	sleep 5
	cat <&4 >stream
	wait $!
	expect_between 1800 2200 "$(closing kept)"
	expect_eq "$(closing kept)" "$(samples_in stream)"
}

test_paused_until_a_signal() {
	# shellcheck disable=SC2016
	record "${CYCLES[@]}" --no-jitter --paused -- sh -c '
		toggle() { kill -USR1 $PPID; until grep -qx "pmutap: $1" log; do :; done; }
		leaves 5; toggle resumed; shares 10; toggle paused; deep 1 5'
	our_stacks --samples >ours
	expect_between 90 115 "$(weight '^shares;' ours)"
	expect_eq 0 "$(weight '^(leaves|deep);' ours)"
}

test_rotation_by_size_loses_nothing() {
	local file sum=0

	record "${CYCLES[@]}" -m 1 --switch-output=8K -- shares 60
	set -- perf.data.*
	for file; do
		# The load may end just as a file is full, which leaves the last one without samples.
		our_stacks -i "$file" >>ours || {
			expect_eq "${!#}" "$file"
			expect_match 'has no samples' "$(<export.log)"
		}
		sum=$((sum + $(samples_in "$file")))
	done
	expect_between 3 4 "$(find . -name 'perf.data*' | wc -l)"
	expect_eq "$(closing kept)" $sum
	expect_shares ours
}

# The rings are far larger than a file, and the load is over before the first timed flush.
# It gives way to the recorder, or a file would also hold whatever came while that waited for the CPU.
test_rotation_by_size_does_not_wait_for_the_rings_to_fill() {
	local file

	record -e cycles:u -c 20000 --switch-output=32K -- chrt -i 0 shares 50
	set -- perf.data.*
	expect_between 3 5 $#
	for file; do
		expect_between 0 '1.5 * 32 * 1024' "$(stat -c %s "$file")"
	done
}

test_rotation_by_time_keeps_the_newest() {
	touch perf.data.19990101
	record "${CYCLES[@]}" --switch-output=10ms --switch-max-files 2 -- shares 60
	expect_between 4 100 "$(grep -c '^pmutap: wrote' log)"
	rm perf.data.19990101
	set -- perf.data*
	expect_eq 2 $#
	{ perf_stacks -i "$1"; perf_stacks -i "$2"; } >perfs
	expect_match '^shares;ten ' "$(<perfs)"
	expect_eq 0 "$(weight ';sixty' perfs)"
}

test_flight_recorder_dumps_the_newest() {
	# shellcheck disable=SC2016
	record "${CYCLES[@]}" --overwrite -m 8K -- sh -c '
		leaves 30; shares 50; kill -USR2 $PPID
		until grep -q wrote log; do :; done; exec deep 1 5'
	expect_between 500 2000 "$(closing overwritten)"
	expect_balance
	read_with_both perf.data.2*
	for file in ours perfs; do
		expect_match '^shares;ten ' "$(<$file)"
		expect_eq 0 "$(weight '^leaves|;sixty' $file)"
	done
	our_stacks >last
	expect_match '^deep;descend ' "$(<last)"
	expect_eq 0 "$(weight '^shares' last)"
}

# The recorder is told of 17 MiB of mappings, and must forget the first 8.
test_flight_recorder_forgets_old_mappings_but_not_live_ones() {
	# shellcheck disable=SC2016
	record "${CYCLES[@]}" -N --overwrite -m 64K -- sh -c 'remap $PPID 4400 20; shares 5'
	expect_eq 0 "$(grep -c 'records of processes and mappings were lost' log || :)"
	expect_between '8 * 2^20' '10 * 2^20' "$(stat -c %s perf.data)"
	read_with_both perf.data
	for file in ours perfs; do
		expect_between 19e6 21e6 "$(weight '^remap;afterwards$' $file)"
		expect_between 2.5e6 3.5e6 "$(weight '^shares;sixty$' $file)"
	done
}

test_killed_recorder_leaves_a_readable_file() {
	start_crowd 0 20
	start_recorder "${CYCLES[@]}" -p "$crowd"
	work
	sleep 1
	wait_for has_samples perf.data
	kill -KILL "$recorder"
	expect_status 137 wait "$recorder"
	read_with_both perf.data
	expect_between 19e6 21e6 "$(weight '^late;latecomer$' ours)"
	expect_eq "$(weight '' ours)" "$(weight '' perfs)"
}

test_full_disk_leaves_all_that_was_written() {
	mkdir small
	mount -t tmpfs -o size=16k none small
	trap 'umount small' EXIT
	expect_status 1 "${RECORD[@]}" "${CYCLES[@]}" -m 1 -o small/data -- \
		sh -c 'shares 50; touch finished' 2>log
	[ -e finished ]
	expect_match 'No space left on device.*can be read' "$(<log)"
	expect_between 250 340 "$(closing kept)"
	expect_balance
	expect_eq "$(closing kept)" "$(samples_in small/data)"
	expect_eq "$(closing kept)" "$(perf_stacks -i small/data | wc -l)"
}

test_budget_throttles_and_says_so() {
	record -e cycles:u -c 10000 --budget 1 -- shares 100
	expect_match 'warning: sampling was throttled' "$(<log)"
	expect_between 5000 11000 "$(closing 'skipped (over budget)')"
	expect_balance
	# What is there and what is said to be missing make up the load's 10,000 periods.
	our_stacks --samples >ours
	expect_between 9500 10800 $(($(weight '' ours) +
		$(sed -n 's/.*which skipped \([0-9,]*\) periods.*--budget above 1%/\1/p' export.log | tr -d ,)))

	record -e cpu-clock:u --background --no-jitter -F 5000 -- shares 100
	expect_match 'lowered to 1000 Hz' "$(<log)"
	expect_between 90 110 "$(closing kept)"
}

tap_main "$@"
