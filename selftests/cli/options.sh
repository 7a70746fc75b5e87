#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf's options of record and stat, on the module.
# guests: icount+smp arch=arm64 kernel=6.12 suite=debug timeout=600
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

RECORD=(pmutap record --backend module -N)
STAT=(pmutap stat --backend module '-x,' -o out)
CLOCK=(-e cpu-clock:u -F 4000)

# Emulated CPUs take turns, so a recorder at work on the other one would eat into a load's time.
taskset -pc 0 $$ >/dev/null

setup_once() {
	mkdir -p /sys/fs/cgroup/{one,two}
	cat >within <<-'END'
		#!/bin/sh
		echo 0 >"/sys/fs/cgroup/$1/cgroup.procs"
		shift
		exec "$@"
	END
	chmod +x within
}

# In the cgroup "one" for 20 ms, in "two" for 40, and in neither for 10.
in_cgroups() {
	"$@" -- sh -c "$TAP_SHARED/within one shares 20; $TAP_SHARED/within two deep 1 40; leaves 5"
}

# ms REGEX: of the stacks in perf.data that match.
ms() {
	echo $(($(weight "$1" <(our_stacks)) / 1000000))
}

# field N REGEX: of the lines of stat's CSV that match.
field() {
	awk -F, -v n="$1" -v regex="$2" '$0 ~ regex { print $n }' out
}

test_terms_of_a_named_event() {
	# With jitter, the number of samples would be a matter of chance.
	record --no-jitter -e cycles/period=100000,name=mine/u,cpu-clock/freq=1000/u,cycles:Pu -c 1000000 -- shares 20
	expect_between 190 230 "$(weight '' <(our_stacks -e mine --samples))"
	expect_between 18 23 "$(weight '' <(our_stacks -e cpu-clock --samples))"
	expect_between 18 23 "$(weight '' <(our_stacks -e cycles:Pu --samples))"
	expect_status 2 "${RECORD[@]}" -e cycles/umask=1/ -- true 2>log
	expect_match 'takes the terms period=, freq= and name=' "$(<log)"
}

test_one_thread_and_not_those_that_it_starts() {
	start_crowd 1 20
	start_recorder -e wall-clock -t "$crowd"
	work
	stop_recorder
	expect_eq "$crowd" "$(pmutap script -F tid | sort -u | xargs)"
	record "${CLOCK[@]}" -i -- sh -c 'shares 10; exec deep 1 10'
	expect_eq 0 "$(ms '^shares')"
	expect_between 9 11 "$(ms '^deep')"
}

test_a_users_processes() {
	chmod 777 .
	setpriv --reuid=1000 crowd 0 20 &
	crowd=$!
	wait_for test -e ready
	start_recorder "${CLOCK[@]}" -u tester
	shares 10
	work
	kill "$crowd"
	wait "$recorder"
	expect_between 18 22 "$(ms '^late;latecomer')"
	expect_eq 0 "$(ms '^shares')"
	expect_status 1 "${RECORD[@]}" -u nobody 2>log
	expect_match 'nobody has no processes' "$(<log)"
}

test_a_cgroup() {
	in_cgroups record "${CLOCK[@]}" -G two
	expect_between 38 42 "$(ms '^deep;descend')"
	expect_eq 0 "$(ms '^(shares|leaves)')"
	expect_status 1 "${RECORD[@]}" -G three -- true 2>log
	expect_match 'cannot open the cgroup /sys/fs/cgroup/three' "$(<log)"
}

test_all_cgroups_with_stacks_from_either_backend() {
	local backend

	if [ -z "$(</sys/fs/cgroup/cgroup.subtree_control)" ]; then
		record "${CLOCK[@]}" --all-cgroups -- true
		expect_match 'try: echo \+pids' "$(<log)"
	fi
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	for backend in module perf; do
		in_cgroups record "${CLOCK[@]}" --backend $backend -g --all-cgroups
		pmutap report --no-children --show-total-period -t, --sort cgroup,comm >out
		expect_between 18e6 23e6 "$(field 2 ',/one,shares$')"
		expect_between 38e6 43e6 "$(field 2 ',/two,deep$')"
	done
	expect_match ' /two$' "$(perf report --stdio -g none --no-children --sort cgroup | sed 's/ *$//')"
}

test_another_clock() {
	local before=$EPOCHSECONDS

	record "${CLOCK[@]}" -k realtime -- generates map 10
	expect_between "$before" "$EPOCHSECONDS + 1" "$(pmutap script -F time | awk -F: 'END { print $1 + 0 }' OFMT=%f)"
	expect_match 'clockid = 0' "$(pmutap report --header-only)"
	expect_eq 0 "$(ms '\[JIT\]')"
	expect_status 2 "${RECORD[@]}" -k boot -e wall-clock -- true 2>log
}

