#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Plain -g on Debian's own programs, and in each way of recording.
# On arm64 this needs a CPU with a hardware access flag; see "Stacks that are not whole" in stacks.md.
# guests: vhe+icount arch=arm64 kernel=6.12 suite=debug
# guests: icount arch=x86_64 kernel=6.12
# guests: icount arch=x86_64 kernel=5.10,latest
# guests: icount arch=x86_64 kernel=6.1 suite=extra
# shellcheck source=selftests/unwind/common.bash
. "$PMUTAP_SRC/selftests/unwind/common.bash"

MAIN='_start;__libc_start_main;[^;]+;main'
QUERY='with recursive n(i) as (select 1 union all select i + 1 from n limit 8000)
	select sum(length(printf("%d", i))) from n'

# Each case starts with no tables, not even in the cache.
record() {
	PERF_BUILDID_DIR=$PWD/cache "${RECORD[@]}" "$@" 2>log >/dev/null ||
		fail "record $* exited with $?: $(<log)"
}

test_stock_programs_from_their_first_instruction() {
	head -c 40K /usr/bin/python3 >input
	# A guest lacks the bytecode that Debian caches; compiling would be most of the run, and deep.
	export PYTHONPYCACHEPREFIX=$PWD/bytecode
	python3 -Sc 'import re'
	record -e cpu-clock -g -- sh -c "xz -1 -T1 input; sqlite3 :memory: '$QUERY'; python3 -Sc 'import re'
		for i in 1 2 3 4 5 6 7 8; do ls / | sort; done"
	expect_between 99 100 "$(whole_share)"
	expect_between 1 512 "$(($(stat -c %s perf.data) / $(closing kept)))"
	expect_balance
	expect_match 'sample_type = [A-Z|]*CALLCHAIN[A-Z|]*PERIOD,' "$(perf report --header-only)"
}

test_blocked_threads_of_a_running_process() {
	mkfifo pipe
	sqlite3 :memory: <>pipe &
	trap 'kill $!' EXIT
	wait_for grep -q pipe_read /proc/$!/stack
	record -e wall-clock -g -p $! --duration 0.3
	our_stacks >stacks
	expect_only '' '^sqlite3;\[blocked\];[^;]+;__libc_start_main;.*;(_IO_)?fgets;.*read;.*'
}

test_the_whole_machine() {
	record -e cpu-clock:u -a -g -- awkward 30 prologues
	our_stacks >stacks
	expect_only ';saver$' "^awkward;$MAIN;visit;in_prologues;saver"
}

test_page_faults_and_tracepoints() {
	record -e page-faults:u -c 1 -g -- sqlite3 :memory: "$QUERY"
	expect_between 99 100 "$(whole_share)"
	record -e raw_syscalls:sys_enter -c 1 -g -- sqlite3 :memory: "$QUERY"
	expect_between 99 100 "$(whole_share)"
}

test_aggregated() {
	[ "$PMUTAP_KERNEL" != 5.10 ] || skip "needs BPF's atomic operations"
	# The tables take up to 45 ms of the load's time to build, since the two share a CPU.
	record -e cpu-clock:u -F 10000 -g --aggregate -- awkward 200 prologues
	our_stacks >stacks
	expect_only ';saver$' "^awkward;$MAIN;visit;in_prologues;saver"
	expect_balance
	# Those from before the tables were loaded are in the file one by one.
	expect_between 1 "$(closing kept) / 2" "$(perf script -F tid -G | wc -l)"

	record -e cpu-clock -F 10000 -g --aggregate -- dd if=/dev/zero of=/dev/null bs=1M count=100
	our_stacks >stacks
	expect_only ';vfs_read;.*(clear_user|read_zero|rep_stos)' \
		'^dd;[^;]+;__libc_start_main;[^;]+;[^;]+;.*;ksys_read;vfs_read;.*'
	[ "$PMUTAP_KERNEL" = latest ] ||
		expect_only ';vfs_read;.*(clear_user|read_zero|rep_stos)' \
			'^dd;[^;]+;__libc_start_main;.*read;.*;ksys_read;vfs_read;.*'
}

test_a_plain_user_and_a_program_in_a_container() {
	mkdir home root
	chown tester home
	chmod 666 /dev/pmutap
	trap 'chmod 600 /dev/pmutap' EXIT
	as_user "${RECORD[@]}" -N -e cpu-clock -g -o home/perf.data -- awkward 30 large_frame 2>log
	our_stacks -i home/perf.data >stacks
	# It may read its own child's memory, so PMUTAP_TABLE_REACH does not hold; but a copy is smaller.
	expect_between 50 100 "$(share "$MAIN;visit;in_large_frame;leaf\$" stacks)"

	record -e cpu-clock:u -g -- unshare -m sh -c \
		"mount -t tmpfs none root; cp $(command -v awkward) root/inside; root/inside 30 prologues"
	PERF_BUILDID_DIR=$PWD/cache our_stacks >stacks
	expect_only ';saver$' "^inside;$MAIN;visit;in_prologues;saver"
}

test_over_the_limit_stacks_are_copied_and_the_summary_says_so() {
	local limit=/sys/module/pmutap/parameters/max_table_bytes

	# shellcheck disable=SC2064
	trap "echo $(<$limit) >$limit" EXIT
	echo 65536 >$limit
	record -e cpu-clock:u -g -- awkward 30 prologues
	expect_match 'tables were at their limit of 64.* so some stacks were copied' "$(<log)"
	our_stacks >stacks
	expect_only ';saver$' "^awkward;$MAIN;visit;in_prologues;saver"
}

test_unmodified_perf() {
	local load=(-q -N -B --no-bpf-event -e cpu-clock:u -F 2000 -g -- awkward 150 prologues)

	# Nobody finishes perf's samples, so those are whole that come after the tables are loaded.
	HOME=$PWD pmutap run --strict --unwind -- perf record "${load[@]}"
	perf_stacks | tail -n 100 >stacks
	expect_only ';saver$' '^awkward;_start;__libc_start_main[^;]*;[^;]+;main;visit;in_prologues;saver'
	wait_for sh -c '! pgrep pmutap-unwind >/dev/null'
}

tap_main "$@"
