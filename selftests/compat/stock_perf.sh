#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.12
# guests: icount arch=x86_64 kernel=6.1 suite=extra timeout=900
# guests: icount arch=arm64 kernel=latest suite=extra timeout=900
# Debian's own perf, on the module.  Under --icount an instruction is a cycle and a nanosecond.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

# 200 million instructions, and so 800 samples at perf's usual rate.
LOAD=(quarters 200)
# Leaves out what takes perf longest and does not involve its events.
QUICK=(--no-buildid --no-bpf-event)

if [ "$(uname -m)" = aarch64 ]; then
	BEST=cycles
else
	BEST=cpu-clock
fi

# Each start of perf reads all the kernel's symbols, which takes an emulator seconds.
setup_once() {
	grep -E ' (_s?text|_etext|_end)$' /proc/kallsyms >kallsyms
	mount --bind kallsyms /proc/kallsyms
}

# counted EVENT [FIELD]: from the output of perf stat -x,
counted() {
	awk -F, -v event="$1" -v field="${2:-1}" '$3 == event || $3 == "cpu-" event { print $field }' counts
}

# Whether ./samples, a line for each with its period first, splits as the load does.
expect_quarters() {
	expect_between 72 78 "$(awk '/spin_a/ { a += $1 } /spin_[ab]/ { all += $1 }
				     END { print all ? 100 * a / all : 0 }' samples)"
	expect_between 180 220 "$(awk '/spin_[ab]/ { all += $1 } END { print all / 1e6 }' samples)"
}

script() {
	perf script -i perf.data "$@"
}

# Samples with call chains, each on one line.
script_with_chains() {
	script --no-inline -F period,ip,sym | awk -v RS= '{ $1 = $1; print }' >samples
}

test_stat() {
	served perf stat -x, -o counts "${LOAD[@]}"
	expect_between 200 210 "$(counted task-clock)"
	expect_between 2 200 "$(counted context-switches)"
	expect_eq 0 "$(counted cpu-migrations)"
	expect_between 30 300 "$(counted page-faults)"
	if [ $BEST = cycles ]; then
		expect_between 200e6 210e6 "$(counted cycles)"
		expect_between 200e6 210e6 "$(counted instructions)"
	else
		expect_eq "<not supported>" "$(counted cycles)"
	fi
}

test_stat_all_cpus() {
	served perf stat -x, -o counts -a -e cpu-clock,context-switches -- sleep 0.5
	expect_between 500 550 "$(counted cpu-clock)"
	expect_between 2 500 "$(counted context-switches)"
}

test_stat_group() {
	served perf stat -x, -o counts -e "{$BEST,task-clock,page-faults}" "${LOAD[@]}"
	expect_between 200 210 "$(counted task-clock)"
	expect_between 200e6 210e6 "$(counted $BEST 4)"
	expect_eq "$(counted $BEST 4)" "$(counted page-faults 4)"
}

test_record() {
	served perf record "${LOAD[@]}"
	script -F period,ip,sym >samples
	expect_quarters
	expect_between 720 880 "$(wc -l <samples)"
	expect_match "^([a-z0-9_]+/)?($BEST|task-clock)" "$(perf evlist -i perf.data)"
}

test_record_call_graph() {
	served perf record "${QUICK[@]}" -g "${LOAD[@]}"
	script_with_chains
	expect_quarters
	expect_eq 0 "$(grep spin_a samples | grep -vc 'spin_a [0-9a-f]* main' || true)"
}

test_record_dwarf() {
	served perf record "${QUICK[@]}" --call-graph dwarf,2048 -c 4000000 "${LOAD[@]}"
	script_with_chains
	expect_quarters
	# The C library has no frame pointers.
	expect_match 'spin_a [0-9a-f]+ main .* __libc_start_main.* _start' "$(cat samples)"
}

test_record_all_cpus() {
	served perf record "${QUICK[@]}" -a -c 500000 "${LOAD[@]}"
	script --comms quarters -F period,ip,sym >samples
	expect_quarters
}