test_delay() {
	record "${CLOCK[@]}" -D 500 -- sh -c 'deep 1 10; sleep 1; exec shares 20'
	expect_eq 0 "$(ms '^deep')"
	expect_between 18 22 "$(ms '^shares')"
	"${STAT[@]}" -D 500 -e task-clock -- sh -c 'deep 1 30; sleep 1; exec shares 20'
	expect_between 20 25 "$(field 1 task-clock)"
}

test_compression() {
	record -e cpu-clock:u -F 20000 --call-graph fp -z -- shares 50
	read_with_both perf.data
	expect_shares ours perfs
	expect_between 1 "$(closing kept) * 25" "$(stat -c %s perf.data)"
	"${RECORD[@]}" -q "${CLOCK[@]}" --no-jitter --call-graph dwarf,60000 -z3 -o - -- shares 50 >piped
	our_stacks -i - <piped >ours
	expect_shares ours
	expect_between 190 220 "$(perf script --no-inline -G -F tid -i - <piped | wc -l)"
}

test_switches_and_tracepoints_read_as_in_perf() {
	local show=(script --show-switch-events -F 'trace:comm,tid,cpu,time,event,trace' -F 'sw:comm,tid,cpu,time,event')

	record -e sched:sched_waking,kmem:kmalloc,cpu-clock --switch-events -- sh -c 'sleep 0.01; sleep 0.01'
	pmutap "${show[@]}" | tr -s ' ' >ours
	expect_between 2 20 "$(grep -c 'PERF_RECORD_SWITCH OUT' ours)"
	expect_match 'kmalloc: call_site=[a-z_]+\+0x' "$(<ours)"
	expect_eq "$(perf "${show[@]}" | tr -s ' ')" "$(<ours)"
}

test_perfs_directory_of_threads() {
	perf record -q --no-buildid-cache --no-bpf-event --threads -z "${CLOCK[@]}" -- sh -c 'taskset 1 shares 20; taskset 2 shares 20'
	expect_eq "$(perf script -F comm,tid,time | tr -s ' ' | sort)" "$(pmutap script -F comm,tid,time | tr -s ' ' | sort)"
	our_stacks -c shares >ours
	expect_shares ours
}

test_all_user_and_all_kernel() {
	record -e cycles --all-user -- dd if=/dev/zero of=/dev/null count=9000 status=none
	expect_eq '' "$(pmutap script -F ip,dso | grep kernel || :)"
	record -e cycles --all-kernel -- dd if=/dev/zero of=/dev/null count=9000 status=none
	expect_eq '([kernel.kallsyms])' "$(pmutap script -F ip,dso | awk '{ print $2 }' | grep -v 'pmutap\|squashfs\|mapped_disk' | sort -u)"
}

test_stat_by_cpu() {
	"${STAT[@]}" -a -A -e cycles:u,duration_time -- taskset -c 1 shares 20
	expect_between 0 3e6 "$(field 2 '^CPU0,.*cycles')"
	expect_between 19e6 24e6 "$(field 2 '^CPU1,.*cycles')"
	expect_between 20e6 40e6 "$(field 2 ',ns,duration_time')"
}

test_stat_by_thread() {
	start_crowd 2 20
	"${STAT[@]}" --per-thread -p "$crowd" -e task-clock -- sh -c "kill -USR1 $crowd; until [ -e done ]; do sleep 0.05; done"
	expect_between 20 23 "$(field 2 "^crowd-$crowd,")"
	expect_eq 2 "$(grep -c '^crowd-[0-9]*,0.00,' out)"
}

test_stat_by_cgroup() {
	in_cgroups "${STAT[@]}" -e cycles:u,cycles:u -G one,two
	expect_between 19e6 23e6 "$(field 1 ',cycles:u,one,')"
	expect_between 39e6 43e6 "$(field 1 ',cycles:u,two,')"
	in_cgroups "${STAT[@]}" -e cycles:u,cpu-clock --for-each-cgroup one,two
	expect_between 40 50 "$(field 1 ',cpu-clock,two,')"
	expect_eq 4 "$(wc -l <out)"
	expect_status 2 "${STAT[@]}" -e cycles -G one,two -- true 2>log
}

test_stat_details_and_tracepoints() {
	"${STAT[@]}" -dd -- true 2>log
	expect_eq 18 "$(wc -l <out)"
	expect_match ',L1-dcache-load-misses,' "$(<out)"
	"${STAT[@]}" -e sched:sched_process_exec,sched:sched_process_fork -- sh -c '/bin/true; /bin/true; exec /bin/true'
	expect_eq '4 2' "$(field 1 . | xargs)"
}

tap_main "$@"
