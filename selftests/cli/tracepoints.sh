#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tracepoints and page faults, recorded and counted by the module, and read by perf and pmutap.
# guests: icount arch=arm64 kernel=6.1 suite=extra
# guests: icount arch=x86_64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

WRITES=(dd if=/dev/zero of=/dev/null bs=7 count=100 status=none)

# Reading all the kernel's symbols would take perf most of this test's time.
perf_script() {
	grep -m 1 -E ' _s?text$' /proc/kallsyms >kallsyms
	perf script --kallsyms kallsyms "$@"
}

# samples EVENT [OPTION...]: as many as pmutap reads.
samples() {
	our_stacks --samples --event "$@" >ours
	weight '' ours
}

test_perf_prints_the_fields() {
	sleep 1000 &
	sleeper=$!
	trap 'kill -KILL $sleeper' EXIT
	wait_for grep -q '(sleep) S' /proc/$sleeper/stat
	record -N -e sched:sched_waking -- sh -c "kill -STOP $sleeper"
	expect_eq 1 "$(perf_script | grep -c "sched:sched_waking: comm=sleep pid=$sleeper prio=120 ")"
	expect_eq "$(closing kept)" "$(samples sched:sched_waking)"
}

test_a_pattern_goes_beside_other_events() {
	record -N -g -e 'cpu-clock,syscalls:sys_e*_write' -- sh -c "${WRITES[*]}; shares 20"
	perf_script -G >lines
	expect_eq 100 "$(grep -c -E 'sys_enter_write: .*fd(: 0x0*|=)1\b.*count(: 0x0*|=)7\b' lines)"
	expect_eq 100 "$(grep -c 'sys_exit_write: 0x7\b' lines)"
	expect_between 80 120 "$(grep -c cpu-clock lines)"
	expect_eq 100 "$(samples syscalls:sys_exit_write)"
	expect_match 'syscalls:sys_enter_write' "$(pmutap report)"
}

test_a_pipe_carries_the_formats() {
	"${RECORD[@]}" -N -o - -c 10 -e syscalls:sys_enter_write -- "${WRITES[@]}" 2>log | cat >stream
	# shellcheck disable=SC2002 # a real pipe
	expect_eq 10 "$(cat stream | perf_script -i - | grep -cE 'count(: 0x0*|=)7\b')"
	expect_eq 10 "$(samples syscalls:sys_enter_write -i stream)"
}

# The kernel fills a fresh buffer of 256 pages, less the one that malloc has touched.
test_every_page_fault_has_its_address_and_stack() {
	local load=(dd if=/dev/zero of=/dev/null bs=1M count=1 status=none) theirs

	record -N -e page-faults -c 1 -g -- "${load[@]}"
	our_stacks --samples >ours
	# On arm64 the fault is in a leaf without a frame, which hides read_zero from the chain.
	expect_between 255 256 "$(weight ';vfs_read;(read_zero|__arch_clear_user)' ours)"
	perf_script -G -F addr >addresses
	expect_eq "$(closing kept)" "$(wc -l <addresses)"
	expect_between 256 "$(closing kept)" "$(sed 's/...$//' addresses | sort -u | wc -l)"
	theirs=$(perf stat -x, -e page-faults -- "${load[@]}" 2>&1 | cut -d, -f1)
	expect_between "$theirs - 8" "$theirs + 8" "$(closing kept)"
}

test_stat_counts_them() {
	pmutap stat --backend module -x, -o out -e '{task-clock,syscalls:sys_e*_write}' -- "${WRITES[@]}"
	expect_eq '100,,syscalls:sys_enter_write 100,,syscalls:sys_exit_write' \
		"$(tail -n +2 out | cut -d, -f 1-3 | xargs)"
}

test_list_has_them_for_a_word() {
	expect_eq 'Tracepoints: sched:sched_waking' "$(pmutap list sched_waking 2>log | xargs)"
}

test_refusals_are_explained() {
	expect_status 2 "${RECORD[@]}" -e sched:no_such_thing -- true 2>log
	expect_match "no event 'sched:no_such_thing'" "$(<log)"
	expect_status 2 pmutap record -e sched:sched_switch --filter prev_pid==1 -a -- true 2>log
	expect_eq 'pmutap run -- perf record -e sched:sched_switch --filter prev_pid==1 -a -- true' "$(tail -n 1 log | xargs)"
	expect_status 2 "${RECORD[@]}" --aggregate -e sched:sched_waking -- true 2>log
	expect_match 'do not go with a tracepoint' "$(<log)"
	expect_status 1 as_user "${RECORD[@]}" -e sched:sched_waking -- true 2>log
	expect_match 'unless it is a tracepoint: .*sudo' "$(<log)"
}

tap_main "$@"
