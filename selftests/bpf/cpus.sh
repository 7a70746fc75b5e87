#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: smp arch=x86_64 kernel=6.1
# The recorder's programs on two CPUs at once, with the machine's best source.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/bpf/common.bash"

LOAD='taskset -c 0 deep 1 200 & taskset -c 1 shares 200; wait'

test_filter_by_cpu() {
	need_global_functions
	record -N -F 1000 --filter 'user && cpu == 1 && (comm == deep || comm == shares)' -- sh -c "$LOAD"
	our_stacks >stacks
	expect_share 100 100 '^shares;'
}

test_aggregate_the_whole_machine() {
	need_atomics
	record -N -F 1000 -a -g --aggregate --filter user -- sh -c "$LOAD"
	expect_balance
	our_stacks >stacks
	expect_match '^deep;.*;main;descend ' "$(cat stacks)"
	expect_match '^shares;.*;main;sixty ' "$(cat stacks)"
}

tap_main "$@"
