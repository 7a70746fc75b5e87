#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What record can observe: processes, CPUs, namespaces, and under which limits.
# guests: icount+smp arch=arm64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

USER_CLOCK=(-e cpu-clock:u -F 4000)

test_the_module_serves_it() {
	# shellcheck disable=SC2016
	pmutap record -N -- sh -c 'ls -l /proc/$PPID/fd' >fds 2>log
	expect_match 'anon_inode:\[pmutap\]' "$(<fds)"
	expect_eq 0 "$(grep -c perf_event fds)"
}

test_process_with_threads_to_come_ends_by_itself() {
	start_crowd 2 10
	start_recorder "${USER_CLOCK[@]}" -p "$crowd"
	work
	kill "$crowd"
	wait "$recorder"
	read_with_both perf.data
	expect_match '^late;latecomer ' "$(<ours)"
	expect_match '^late;latecomer ' "$(<perfs)"
}

test_chosen_cpu_only() {
	record "${USER_CLOCK[@]}" -C 1 -- \
		taskset -c 0 sh -c 'leaves 5; exec taskset -c 1 shares 10'
	our_stacks >ours
	expect_match '^shares;sixty ' "$(<ours)"
	expect_eq 0 "$(weight '^leaves' ours)"
}

# The PMU has seven counters. Time on the other CPU must not count as time without one.
test_time_without_a_counter_is_said() {
	local events=cycles:u

	record -e $events -c 1000000 -- sh -c 'taskset -c 0 shares 20; taskset -c 1 shares 20'
	expect_eq '' "$(grep -E 'no counter|multiplexed' log)"
	record -e $events -c 1000000 -a -- shares 20
	expect_eq '' "$(grep -E 'no counter|multiplexed' log)"

	for _ in {2..14}; do
		events+=,cycles:u
	done
	record -e $events -c 1000000 -- shares 400
	expect_match 'multiplexed out for [45][0-9]% of the time' "$(tail -n 1 log)"
	our_stacks >ours
	expect_match 'had no counter for (4[4-9]|5[0-5])\.[0-9]% of the time' "$(<export.log)"
}

test_cpu_that_comes_online_later() {
	local online=/sys/devices/system/cpu/cpu1/online

	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	echo 0 >$online
	record "${USER_CLOCK[@]}" -a -- sh -c "echo 1 >$online; exec taskset -c 1 shares 10"
	expect_match '^shares;sixty ' "$(our_stacks --cpu 1)"
}

# CPU 1 is offline at the start, and again between the two loads. Each has 50 million
# instructions, less those that the other CPU runs meanwhile on the same clock.
test_stat_counts_a_cpu_whenever_it_is_online() {
	local online=/sys/devices/system/cpu/cpu1/online run

	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	run="echo 1 >$online; taskset -c 1 shares 50; echo 0 >$online; sleep 1"
	echo 0 >$online
	pmutap stat --backend module -a -x, -e instructions:u -o out -- sh -c "$run; $run"
	expect_between 80e6 120e6 "$(cut -d, -f1 out)"
}

test_pids_are_those_of_the_namespace() {
	# shellcheck disable=SC2016
	unshare --pid --fork --mount-proc "${RECORD[@]}" "${USER_CLOCK[@]}" -a -- \
		sh -c 'echo $$ >pid; exec shares 10' 2>log
	expect_between 2 9 "$(<pid)"
	expect_eq "$(<pid)" "$(perf script -F pid,ip,sym | awk '$3 == "sixty" { print $1 }' | uniq)"

	expect_status 1 unshare --pid --fork "${RECORD[@]}" -p 1 2>log
	expect_match 'not that of this pid namespace.*--mount-proc' "$(<log)"
}

test_two_thousand_threads_and_64_descriptors() {
	start_crowd 2000 10
	ulimit -n 64
	start_recorder "${USER_CLOCK[@]}" -p "$crowd"
	work
	stop_recorder
	expect_match '^late;latecomer ' "$(our_stacks)"

	expect_status 1 pmutap record --backend perf "${USER_CLOCK[@]}" -p "$crowd" 2>log
	expect_match 'limit of 64 open files .*ulimit -n.*load the module' "$(<log)"
}

test_plain_user_with_64_kib_of_locked_memory() {
	trap 'chmod 600 /dev/pmutap' EXIT
	chmod 666 /dev/pmutap
	ulimit -l 64
	as_user "${RECORD[@]}" -N -e cpu-clock -F 4000 -- shares 10 2>log || fail "$(<log)"
	expect_match 'observing user space only' "$(<log)"
	expect_match '^shares;sixty ' "$(our_stacks)"

	expect_status 1 as_user "${RECORD[@]}" -e cpu-clock -m 16M -- true 2>log
	expect_match 'exceed the 64.0 KiB of memory that you may lock' "$(<log)"
	expect_match 'ulimit -l' "$(<log)"
	expect_status 1 as_user "${RECORD[@]}" -a -- true 2>log
	expect_match 'cannot open .*(sudo|CAP_PERFMON)' "$(<log)"
}

tap_main "$@"