test_record_of_a_process_ends_with_it() {
	local load recorder

	mkfifo start control acknowledge
	"${LOAD[@]}" start &
	load=$!
	wait_for grep -q quarters /proc/$load/comm
	served perf record "${QUICK[@]}" -p $load --control fifo:control,acknowledge &
	recorder=$!
	echo ping >control
	read -r <acknowledge
	echo >start
	wait $recorder
	script -F period,ip,sym >samples
	expect_quarters
}

test_record_counts_for_each_thread() {
	served perf record "${QUICK[@]}" -s -c 1000000 "${LOAD[@]}"
	perf report -i perf.data -D >dump
	expect_between 49e6 52e6 "$(grep -a PERF_RECORD_READ dump | awk '{ print $NF }')"
}

test_record_switch_events() {
	served perf record "${QUICK[@]}" --switch-events -c 10000000 "${LOAD[@]}"
	script --show-switch-events -F comm >records
	expect_between 2 200 "$(grep -c 'PERF_RECORD_SWITCH OUT' records)"
	expect_between 3 200 "$(grep -c 'PERF_RECORD_SWITCH IN' records)"
}

# One page holds the last hundred or so of 800 samples, and the second thread took 200.
test_record_overwrite() {
	served perf record "${QUICK[@]}" --overwrite -m 1 "${LOAD[@]}"
	script -F tid >samples
	expect_between 90 103 "$(wc -l <samples)"
	expect_between 90 103 "$(uniq -c samples | sort -n | awk 'END { print $1 }')"
}

test_record_clock() {
	local before after

	before=$(date +%s.%N)
	served perf record "${QUICK[@]}" -k CLOCK_REALTIME -e cpu-clock -c 10000000 "${LOAD[@]}"
	after=$(date +%s.%N)
	script -F time | tr -d ' :' >stamps
	expect_between "$before" "$after" "$(head -1 stamps)"
	expect_between "$before + 0.2" "$after" "$(tail -1 stamps)"
}

test_record_group_read() {
	served perf record "${QUICK[@]}" -c 1000000 -e "{$BEST,task-clock}:S" "${LOAD[@]}"
	# perf turns inheritance off for this, so only the first thread is seen.
	script -F period,event,ip,sym >samples
	expect_between 147 153 "$(awk "/$BEST.*spin_a/ { n += \$1 } END { print n / 1e6 }" samples)"
	expect_between 147 153 "$(awk '/task-clock.*spin_a/ { n += $1 } END { print n / 1e6 }' samples)"
}

test_record_wall_clock() {
	pmutap run --strict --clock wall -- \
		perf record "${QUICK[@]}" -e cpu-clock -F 100 -g -- sleep 1
	script_with_chains
	expect_between 970 1030 "$(awk '{ n += $1 } END { print n / 1e6 }' samples)"
	[ "$PMUTAP_KERNEL" = latest ] ||
		expect_between 970 1030 "$(awk '/nanosleep/ { n += $1 } END { print n / 1e6 }' samples)"
}

# A hundred writes of 7 bytes, and then a signal that wakes a sleeper.
write_and_wake() {
	sleep 1000 &
	sleeper=$!
	trap 'kill -KILL $sleeper' EXIT
	wait_for grep -q '(sleep) S' /proc/$sleeper/stat
	WAKER=(sh -c "dd if=/dev/zero of=/dev/null bs=7 count=100 status=none; kill -STOP $sleeper")
}

test_record_tracepoint_beside_samples() {
	write_and_wake
	unaided perf record "${QUICK[@]}" -e $BEST -e sched:sched_waking -- "${WAKER[@]}"
	script >samples
	expect_eq 1 "$(grep -c "sched_waking: comm=sleep pid=$sleeper " samples)"
	expect_match " $BEST: " "$(<samples)"
}

