#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Profiles of known workloads, as pmutap and stock perf read them.
# guests: icount kernel=6.12
# guests: icount arch=arm64 kernel=6.1 suite=extra
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

setup_once() {
	shares 1
	lockwait 1
}

test_default_source_is_named() {
	record -N -- shares 20
	if [ "$(uname -m)" = aarch64 ]; then
		expect_match 'sampling cycles, since this machine has a PMU' "$(<log)"
	else
		# One CPU cannot pace itself, so this is the last of the fall-backs.
		expect_match 'sampling cpu-clock, a timer' "$(<log)"
		expect_match 'cycles cannot be had: this machine has no ' "$(<log)"
	fi
	expect_between 70 100 "$(closing kept)"
	expect_balance
}

test_shares_are_right() {
	local event=cpu-clock:u

	[ "$(uname -m)" != aarch64 ] || event=cycles:u
	record -e $event -F 10000 -- shares 60
	read_with_both perf.data
	expect_eq "$(closing kept)" "$(wc -l <perfs)"
	expect_shares ours perfs
}

test_periods_are_jittered_unless_told_not_to_be() {
	record -e cpu-clock:u -c 100000 -- shares 20
	perf_stacks >perfs
	expect_between 100 1000 "$(awk '{ print $NF }' perfs | sort -u | wc -l)"
	expect_between 18e6 22e6 "$(weight '' perfs)"

	record -e cpu-clock:u -c 100000 --no-jitter -- shares 20
	our_stacks >ours
	expect_eq $(($(closing kept) * 100000)) "$(weight '' ours)"
}

test_one_page_ring_loses_samples_and_says_so() {
	# shellcheck disable=SC2016
	record -e cpu-clock:u -c 50000 -m 1 -- \
		sh -c 'kill -STOP $PPID; shares 30; sleep 1; kill -CONT $PPID'
	expect_match 'warning: .* were lost because a ring of .* was full' "$(<log)"
	expect_between 100 1000 "$(closing 'lost (ring full)')"
	expect_balance
	perf script -F period --show-lost-events >events 2>perf.log
	expect_eq "$(closing kept)" "$(grep -vc LOST events)"
	expect_eq "$(closing 'lost (ring full)')" \
		"$(awk '/PERF_RECORD_LOST/ { sum += $NF } END { print sum }' events)"
	expect_match 'lost' "$(pmutap report 2>&1)"
}

test_deep_stack_is_marked_and_counted() {
	record -e cpu-clock:u --call-graph fp,20 -- deep 50 10
	expect_match 'marked as cut: [34][0-9] too deep' "$(<log)"
	our_stacks >ours
	expect_between 90 100 "$(share '^deep;\\[[^;]*(cut|deep)[^;]*\\];descend' ours)"
}

test_dwarf_unwinds_code_without_frame_pointers() {
	record -e cpu-clock:u --call-graph dwarf,4096 -F 10000 -- leaves-bare 16
	read_with_both perf.data
	expect_leaves ours perfs
}

test_wall_clock_finds_the_lock_wait_that_a_cpu_profile_hides() {
	record -e cpu-clock:u -g -- lockwait 5
	our_stacks | grep '^worker;' >cpu
	expect_between 95 100 "$(share ';render_page' cpu)"

	record -e wall-clock:u -F 1000 -g -- lockwait 80
	expect_balance
	read_with_both perf.data
	for file in ours perfs; do
		grep '^worker;' $file >worker
		expect_between 776e6 860e6 "$(weight '' worker)"
		expect_between 27 33 "$(share ';render_page' worker)"
		expect_between 67 73 "$(share ';log_request;' worker)"
	done
	our_stacks --state blocked | grep '^worker;' >waits
	expect_between 97 100 "$(share ';log_request;' waits)"
}

test_light_wall_clock_keeps_only_long_waits() {
	# Building unwind tables would take this one CPU from so short a run, and shift its waits.
	record -e wall-clock:u --call-graph fp -F 1000 --min-wait 5ms -- lockwait 5
	our_stacks --state blocked | grep '^worker;' >waits
	# Five waits of 7 ms, each to within a period.
	expect_between 30e6 40e6 "$(weight ';log_request;' waits)"

	record -e wall-clock:u --call-graph fp -F 1000 --min-wait 20ms -- lockwait 5
	expect_between 10 100 "$(closing 'filtered (short wait)')"
	expect_eq "$(closing kept)" "$(weight '' <(our_stacks --samples))"
	expect_eq 0 "$(weight ';log_request;' <(our_stacks --state blocked))"
}

test_idle_rate_folds_a_long_sleep() {
	local folded

	start_crowd 3
	record -e wall-clock:u -p "$crowd" --duration 3s
	folded=$(closing kept)
	expect_between 8 24 "$folded"
	expect_between 11.64e9 12.36e9 "$(weight '' <(our_stacks))"

	record -e wall-clock:u -p "$crowd" --duration 1s --idle-rate 0
	expect_between 360 440 "$(closing kept)"
}

test_example_gets_its_samples() {
	sample >out
	expect_between 50 100 "$(grep -cE '^sample [0-9]+ at 0x[0-9a-f]+$' out)"
}

tap_main "$@"
