#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.12
# pmutap record --filter and --bpf.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/bpf/common.bash"

OBJECTS=/usr/local/selftests/bpf

test_the_filtered_profile_agrees_with_the_plain_one() {
	need_global_functions
	profile -F 10000 -- shares 50
	mv stacks plain
	profile -F 10000 --filter 'comm ~ "sha*"' -- sh -c 'deep 1 60; shares 50'
	expect_share 100 100 '^shares;'
	expect_like_plain ';sixty$' ';thirty$' ';ten$'
	expect_between 570 780 "$(closing 'filtered (BPF)')"
}

# dd spends nearly all its time in the kernel, and shares outside it.
test_by_mode() {
	local kernel=(dd if=/dev/zero of=/dev/null bs=1M count=60 status=none) mode

	need_global_functions
	"${kernel[@]}"
	for mode in 'user 0 25 85 100' 'kernel 75 100 0 15'; do
		# shellcheck disable=SC2086 # five words
		set -- $mode
		record -N -F 10000 --filter "$1" -- "${kernel[@]}"
		expect_between "$2" "$3" $((100 * $(closing kept) / $(closing 'samples taken')))
		record -N -F 10000 --filter "$1" -- shares 20
		expect_between "$4" "$5" $((100 * $(closing kept) / $(closing 'samples taken')))
	done
}

# In a pid namespace of its own, where the numbers are not the kernel's.
test_by_pid_and_thread() {
	need_global_functions
	# shellcheck disable=SC2016 # for the inner shell
	unshare -pf --mount-proc bash -ec '
		crowd 0 20 &
		until [ -e ready ]; do sleep 0.01; done
		pmutap record --backend module -qNa -e cpu-clock:u --filter "pid == $! && tid != $!" -- \
			sh -c "kill -USR1 $!; shares 20; until [ -e done ]; do sleep 0.01; done"'
	our_stacks >stacks
	expect_share 100 100 '^late;'
	expect_share 90 100 ';latecomer$'
}

test_by_cgroup() {
	local root=/sys/fs/cgroup group

	need_global_functions
	[ -e $root/cgroup.procs ] || mount -t cgroup2 none $root
	mkdir -p $root/chosen/below
	for group in /chosen $root/chosen/below; do
		profile --filter "cgroup == $group" -- \
			sh -c "deep 1 10; echo 0 >$root/chosen/below/cgroup.procs; exec shares 20"
		expect_share 0 0 '^deep;'
		expect_share 90 100 '^shares;'
	done
	rmdir $root/chosen/below $root/chosen
	rm perf.data*
	refused 2 --filter 'user && cgroup == /chosen'
	expect_match "no such cgroup" "$(<log)"
	expect_match '^ {26}\^{7}$' "$(<log)"
}

test_the_longest_expression_loads() {
	local expression='comm == shares' i

	need_global_functions
	for i in {1..15}; do
		expression="(cpu == $i || pid > 1) && ($expression)"
	done
	profile --filter "$expression && user" -- sh -c 'deep 1 5; shares 5'
	expect_share 100 100 '^shares;'
}

test_a_bad_expression_is_marked() {
	refused 2 --filter 'pid == 1 && colour == red'
	expect_eq "$(printf '%s\n' \
		'pmutap: error: --filter: expected pid, tid, comm, cgroup, cpu, user or kernel' \
		'        pid == 1 && colour == red' \
		'                    ^^^^^^')" "$(<log)"
}

test_the_users_program_decides() {
	profile --bpf $OBJECTS/custom.bpf.o:every_fourth -- shares 20
	expect_between 75 100 "$(closing 'samples taken')"
	expect_eq $((($(closing kept) + $(closing 'filtered (BPF)')) / 4)) "$(closing kept)"
	profile --bpf $OBJECTS/keep_all.bpf.o -- shares 20
	expect_between 60 100 "$(closing kept)"
	expect_eq 0 "$(closing 'filtered (BPF)')"
}

test_a_rejected_program_shows_the_verifiers_reason() {
	refused 1 --bpf $OBJECTS/custom.bpf.o:careless
	expect_match "invalid mem access 'map_value_or_null'" "$(<log)"
}

test_other_mistakes_are_named() {
	local objects=(absent.o /bin/sh "$OBJECTS/custom.bpf.o" "$OBJECTS/verdict.bpf.o:other_type")
	local reasons=("No such file" "not a usable BPF object" "custom.bpf.o:every_fourth"
		       "no .*perf_event.* program named other_type") i

	need_global_functions
	for i in "${!objects[@]}"; do
		refused 1 --bpf "${objects[i]}"
		expect_match "${reasons[i]}" "$(<log)"
	done
	refused 1 -e context-switches --bpf $OBJECTS/verdict.bpf.o:allocate
	expect_match "can allocate memory" "$(<log)"
	refused 2 --bpf $OBJECTS/keep_all.bpf.o --filter user
	refused 2 -e wall-clock --filter user
	expect_match "cannot go with wall-clock" "$(<log)"
	expect_match "needs CAP_BPF" "$(as_user pmutap record --filter user -o /dev/null true 2>&1 || true)"
}

tap_main "$@"