test_record_tracepoint_on_all_cpus() {
	unaided perf record "${QUICK[@]}" -e sched:sched_switch -a -g -- sleep 0.1
	script --no-inline -F comm,trace,ip,sym --comms sleep >samples
	expect_match 'prev_comm=sleep .*prev_state=S ==> ' "$(<samples)"
	expect_match '^\s+ffff[0-9a-f]+ ' "$(<samples)"
}

test_sched_record() {
	unaided perf sched record "${QUICK[@]}" -- quarters 20
	perf sched latency >table
	expect_between 20 26 "$(awk '/quarters/ { print $3 }' table)"
}

test_a_filtered_tracepoint_is_left_to_the_kernel() {
	write_and_wake
	taken_over "cannot filter" perf record "${QUICK[@]}" -e $BEST \
		-e syscalls:sys_enter_write --filter 'count == 7' -- "${WAKER[@]}"
	script >samples
	expect_eq 100 "$(grep -cE 'sys_enter_write: .*count(: (0x0*)?|=)7\b' samples)"
	expect_match " $BEST: " "$(<samples)"
}

# Defined in tracefs, it is a tracepoint like any other.
test_record_kprobe() {
	local events=/sys/kernel/tracing/kprobe_events

	[ -e $events ] || mount -t tracefs none ${events%/*}
	echo 'p:pmutap/zero read_zero' >>$events
	# shellcheck disable=SC2064 # the variable will be gone
	trap "echo -:pmutap/zero >>$events" EXIT
	unaided perf record "${QUICK[@]}" -e $BEST -e pmutap:zero -- \
		dd if=/dev/zero of=/dev/null bs=7 count=100 status=none
	expect_eq 100 "$(script -F event | grep -c pmutap:zero)"
}

test_a_breakpoint_is_left_to_the_kernel() {
	taken_over "breakpoint .*only the kernel" \
		perf record "${QUICK[@]}" -e $BEST -e mem:0x1000:w -- "${LOAD[@]}"
	script -F period,ip,sym >samples
	expect_quarters
}

test_stat_of_a_group_with_a_tracepoint() {
	[ "$PMUTAP_KERNEL/$BEST" != latest/cpu-clock ] || skip "needs a PMU"
	taken_over "tracepoint" perf stat -x, -o counts -e "{$BEST,syscalls:sys_enter_write}" -- \
		dd if=/dev/zero of=/dev/null bs=7 count=100 status=none
	expect_eq 100 "$(counted syscalls:sys_enter_write)"
}

# The kernel lets this user sample page faults, and the module does not.
test_a_plain_user_keeps_what_the_kernel_allows() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid before

	before=$(<$paranoid)
	# shellcheck disable=SC2064 # the variables will be gone
	trap "echo $before >$paranoid; chmod 600 /dev/pmutap" EXIT
	echo 2 >$paranoid
	chmod 666 /dev/pmutap
	as_user pmutap run -- perf record "${QUICK[@]}" -e $BEST -e page-faults/period=1/ -- \
		quarters 20 2>said
	expect_match "page-faults: .*CAP_PERFMON.*takes over" "$(<said)"
	script -f -F event >samples
	expect_between 30 300 "$(grep -c page-faults samples)"
	expect_between 70 100 "$(grep -c $BEST samples)"
}

test_top() {
	mkfifo keys
	touch screen
	served perf top --stdio -K -d 1 -F 1000 <>keys >screen &
	until [ "$(grep -c '%.*spin_a' screen)" -ge 2 ]; do
		quarters 40
		sleep 0.5
	done
	echo q >keys
	wait $!
	# perf's own work is in the picture too.
	expect_between 70 80 "$(awk '/spin_a/ { a = $1 } /spin_b/ { b = $1 } END { print 100 * a / (a + b) }' screen)"
	[ "$PMUTAP_KERNEL" = latest ] ||
		expect_between 60 80 "$(awk '/spin_a/ { share = $1 + 0 } END { print share }' screen)"
}

# perf keeps a copy of the short list, which later tests must not find.
trap 'umount /proc/kallsyms; rm -rf ~/.debug' EXIT
(tap_main "$@")
