#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Stalls whose cause is known, among decoys: what --blame and `pmutap waits` say of each.
# guests: icount kernel=6.12 suite=debug timeout=600
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

export PERF_BUILDID_DIR=$PWD/cache
DELAY=(--comms victim --state 'blocked,runnable')

# expect_blamed KIND CAUSE: nine tenths of the victims' delay have the frames CAUSE.
expect_blamed() {
	record -e wall-clock -F 1000 -g -- stalls "$1" 100
	expect_balance
	our_stacks "${DELAY[@]}" --blame >blamed
	our_stacks "${DELAY[@]}" >plain
	expect_eq "$(weight '' plain)" "$(weight '' blamed)"
	expect_between 40e6 1e9 "$(weight '' plain)"
	(expect_between 90 100 "$(share "$2" blamed)") || fail "$(grep -vE "$2" blamed | sed -E 's/.*(.{150})/\1/')"
	echo "# $1: $(share "$2" blamed)% on the cause, $(share decoy blamed)% on decoys"
	expect_between 0 2 "$(share decoy blamed)"
}

# victims TABLE: the rows of `pmutap waits`.
victims() {
	pmutap waits --comms victim -t '|' --by "$@" 2>said | grep '^[^#]'
}

test_a_mutex_whose_holder_waits_on_a_pipe_whose_writer_computes() {
	expect_blamed mutex ';take_lock;.*;.woken by holder.;.*;await_reply;.*;.woken by writer.;.*;true_cause'
	# The holder wakes one, which wakes the next.
	victims length | grep -E '^\+[0-9.]+\|1[0-9]{8}\|[0-9]+\|[0-9]+:victim\|take_lock\|futex 0x' >longest
	expect_eq 1 "$(grep -c ':holder|hold_lock_for_reply$' longest)"
	expect_eq 2 "$(grep -c ':victim|pass_lock$' longest)"
	expect_match '^3[0-9]{8}\|3\|.*\|take_lock\|futex 0x[0-9a-f]+\|victim\|pass_lock$' "$(victims lock | head -n 1)"
	expect_match ' await_reply +read pipe:.[0-9]+. +[0-9]+:writer +send_reply' "$(pmutap waits -c holder 2>said)"
	expect_match ' take_lock$' "$(pmutap report -c victim -t ' ' 2>said | grep -m 1 '^[^#]')"
	expect_match ' true_cause$' "$(pmutap report -c victim -t ' ' --blame 2>said | grep -m 1 '^[^#]')"

	# Stock perf sees the same samples, and none of the wakers'.
	expect_eq "$(closing kept)" "$(perf script -G -F tid | wc -l)"
	expect_eq "$(weight '' <(our_stacks))" "$(perf script -G -F period | awk '{ s += $1 } END { printf "%.0f", s }')"
}

test_a_condition_variable() {
	expect_blamed condition ';await_change;.*;.woken by producer.;.*;true_cause'
}

test_a_convoy() {
	expect_blamed convoy ';take_lock;.*;true_cause_briefly'
}

test_sockets_between_two_processes() {
	expect_blamed unix ';await_reply;.*;.woken by server.;.*;true_cause'
	busybox ip link set lo up
	expect_blamed tcp ';await_reply;.*;.woken by server.;.*;true_cause'
	expect_match '\|read socket:.[0-9]+. TCP\|[0-9]+:server\|send_reply$' "$(victims length | head -n 1)"
}

test_a_timer() {
	expect_blamed timer ';doze;.*;.timer.$'
	expect_match '\|doze\|clock_nanosleep\|.timer.\|hrtimer_wakeup$' "$(victims place | head -n 1)"
}

test_a_disk() {
	modprobe null_blk irqmode=2 completion_nsec=5000000
	trap 'rmmod null_blk' EXIT
	DISK=/dev/nullb0 expect_blamed disk ';read_disk;.*;.disk.$'
	expect_match '\|read_disk\|read device nullb0\|.disk.\|' "$(victims lock | head -n 1)"
}

test_a_cpu_hog() {
	expect_blamed hog ';.runnable.;.*;work;.*;.CPU held by hog.;.*;true_cause'
}

test_a_deadlock() {
	record -e wall-clock -F 1000 -g --duration 0.3 -- stalls deadlock
	our_stacks "${DELAY[@]}" --blame >blamed
	expect_between 90 100 "$(share ';lock_both;.*;.unexplained: still waiting.$' blamed)"
	expect_eq 2 "$(victims lock | grep -c '|lock_both|futex 0x[0-9a-f]*|.still waiting.|$')"
}

test_a_waker_outside_the_recording() {
	mkfifo pipe
	(
		exec 3>pipe
		sleep 0.3
		exec dd if=/dev/zero count=1 status=none >&3
	) &
	record -e wall-clock -g -- head -c 1 pipe >/dev/null
	expect_match '\|read pipe pipe\|[0-9]+:dd\|' "$(pmutap waits -t '|' --by length 2>said)"
	our_stacks --blame >blamed
	expect_between 80 100 "$(share ';.woken by dd.;.unexplained: that thread was not recorded.$' blamed)"
}

test_a_plain_user_with_no_options() {
	mkdir home
	chown tester home
	chmod 666 /dev/pmutap
	trap 'chmod 600 /dev/pmutap' EXIT
	as_user "${RECORD[@]}" -N -e wall-clock -g -o home/perf.data -- stalls mutex 200 2>log
	our_stacks -i home/perf.data "${DELAY[@]}" --blame >blamed
	expect_between 90 100 "$(share ';.woken by writer.;.*;true_cause' blamed)"
}

test_times_are_those_of_the_programs_log() {
	local after start

	record -e wall-clock -g -- sh -c 'date +%s.%N >logged; exec sleep 0.2'
	after=$(<logged)
	start=$(pmutap waits -c sleep --times realtime -t '|' --by length 2>said | grep -m 1 '^[^#]' | cut -d '|' -f 1)
	expect_between "$after" "$after + 0.02" "$(date -d "$start" +%s.%N)"
	expect_between 190e6 210e6 "$(weight '^sleep;.blocked' <(our_stacks --time "$start,"))"
}

tap_main "$@"
